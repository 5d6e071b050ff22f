"""Dawid and Skene (1979): a confusion matrix for each worker, fitted by EM, in sparse matrix products."""

import numpy as np
from scipy import sparse

from models_ml.votes.table import Votes, shares, softmax

# Both were chosen on simulated crowds, where running EM to its end overfits workers with few votes.
ROUNDS = 12
PSEUDO_COUNT = 0.3


def dawid_skene(votes: Votes, gold: np.ndarray | None = None) -> np.ndarray:
    """(items, classes) posterior. `gold` is each item's known class code, or -1."""
    classes = len(votes.classes)
    shape = (len(votes.items), len(votes.workers) * classes)
    said = sparse.csr_array((np.ones(len(votes)), (votes.item, votes.worker * classes + votes.label)), shape=shape)
    # Classes come first, in contiguous rows: NumPy sums a short last axis several times more slowly.
    posterior = clamp(shares(votes.counts.T + 1e-9, axis=0).copy(), gold)
    for _ in range(ROUNDS):
        tallies = (said.T @ posterior.T).reshape(-1, classes, classes) + PSEUDO_COUNT
        log_confusion = np.log(shares(tallies, axis=1)).reshape(-1, classes)
        log_prior = np.log(posterior.sum(axis=1, keepdims=True) + PSEUDO_COUNT)
        posterior = clamp(softmax((said @ log_confusion).T.copy() + log_prior, axis=0), gold)
    return posterior.T


def clamp(posterior: np.ndarray, gold: np.ndarray | None) -> np.ndarray:
    if gold is not None:
        posterior[:, gold >= 0] = np.eye(len(posterior))[:, gold[gold >= 0]]
    return posterior
