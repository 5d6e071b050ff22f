"""Penalised least squares over several blocks of features, dense or sparse."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from models_ml.text.model import Arrays, Features
from models_ml.text.ngrams import Product, without_empty_columns

TOLERANCE = 0.02


def fit_ridge(features: Features, wanted: np.ndarray, weights: np.ndarray, penalty: float) -> Arrays:
    """Fits scores to `wanted`, of shape (texts, classes), up to a constant in each row.

    It solves the dual by conjugate gradients: one unknown for each text is far fewer than one for each n-gram.
    """
    pairs = [(block, block.T) for block in map(_narrow, features.values())]
    roots = np.sqrt(weights, dtype=np.float32)

    def apply(unknowns: np.ndarray) -> np.ndarray:
        dual = roots * unknowns
        return roots * (sum(block @ (turned @ dual) for block, turned in pairs) + dual.sum()) + penalty * unknowns

    system = LinearOperator((len(roots), len(roots)), apply, dtype=np.float32)
    # With each row summing to zero, the last class follows from the others.
    columns = (wanted - wanted.mean(axis=1, keepdims=True)).astype(np.float32).T[:-1]
    duals = np.column_stack([roots * cg(system, roots * column, rtol=TOLERANCE)[0] for column in columns])
    return {"intercept": duals.sum(axis=0), **{name: block.T @ duals for name, block in features.items()}}


def ridge_scores(learned: Arrays, features: Features) -> np.ndarray:
    scores = learned["intercept"] + sum(block @ learned[name] for name, block in features.items())
    return np.column_stack([scores, -scores.sum(axis=1)])


def _narrow(block: Any) -> Any:
    """A block with the same products between rows, without the million hashed columns that no row uses."""
    if isinstance(block, Product):
        return Product(block.left, _narrow(block.right))
    return without_empty_columns(block)[0] if sparse.issparse(block) else block
