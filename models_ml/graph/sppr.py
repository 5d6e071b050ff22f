"""S-PPR: personalised PageRank from the seed queries."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, bicgstab

from models_ml.graph.clickgraph import ClickGraph
from models_ml.logs.matching import is_seed
from models_ml.logs.settings import SearchSettings


def with_scores(graph: ClickGraph, settings: SearchSettings) -> ClickGraph:
    """The graph with its seeds and scores under these settings."""
    seeds = is_seed(graph.queries["text"], settings.seeds)
    scores = personalized_pagerank(graph.clicks, graph.follows, seeds, settings.damping)
    return replace(graph, nodes=graph.nodes.assign(seed=np.pad(seeds, (0, len(graph.urls))), score=scores))


def personalized_pagerank(
    clicks: sparse.csr_array, follows: sparse.csr_array, seeds: np.ndarray, damping: float = 0.85
) -> np.ndarray:
    """Scores of the queries and then the URLs. They sum to 1, or are all 0 without a seed."""
    if not seeds.any():
        return np.zeros(sum(clicks.shape))
    clicks, follows = clicks.astype(np.float64), follows.astype(np.float64)
    from_query = damping / np.maximum(clicks.sum(axis=1) + follows.sum(axis=1), 1)
    from_url = damping / np.maximum(clicks.sum(axis=0), 1)

    def unexplained(visits: np.ndarray) -> np.ndarray:
        leaving = visits * from_query
        return visits - follows.T @ leaving - clicks @ (from_url * (clicks.T @ leaving))

    operator = LinearOperator(follows.shape, unexplained, dtype=np.float64)
    visits, _ = bicgstab(operator, seeds.astype(np.float64), rtol=1e-10)
    scores = np.maximum(np.concatenate([visits, clicks.T @ (visits * from_query)]), 0)
    return scores / scores.sum()
