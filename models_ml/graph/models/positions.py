"""Where each node lies in the graph, as a short vector that needs no labels."""

import numpy as np

from models_ml.graph.models.field import Field, spread

MIN_SIZE = 64
MAX_SIZE = 192
HOP_WEIGHTS = (0.3, 1, 1, 1, 1)


def node_positions(field: Field, seed: int) -> np.ndarray:
    """The leading principal components of the n-grams around each node, strongest first."""
    ngrams = field.ngrams
    # A larger graph has more communities to tell apart.
    size = min(max(len(field) // 100, MIN_SIZE), MAX_SIZE)
    directions = np.random.default_rng(seed).standard_normal((ngrams.shape[1], size), np.float32)
    for _ in range(2):
        components, _ = _components(spread(field.walk, ngrams @ directions, HOP_WEIGHTS))
        directions = ngrams.T @ spread(field.walk.T, components, HOP_WEIGHTS)
    components, strengths = _components(spread(field.walk, ngrams @ directions, HOP_WEIGHTS))
    # Half-way to whitening, so that small communities are not drowned by the largest.
    positions = components * np.sqrt(strengths)
    return positions / (positions.std() + 1e-9)


def _components(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Left singular vectors and singular values, after centring and giving every node the same length."""
    vectors = vectors - vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6
    vectors -= vectors.mean(axis=0)
    variances, axes = np.linalg.eigh(vectors.T @ vectors)
    strengths = np.sqrt(np.maximum(variances[::-1], 1e-5 * variances[-1] + 1e-6))
    return vectors @ (axes[:, ::-1] / strengths), strengths
