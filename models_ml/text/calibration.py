"""From a model's scores to probabilities."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax


def fit_calibration(
    scores: np.ndarray, targets: np.ndarray, weights: np.ndarray, scale: float, counts: np.ndarray
) -> np.ndarray:
    """Platt's method on held-out scores: the log of one factor for all classes, then an offset for each.

    A prior pulls the factor towards `scale` and the offsets towards the classes' `counts`, so that a few dozen
    examples give a sensible answer.
    """
    wanted = np.eye(scores.shape[1])[targets] * weights[:, None]
    log_shares = np.log(counts + 0.5)
    prior = np.concatenate([[np.log(scale)], log_shares - log_shares.mean()])
    firmness = np.concatenate([[8.0], np.ones(scores.shape[1])])

    def loss(calibration: np.ndarray) -> tuple[float, np.ndarray]:
        scaled = np.exp(calibration[0]) * scores
        log_probabilities = log_softmax(scaled + calibration[1:], axis=1)
        excess = np.exp(log_probabilities) * weights[:, None] - wanted
        pull = firmness * (calibration - prior)
        gradient = np.concatenate([[(excess * scaled).sum()], excess.sum(axis=0)]) + pull
        return pull @ (calibration - prior) / 2 - (wanted * log_probabilities).sum(), gradient

    return minimize(loss, prior, jac=True, method="L-BFGS-B").x


def calibrate(scores: np.ndarray, calibration: np.ndarray) -> np.ndarray:
    return softmax(np.exp(calibration[0]) * scores + calibration[1:], axis=1)
