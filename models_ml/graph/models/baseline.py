"""The n-gram graph baseline: ridge regression on character n-grams averaged over the graph, then smoothing.

All trials are solved at once, a column each. The averaged n-grams are never formed, since they would be dense.
"""

from collections.abc import Callable

import numpy as np

from models_ml.graph.models.examples import Examples
from models_ml.graph.models.field import Field, spread

HOP_WEIGHTS = (0.2, 0.5, 1, 1, 1, 1, 1, 1, 1)
OWN_TEXT_WEIGHT = 0.1
TRAITS_WEIGHT = 0.025
RIDGE = 0.2
RELEARNING_RIDGE = 2.0
SMOOTHING = 0.7

Operator = Callable[[np.ndarray], np.ndarray]


def baseline_scores(field: Field, examples: Examples, seed: int) -> list[np.ndarray]:
    """Two (nodes, trials) opinions: the regression's own, and a smoothed one."""
    direct = _regress(field, examples, seed)
    relearned = _relearn(field, _smooth(field, examples, direct))
    return [direct, _smooth(field, examples, relearned + (direct - direct.mean(axis=0)) / 3)]


def _regress(field: Field, examples: Examples, seed: int) -> np.ndarray:
    kernel = _kernel(field, seed)
    places, weights = field.places(examples.nodes), examples.weights
    roots = np.sqrt(weights)
    share = (weights * examples.labels[:, None]).sum(axis=0) / weights.sum(axis=0)

    def predict(coefficients: np.ndarray) -> np.ndarray:
        sources = np.zeros((len(field), examples.trials), np.float32)
        sources[places] = roots * coefficients
        return kernel(sources)

    wanted = roots * (examples.labels[:, None] - share)
    return share + predict(_solve(lambda guess: roots * predict(guess)[places] + RIDGE * guess, wanted))


def _kernel(field: Field, seed: int) -> Operator:
    """Multiplies by the nodes' similarities in their surroundings' n-grams, their own n-grams and their degrees."""
    ngrams = field.ngrams
    # A random projection keeps lengths, which is all that scaling each node's average to length 1 needs.
    sketch = _centred(ngrams @ np.random.default_rng(seed).standard_normal((ngrams.shape[1], 32), np.float32))
    lengths = np.sqrt(np.square(spread(field.walk, sketch, HOP_WEIGHTS)).mean(axis=1, keepdims=True)) + 0.05

    def multiply(sources: np.ndarray) -> np.ndarray:
        both = _centred(np.hstack([spread(field.walk.T, sources / lengths, HOP_WEIGHTS), sources]))
        around, own = np.hsplit(_centred(ngrams @ (ngrams.T @ both)), 2)
        by_degree = field.traits @ (field.traits.T @ sources)
        return spread(field.walk, around, HOP_WEIGHTS) / lengths + OWN_TEXT_WEIGHT * own + TRAITS_WEIGHT * by_degree

    return multiply


def _relearn(field: Field, scores: np.ndarray) -> np.ndarray:
    """Fits every node's text to its current score, which teaches words that no labeled node contains."""
    ngrams = field.ngrams
    guesses = np.clip(2 * scores - 0.5, 0, 1)
    wanted = ngrams.T @ _centred(guesses)
    words = _solve(lambda guess: ngrams.T @ (ngrams @ guess) + RELEARNING_RIDGE * guess, wanted, steps=8)
    return ngrams @ words + guesses.mean(axis=0)


def _smooth(field: Field, examples: Examples, scores: np.ndarray) -> np.ndarray:
    """Puts the training labels in place of their scores, then mixes each node's score with its neighbours'."""
    places = field.places(examples.nodes)
    start = scores.copy()
    start[places] += examples.weights * (examples.labels[:, None] - start[places])
    # A node with few neighbours leans more on itself.
    degrees = np.diff(field.walk.indptr).astype(np.float32)[:, None]
    smoothed = start
    for _ in range(10):
        mixed = (degrees * (field.walk @ smoothed) + smoothed) / (degrees + 1)
        smoothed = SMOOTHING * mixed + (1 - SMOOTHING) * start
    return smoothed


def _centred(columns: np.ndarray) -> np.ndarray:
    return columns - columns.mean(axis=0)


def _solve(multiply: Operator, wanted: np.ndarray, steps: int = 40) -> np.ndarray:
    """Conjugate gradients on all columns together, to a residual of 3%. SciPy's takes one column at a time."""
    solution, residual, direction = np.zeros_like(wanted), wanted, wanted
    error = start = np.square(residual).sum(axis=0)
    for _ in range(steps):
        # A column rests once it is solved, so that no trial's result depends on another's labels.
        is_open = error > 1e-3 * start
        if not is_open.any():
            break
        product = multiply(direction)
        stride = is_open * error / ((direction * product).sum(axis=0) + 1e-12)
        solution, residual = solution + stride * direction, residual - stride * product
        previous, error = error, np.square(residual).sum(axis=0)
        direction = residual + error / (previous + 1e-12) * direction
    return solution
