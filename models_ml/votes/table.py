"""Votes as arrays of codes: the one form that every statistic and method in this package takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Votes:
    """`item`, `worker` and `label` hold one code for each vote: a position in `items`, `workers` and `classes`."""

    item: np.ndarray
    worker: np.ndarray
    label: np.ndarray
    items: pd.Index
    workers: pd.Index
    classes: pd.Index

    def __len__(self) -> int:
        return len(self.item)

    @cached_property
    def counts(self) -> np.ndarray:
        """(items, classes): how many votes each class got."""
        return cross_count(self.item, self.label, (len(self.items), len(self.classes)))

    @cached_property
    def per_item(self) -> np.ndarray:
        return np.bincount(self.item, minlength=len(self.items))

    @cached_property
    def per_worker(self) -> np.ndarray:
        return np.bincount(self.worker, minlength=len(self.workers))

    def take(self, rows: np.ndarray) -> "Votes":
        """Some of the votes. Items, workers and classes keep their codes, even those left with no vote."""
        return replace(self, item=self.item[rows], worker=self.worker[rows], label=self.label[rows])

    def known_classes(self, labels: pd.Series) -> np.ndarray:
        """(items,): the class code that `labels`, indexed by item, gives each item; -1 where it gives none."""
        return self.classes.get_indexer(labels.reindex(self.items))


def encode(frame: pd.DataFrame, classes: Sequence[str] | None = None) -> Votes:
    """Votes from the columns item, worker and label, which has one row for each item and worker.

    Ids and rows are sorted, so that no result depends on the order of the rows, even in its last bit.
    """
    item, items = pd.factorize(frame["item"], sort=True)
    worker, workers = pd.factorize(frame["worker"], sort=True)
    names = pd.Index(sorted(frame["label"].unique()) if classes is None else classes)
    label = names.get_indexer(frame["label"])
    if (label < 0).any():
        raise ValueError("a vote is for none of the classes")
    return Votes(item, worker, label, items, workers, names).take(np.argsort(item * len(workers) + worker))


def cross_count(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    return np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape)


def shares(weights: np.ndarray, axis: int = -1) -> np.ndarray:
    return weights / weights.sum(axis=axis, keepdims=True)


def softmax(scores: np.ndarray, axis: int = -1) -> np.ndarray:
    return shares(np.exp(scores - scores.max(axis=axis, keepdims=True)), axis)
