"""Turns models' raw scores into probabilities, alone and blended, and finds which validates best."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from models_ml.graph.models.discovery import auc
from models_ml.graph.models.examples import Examples

# Before any validation label is seen: logits per standard deviation of score, and how firmly that is believed.
PRIOR_SLOPE = 2.5
PRIOR_STRENGTH = 2.0


def calibrate(opinions: np.ndarray, examples: Examples, rows: np.ndarray) -> np.ndarray:
    """(nodes, trials) probabilities from (nodes, trials, opinions) scores, weighed on the validation labels.

    `rows` are the examples' rows in `opinions`.
    """
    logits = np.empty(opinions.shape[:2])
    for trials in trial_groups(examples):
        scores, labels = _validated(opinions[rows], examples, trials)
        offset, *slopes = _fit_logistic(scores, labels)
        logits[:, trials] = offset + opinions[:, trials] @ np.array(slopes)
    return expit(logits)


def validation_aucs(probabilities: np.ndarray, examples: Examples, rows: np.ndarray) -> np.ndarray:
    """One figure per trial; NaN where the validation labels hold a single class."""
    aucs = np.empty(examples.trials)
    for trials in trial_groups(examples):
        aucs[trials] = auc(*_validated(probabilities[rows], examples, trials))
    return aucs


def trial_groups(examples: Examples) -> list[np.ndarray]:
    """Trials that may pool their validation labels. With test sets none may: one's validation is another's test."""
    trials = np.arange(examples.trials)
    return list(trials[:, None]) if examples.test.any() else [trials]


def _validated(scores: np.ndarray, examples: Examples, trials: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    held_out, columns = np.nonzero(examples.validation[:, trials])
    return scores[held_out, trials[columns]], examples.labels[held_out]


def _fit_logistic(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """An offset, then one positive slope per opinion, drawn towards equal slopes."""
    count = scores.shape[1]
    design = np.hstack([np.ones((len(scores), 1)), scores])
    prior = np.array([0, *[PRIOR_SLOPE / count] * count])
    strength = np.array([0.1, *[PRIOR_STRENGTH * count] * count])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, pull = design @ weights, strength * (weights - prior)
        value = (np.logaddexp(0, logits) - labels * logits).sum() + pull @ (weights - prior) / 2
        return value, design.T @ (expit(logits) - labels) + pull

    return minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=[(None, None), *[(0.01, None)] * count]).x
