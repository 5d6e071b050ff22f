"""Scoring every labeled text with a model that was neither trained, calibrated nor tuned on it."""

import numpy as np

from models_ml.active.pool import Pool
from models_ml.errors import InputError
from models_ml.text.classifier import Classifier
from models_ml.text.model import Examples


def deal_by_key(pool: Pool, examples: Examples) -> list[np.ndarray]:
    """The positions in each fold. Only duplicate keys decide, so copies stay together and no label has a say."""
    distinct, rank = np.unique(examples.keys, return_inverse=True)
    if len(distinct) < 2:
        raise InputError("All the labeled texts are copies of one another. Label more, then retrain.")
    folds = rank % (3 if any(model.is_slow for model in pool.learner.models) else 5)
    return [np.flatnonzero(folds == fold) for fold in np.unique(folds)]


def train_without(pool: Pool, examples: Examples, fold: np.ndarray) -> Classifier:
    return pool.train(examples.take(np.setdiff1d(np.arange(len(examples.keys)), fold)))
