"""The consensus columns of a study's labels."""

import numpy as np
import pandas as pd
from django.db.models import Q

from labeling.corpus.labels import write_labels
from labeling.corpus.models import Item, Label
from labeling.rows import chunks, read_frame
from labeling.studies.models import Study
from models_ml.votes.bayes import Fit
from models_ml.votes.consensus import decide, disagreement, model_for
from models_ml.votes.table import Votes

COLUMNS = ["consensus", "consensus_confidence", "votes", "disagreement"]


def fit_study(study: Study, votes: Votes, gold: np.ndarray) -> Fit:
    uses_text = study.spec.consensus.text_prior and len(votes) > 0
    return model_for(read_texts(votes.items) if uses_text else None)(votes, gold)


def read_texts(items: pd.Index) -> pd.Series:
    parts = [read_frame(Item.objects.filter(pk__in=chunk), "id", "text") for chunk in chunks(items.tolist())]
    return pd.concat(parts).set_index("id")["text"].reindex(items)


def form_consensus(study: Study, votes: Votes, fit: Fit, gold: np.ndarray, tasks: pd.DataFrame) -> pd.DataFrame:
    """COLUMNS and `waiting`, for each item that has a vote."""
    is_waiting = votes.items.isin(tasks.index[tasks["counted"] < tasks["needed"]])
    labels = decide(votes, fit, study.spec.consensus, study.spec.positive, gold, is_waiting)
    labels = labels.rename(columns={"label": "consensus", "confidence": "consensus_confidence"})
    # Each new vote moves every confidence a little. Rounded, nearly all stay as they are stored.
    return labels.assign(votes=votes.per_item, disagreement=disagreement(votes), waiting=is_waiting).round(3)


def read_labels(study: Study) -> pd.DataFrame:
    """COLUMNS, `adjudicated` and `rule`, for each item that has more than a model's label."""
    labels = Label.objects.of(study).filter(Q(votes__gt=0) | Q(source__in=["adjudicator", "rule", "consensus"]))
    return read_frame(labels, *COLUMNS, "adjudicated", "rule", item="pk").astype({"item": int}).set_index("item")


def save_consensus(study: Study, new: pd.DataFrame, stored: pd.DataFrame) -> None:
    """Write the rows that differ. An item that has lost all its votes loses its consensus."""
    items = new.index.union(stored.index)
    new, old = (frame[COLUMNS].reindex(items).fillna({"votes": 0}).astype({"votes": int}) for frame in (new, stored))
    is_same = (new.astype(object) == old.astype(object)) | (new.isna() & old.isna())
    changed = new[~is_same.all(axis=1)]
    write_labels(study, COLUMNS, changed.astype(object).where(changed.notna(), None).itertuples(name=None))
