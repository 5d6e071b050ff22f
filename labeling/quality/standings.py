"""Each annotator's figures, and the rule that excludes by them."""

import numpy as np
import pandas as pd

from labeling.desk.annotators import set_excluded
from labeling.desk.models import Annotator
from labeling.quality.ballots import due_answers
from labeling.quality.models import Standing
from labeling.rows import insert_rows
from labeling.studies.models import Study
from models_ml.votes.bayes import Fit
from models_ml.votes.table import Votes, encode
from models_ml.votes.workers import low_agreers, worker_statistics

COLUMNS = [field.name for field in Standing._meta.fields if not field.primary_key]


def exclude_by_rule(study: Study, valid: pd.DataFrame, tasks: pd.DataFrame) -> bool:
    """Apply the study's `exclude_at_agreement`, and say whether it excluded anyone."""
    rule = study.spec.quality
    if rule.exclude_at_agreement is None:
        return False
    votes = encode(due_answers(study, valid, tasks), study.spec.classes)
    exempt = list(Annotator.objects.filter(study=study, exempt=True).values_list("pk", flat=True))
    low = low_agreers(votes, rule.exclude_at_agreement, rule.exclude_after_answers, exempt)
    reason = f"Agreement with the others was at or below {rule.exclude_at_agreement:.0%}."
    for annotator in study.annotators.filter(pk__in=low, exempt=False, excluded_at=None):
        set_excluded(annotator, None, True, reason)
    return bool(low)


def measure(study: Study, answers: pd.DataFrame, tasks: pd.DataFrame, gold: pd.Series) -> pd.DataFrame:
    """A row for each annotator in `answers`. Agreement rests on the due votes, as the study's own does."""
    votes, due = (encode(rows, study.spec.classes) for rows in (answers, due_answers(study, answers, tasks)))
    table = worker_statistics(votes, votes.known_classes(gold))
    table[["compared", "agreement"]] = worker_statistics(due)[["compared", "agreement"]].reindex(table.index)
    table["seconds"] = answers.groupby("worker")["seconds"].median()
    return table.fillna({"compared": 0}).astype({"compared": int})


def estimated_accuracy(votes: Votes, fit: Fit) -> pd.Series:
    """The Bayesian model's view. It rests on the prior alone for someone who shares no item, so they get none."""
    accuracy = np.diagonal(fit.confusion, axis1=1, axis2=2) @ fit.posterior.sum(axis=0) / max(len(votes.items), 1)
    return pd.Series(accuracy, index=votes.workers).iloc[np.unique(votes.worker[votes.per_item[votes.item] > 1])]


def save_standings(study: Study, table: pd.DataFrame) -> None:
    rows = table[COLUMNS].astype(object).where(table[COLUMNS].notna(), None).itertuples(name=None)
    updates = ", ".join(f'"{name}" = excluded."{name}"' for name in COLUMNS)
    insert_rows(Standing, ["annotator_id", *COLUMNS], rows, f"ON CONFLICT (annotator_id) DO UPDATE SET {updates}")
    stored = Standing.objects.filter(annotator__study=study)
    stored.filter(pk__in=set(stored.values_list("pk", flat=True)) - set(table.index)).delete()
