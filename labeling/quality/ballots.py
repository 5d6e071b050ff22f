"""A study's answers as frames, for the statistics."""

import pandas as pd

from labeling.corpus.models import Item, Task
from labeling.desk.models import Annotator, Answer
from labeling.rows import read_frame
from labeling.studies.models import Study


def read_tasks(study: Study) -> pd.DataFrame:
    """The tasks of all batches, by item."""
    fields = ("full_overlap", "wanted", "needed", "counted")
    tasks = read_frame(Task.objects.filter(batch__study=study), *fields, task="pk", item="item_id", batch="batch_id")
    return tasks.astype(int).astype({"full_overlap": bool}).set_index("item")


def read_gold(study: Study) -> pd.Series:
    gold = read_frame(Item.objects.of(study).exclude(gold=None), "gold", item="pk")
    return gold.set_index("item")["gold"]


def read_answers(study: Study) -> pd.DataFrame:
    """Counted votes, those of excluded people too: id, item, worker, choice, label, turn, seconds, imported."""
    answers = read_frame(
        Answer.objects.of(study).filter(counted=True),
        *("id", "choice", "turn", "seconds"),
        item="item_id",
        worker="annotator_id",
        imported="source_id",
    ).astype({"id": int, "item": int, "worker": int, "turn": float, "seconds": float})
    answers["label"] = answers["choice"].map(study.spec.votes)
    answers["imported"] = answers["imported"].notna() & answers["turn"].isna()
    return answers[answers["label"].notna()]


def without_excluded(study: Study, answers: pd.DataFrame) -> pd.DataFrame:
    excluded = Annotator.objects.filter(study=study).exclude(excluded_at=None).values_list("pk", flat=True)
    return answers[~answers["worker"].isin(list(excluded))]


def due_answers(study: Study, answers: pd.DataFrame, tasks: pd.DataFrame) -> pd.DataFrame:
    """The votes that an item was to get whatever the others said. Agreement on any more would be biased.

    Tie-breaks and routed votes go to disputed items, and gold items are seen by everybody.
    """
    on_full_task = answers["item"].isin(tasks.index[tasks["full_overlap"]]) & answers["turn"].notna()
    ordered = answers[answers["imported"] | on_full_task].sort_values(["turn", "id"], na_position="first")
    return ordered[ordered["imported"] | (ordered.groupby("item").cumcount() < study.spec.overlap.votes)]
