"""A text study whose batches are answered with the simulator's truth."""

from labeling.corpus.batches import create_random_batch
from labeling.desk.batches import open_batch
from labeling.jobs.running import run_here
from models_ml.text.simulate import simulate_tweets
from tests.fixtures import add_items, vote

TWEETS = simulate_tweets(400).drop_duplicates("text")
TRUTH = {text: "no" if truth == "other" else "yes" for text, truth in zip(TWEETS["text"], TWEETS["truth"], strict=True)}


def answered_study(make_study, **changes):
    study = make_study(**{"batch_size": 50, "overlap": {"votes": 1}, "text": {"model": "ngrams"}, **changes})
    add_items(study, list(TRUTH))
    answer(create_random_batch(study, 50))
    return study


def answer(batch, choose=TRUTH.get):
    open_batch(batch)
    for task in batch.tasks.select_related("item__study"):
        vote(task.item, "amy", choose(task.item.text))


def retrain(study, **arguments):
    return study.runs.get(number=run_here("learning.retrain", study.pk, **arguments).result["run"])
