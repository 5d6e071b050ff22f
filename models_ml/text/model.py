"""The interface that every text model offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from models_ml.text.settings import TextSettings

Arrays = dict[str, np.ndarray]
# Named matrices, dense or sparse, each with a row per text.
Features = dict[str, Any]


def take(features: Features, rows: np.ndarray) -> Features:
    return {name: block[rows] for name, block in features.items()}


class Examples(NamedTuple):
    """Labeled texts. `targets` index the classes, `keys` are shared by duplicates, and a model chose the `picked`."""

    features: Features
    targets: np.ndarray
    weights: np.ndarray
    keys: np.ndarray
    picked: np.ndarray

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(take(self.features, rows), *(column[rows] for column in self[1:]))

    def balanced_weights(self) -> np.ndarray:
        """The weights, scaled so that every class present has the same total and the sum is unchanged."""
        totals = np.bincount(self.targets, self.weights)
        return (self.weights * totals.sum() / np.count_nonzero(totals) / totals[self.targets]).astype(np.float32)


@dataclass
class Context:
    """What a model needs beside its data. `tick` hears of slow steps, as a share done and a caption."""

    settings: TextSettings = field(default_factory=TextSettings)
    seed: int = 0
    cache: Path | None = None
    tick: Callable[[float, str], None] = lambda share, caption: None


class TextModel(ABC):
    """Turns texts into features once, so that many fits and rounds can share them.

    What it learns from unlabeled text is kept in `corpus`. What it learns from labels is returned, never kept.
    """

    # A slow model is fitted once, with a validation split; a quick one is cross-validated.
    is_slow = False
    # Roughly what `scores` must be multiplied by to be log odds. Calibration starts from it.
    score_scale = 1.0

    def __init__(self, context: Context) -> None:
        self.context = context
        self.corpus: Arrays = {}
        self.notes: list[str] = []

    @property
    def uses_pretrained(self) -> bool:
        """Whether it runs a pretrained network on each text, which is hundreds of times slower than n-grams."""
        return False

    @abstractmethod
    def read_corpus(self, texts: Sequence[str]) -> Features:
        """Learns what needs no labels (frequencies, word vectors) and returns these texts' features."""

    @abstractmethod
    def features(self, texts: Sequence[str]) -> Features: ...

    @abstractmethod
    def fit(self, examples: Examples, class_count: int) -> Arrays: ...

    @abstractmethod
    def scores(self, learned: Arrays, features: Features) -> np.ndarray:
        """Uncalibrated scores of shape (texts, classes)."""
