"""From a model's scores to probabilities."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from models_ml.text.model import Examples

PICKED_WEIGHT = 0.03
# Nothing was learned of a class with no example, so this offset keeps it from being predicted.
UNSEEN = -20.0


def fit_calibration(scores: np.ndarray, examples: Examples, scale: float, counts: np.ndarray) -> np.ndarray:
    """Platt's method on held-out scores: the log of one factor for all classes, then an offset for each.

    A prior pulls the factor towards `scale` and the offsets towards the classes' `counts`, so that a few dozen
    examples give a sensible answer. Texts that a model picked were picked for being hard, and would make it look
    less sure than it should be, so they have little say in the factor. They do show where the classes meet.
    """
    log_shares = np.log(counts + 0.5)
    prior = np.concatenate([[np.log(scale)], log_shares - log_shares.mean()])
    firmness = np.concatenate([[8.0], np.ones(scores.shape[1])])
    truth = np.eye(scores.shape[1])[examples.targets]

    def loss(calibration: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
        scaled = np.exp(calibration[0]) * scores
        log_probabilities = log_softmax(scaled + calibration[1:], axis=1)
        excess = (np.exp(log_probabilities) - truth) * weights[:, None]
        pull = firmness * (calibration - prior)
        gradient = np.concatenate([[(excess * scaled).sum()], excess.sum(axis=0)]) + pull
        return pull @ (calibration - prior) / 2 - weights @ (truth * log_probabilities).sum(axis=1), gradient

    fair_weights = examples.weights * np.where(examples.picked, PICKED_WEIGHT, 1)
    first = minimize(loss, prior, (fair_weights,), jac=True, method="L-BFGS-B").x
    same_factor = [(first[0], first[0])] + [(None, None)] * scores.shape[1]
    calibration = minimize(loss, first, (examples.weights,), jac=True, method="L-BFGS-B", bounds=same_factor).x
    calibration[1:][counts == 0] = UNSEEN
    return calibration


def calibrate(scores: np.ndarray, calibration: np.ndarray) -> np.ndarray:
    return softmax(np.exp(calibration[0]) * scores + calibration[1:], axis=1)
