"""Adaptive overlap in a study: each batch's spare budget goes, a round at a time, to its most doubtful items."""

import math

import pandas as pd

from labeling.corpus.models import Batch
from labeling.desk.batches import unfinished
from labeling.desk.models import Annotator
from labeling.desk.quotas import want_votes
from labeling.studies.models import Study
from models_ml.votes.bayes import Fit
from models_ml.votes.router import next_items, round_size
from models_ml.votes.table import Votes


def route(study: Study, votes: Votes, fit: Fit, tasks: pd.DataFrame, settled: pd.Index) -> None:
    """Ask for one more vote on some items. `settled` are those whose label no vote could change."""
    batches = study.batches.filter(state__in=[Batch.State.OPEN, Batch.State.PAUSED], completed_at=None)
    tasks = tasks.assign(votes=pd.Series(votes.per_item, index=votes.items).reindex(tasks.index, fill_value=0))
    # An item with fewer votes than it wanted, though it has all its answers, is one that people could not judge.
    is_answered = (tasks["counted"] == tasks["needed"]) & (tasks["votes"] >= tasks["wanted"])
    tasks["is_open"] = is_answered & (tasks["votes"] < most_votes(study)) & ~tasks.index.isin(settled)
    for batch_id in batches.values_list("pk", flat=True):
        batch = tasks[tasks["batch"] == batch_id]
        if count := votes_to_ask_for(batch, study.spec.overlap.votes_per_item):
            is_open = votes.items.isin(batch.index[batch["is_open"]])
            chosen = batch.loc[votes.items[next_items(fit, votes, is_open, count, study.spec.seed)]]
            want_votes(study, dict(zip(chosen["task"].tolist(), (chosen["votes"] + 1).tolist(), strict=True)))


def finished_unseen(study: Study, tasks: pd.DataFrame) -> bool:
    """Whether a batch got its last answer after `tasks` was read. The next refresh may want more votes for it."""
    batches = tasks.groupby("batch")
    was_routing = (batches["counted"].sum() < batches["needed"].sum()) & ~batches["full_overlap"].all()
    waiting = study.batches.filter(pk__in=was_routing.index[was_routing].tolist())
    return any(not unfinished(batch).exists() for batch in waiting)


def votes_to_ask_for(batch: pd.DataFrame, votes_per_item: float) -> int:
    """Enough to keep a round of work waiting, within the budget. Every answer asked for counts against it."""
    budget = math.floor(round(votes_per_item * len(batch), 6))
    routed = batch[~batch["full_overlap"]]
    if routed.empty:
        return 0
    waiting = (routed["needed"] - routed["counted"]).sum()
    return max(0, min(round_size(budget - len(batch)) - waiting, budget - batch["needed"].sum()))


def most_votes(study: Study) -> int:
    """A team of three cannot give a fourth vote, and asking for one would keep the batch open for ever."""
    overlap = study.spec.overlap
    people = Annotator.objects.filter(study=study, excluded_at=None, answered__gt=0).count()
    return min(overlap.max_votes, max(people, min(overlap.votes, 2)))
