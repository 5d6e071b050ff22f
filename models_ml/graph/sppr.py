"""S-PPR: personalised PageRank from the seed queries.

A walk starts at a seed, and goes on with the chance `damping` along an edge chosen by weight. Scores are its expected
visits, scaled to sum to 1, which is the same as sending it back to the seeds when it stops or meets a dead end.
URLs lead only to queries, so their visits follow from those of the queries, and only these are solved for.
"""

from copy import copy
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, bicgstab

from models_ml.graph.clickgraph import ClickGraph
from models_ml.logs.matching import is_seed
from models_ml.logs.settings import SearchSettings

# Bounds on the L1 error. A small graph's costs nothing to tighten, which settles the order of its faintest nodes.
MAX_ERROR = 1e-5
SMALL_GRAPH_ERROR = 1e-10
SMALL_GRAPH_EDGES = 50_000
# The scores of 2**18 nodes fit a processor's second-level cache.
BLOCK_BITS = 18
FEWEST_BLOCKS = 4  # With fewer, sorting the edges costs more than it saves.
FLOAT32_REACH = 3e-6


def with_scores(graph: ClickGraph, settings: SearchSettings) -> ClickGraph:
    """The graph with its seeds and scores under these settings."""
    seeds = is_seed(graph.queries["text"], settings.seeds)
    scores = personalized_pagerank(graph.clicks, graph.follows, seeds, settings.damping)
    return replace(graph, nodes=graph.nodes.assign(seed=np.pad(seeds, (0, len(graph.urls))), score=scores))


def personalized_pagerank(
    clicks: sparse.csr_array, follows: sparse.csr_array, seeds: np.ndarray, damping: float = 0.85
) -> np.ndarray:
    """Scores of the queries and then the URLs, given counts as in ClickGraph and a mask of the seed queries."""
    if not seeds.any():
        return np.zeros(sum(clicks.shape))
    walk = Walk(clicks, follows, damping)
    error = SMALL_GRAPH_ERROR if clicks.nnz + follows.nnz < SMALL_GRAPH_EDGES else MAX_ERROR
    visits, residual = np.zeros(len(seeds)), seeds.astype(np.float64)
    # The residual still has walks of 1 / (1 - damping) steps before it, and scaling to 1 can double what it adds.
    while (excess := 2 * damping * _size(residual) / (1 - damping) / (error * walk.total(visits + residual))) > 1:
        step, residual = walk.reduce(residual, 0.5 / excess)
        visits += step
    visits = np.maximum(visits + residual, 0)
    scores = np.append(visits, walk.to_urls @ (visits * walk.from_query))
    return scores / scores.sum()


class Walk:
    """The linear system for the queries' visits. Its products run in the precision of the given vector."""

    def __init__(self, clicks: sparse.csr_array, follows: sparse.csr_array, damping: float) -> None:
        self.to_queries = _in_blocks(clicks)
        self.to_urls, self.to_next = self.to_queries.T, _in_blocks(follows).T
        query_clicks = self.to_queries @ np.ones(clicks.shape[1])
        self.from_query = damping / np.maximum(query_clicks + self.to_next.T @ np.ones(len(query_clicks)), 1)
        self.from_url = damping / np.maximum(self.to_urls @ np.ones(len(query_clicks)), 1)
        self.with_url_visits = 1 + query_clicks * self.from_query
        # Most slow walks only bounce between a query and its own URLs. Summing those in closed form saves iterations.
        squares = copy(self.to_queries)
        squares.data = squares.data**2
        returning = self.from_query * (squares @ self.from_url.astype(np.float32))
        visits = (1 / (1 - returning)).astype(np.float32)
        self.bounces = LinearOperator(follows.shape, lambda vector: vector * visits, dtype=np.float32)

    def total(self, visits: np.ndarray) -> float:
        return float(visits @ self.with_url_visits)

    def system(self, dtype: type) -> LinearOperator:
        from_query, from_url = self.from_query.astype(dtype, copy=False), self.from_url.astype(dtype, copy=False)

        def unexplained(visits: np.ndarray) -> np.ndarray:
            leaving = visits * from_query
            return visits - self.to_next @ leaving - self.to_queries @ (from_url * (self.to_urls @ leaving))

        return LinearOperator(self.to_next.shape, unexplained, dtype=dtype)

    def reduce(self, residual: np.ndarray, factor: float) -> tuple[np.ndarray, np.ndarray]:
        """Visits that explain all but about `factor` of the residual, and the residual that is really left.

        They are found in float32, which is twice as fast, and checked in float64, since a hub's sum loses digits.
        """
        exact, scale = self.system(np.float64), np.abs(residual).max()
        rough = (residual / scale).astype(np.float32)
        with np.errstate(all="ignore"):
            tolerance = max(factor, FLOAT32_REACH)
            solution, _ = bicgstab(self.system(np.float32), rough, rtol=tolerance, maxiter=50, M=self.bounces)
            step = scale * solution.astype(np.float64)
            left = residual - exact @ step
        if _size(left) < _size(residual) / 2:
            return step, left
        # BiCGSTAB can break down, as on a chain of queries. One plain step of the walk always makes progress.
        return residual, residual - exact @ residual


def _in_blocks(counts: sparse.csr_array) -> sparse.coo_array | sparse.csr_array:
    """The edges by block of columns and then by row, so that products seldom miss the cache."""
    counts = counts.astype(np.float32, copy=False)
    if min(counts.shape) <= 1:
        return counts  # SciPy's product of a one-row COO array and a vector is a scalar.
    edges = counts.tocoo(copy=False)
    if edges.shape[1] <= FEWEST_BLOCKS << BLOCK_BITS:
        return edges
    order = np.argsort((edges.col >> BLOCK_BITS).astype(np.uint8), kind="stable")
    return sparse.coo_array((edges.data[order], (edges.row[order], edges.col[order])), shape=edges.shape)


def _size(vector: np.ndarray) -> float:
    return float(np.abs(vector).sum())
