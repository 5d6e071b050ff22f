"""Labeling the whole corpus, a chunk at a time."""

from collections.abc import Callable, Iterator

import pandas as pd
from django.utils import timezone

from labeling.corpus.labels import write_labels
from labeling.corpus.models import Item
from labeling.desk.changes import mark_changed
from labeling.jobs.progress import Progress
from labeling.learning.models import Run
from labeling.learning.texts.held_out import HeldOut
from labeling.learning.texts.items import embeddings_folder
from labeling.rows import read_frame
from labeling.studies.models import Study
from models_ml.errors import InputError
from models_ml.text.decision import choose_by_threshold, verdicts
from models_ml.text.saving import load_classifier

CHUNK = 20_000


def label_corpus(run: Run, progress: Progress, threshold: float | None = None) -> int:
    """Gives every distinct text the model's class, confidence and score. People's labels still outrank them."""
    study, count = run.study, 0
    if run.details["classes"] != study.spec.classes:
        raise InputError(f"The study's classes have changed since {run}. Retrain first.")
    for labels in predictions(run, progress, threshold):
        # Until the last chunk is written the scores are a mixture, which no estimate may use.
        study.runs.update(labeled_corpus_at=None)
        columns = (labels[name].tolist() for name in ("item", "predicted", "confidence", "score"))
        write_labels(study, ["model", "model_confidence", "score"], zip(*columns, strict=True))
        count += len(labels)
    run.labeled_corpus_at = timezone.now()
    run.details["corpus"] = {"texts": count, "threshold": threshold}
    run.save(update_fields=["labeled_corpus_at", "details"])
    mark_changed(study)
    return count


def predictions(
    run: Run, progress: Callable[[float, str], None], threshold: float | None = None
) -> Iterator[pd.DataFrame]:
    """Chunks of item, predicted, confidence and score (None with no positive class), for every distinct text.

    A text that the run trained on gets its cross-fitted prediction.
    """
    distilled = "distilled" in run.details
    classifier = load_classifier(run.model_path(distilled), embeddings_folder(run.study))
    held_out = HeldOut.of(run, distilled)
    positive = held_out.positive_index
    total, done = Item.objects.of(run.study).originals().count(), 0
    caption = f"Labeling {total:,} texts"
    classifier.learner.context.tick = lambda share, _: progress(
        (done + share * min(CHUNK, total - done)) / total, caption
    )
    for texts in _texts(run.study):
        progress(done / total, caption)
        probabilities, chosen = held_out.predict(texts, classifier)
        if threshold is not None and positive is not None:
            chosen = choose_by_threshold(probabilities, positive, threshold)
        scores = None if positive is None else probabilities[:, positive]
        yield verdicts(held_out.classes, probabilities, chosen).assign(item=texts["item"], score=scores)
        done += len(texts)


def _texts(study: Study) -> Iterator[pd.DataFrame]:
    items, last = Item.objects.of(study).originals().order_by("pk"), 0
    while len(texts := read_frame(items.filter(pk__gt=last)[:CHUNK], "external_id", "text", item="pk")):
        yield texts
        last = int(texts["item"].iloc[-1])
