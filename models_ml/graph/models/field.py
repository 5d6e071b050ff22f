"""The part of a graph that a model looks at. Its size follows from the nodes to score, not from the graph."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from models_ml.graph.models.characters import byte_matrix, ngram_matrix

# Neighbours kept per node at each hop, heaviest first.
FANOUTS = (8, 2, 1)


@dataclass(frozen=True)
class Graph:
    """A graph that is read a few nodes at a time. Both functions take node numbers in rising order."""

    rows: Callable[[np.ndarray], sparse.csr_array]  # those nodes' rows of the weighted adjacency matrix
    texts: Callable[[np.ndarray], Sequence[str]]


@dataclass(frozen=True)
class Field:
    """Nodes with their texts, and one step of a random walk among them (each row sums to 1, or 0 if isolated)."""

    nodes: np.ndarray  # their numbers in the graph, rising
    characters: np.ndarray
    walk: sparse.csr_array
    traits: np.ndarray  # (nodes, 4): degrees of a node and its surroundings, standardised

    def __len__(self) -> int:
        return len(self.nodes)

    def places(self, nodes: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.nodes, nodes)

    @cached_property
    def ngrams(self) -> sparse.csr_array:
        return ngram_matrix(self.characters)


def build_field(graph: Graph, targets: np.ndarray, budget: int) -> Field:
    """The targets and at most `budget` other nodes within three hops, nearest and heaviest first."""
    nodes = _receptive_nodes(graph, targets, budget)
    rows = graph.rows(nodes)
    degrees = np.diff(rows.indptr)
    edges = rows[:, nodes].astype(np.float32)
    # Click counts span orders of magnitude, and a hub says little about any one of its neighbours.
    edges.data = np.sqrt(edges.data / (1 + degrees[edges.indices]), dtype=np.float32)
    edges.data /= np.repeat(edges.sum(axis=1), np.diff(edges.indptr))
    return Field(nodes, byte_matrix(graph.texts(nodes)), edges, _degree_traits(edges, degrees))


def _degree_traits(walk: sparse.csr_array, degrees: np.ndarray) -> np.ndarray:
    hops = [np.log1p(degrees, dtype=np.float32)]
    for _ in range(3):
        hops.append(walk @ hops[-1])
    return standardised(np.stack(hops, axis=1))


def standardised(columns: np.ndarray) -> np.ndarray:
    return (columns - columns.mean(axis=0)) / (columns.std(axis=0) + 1e-4)


def _receptive_nodes(graph: Graph, targets: np.ndarray, budget: int) -> np.ndarray:
    kept = frontier = np.unique(targets)
    for fanout in FANOUTS:
        frontier = np.sort(_heaviest_neighbours(graph.rows(frontier), fanout, kept)[:budget])
        budget -= len(frontier)
        kept = np.union1d(kept, frontier)
    return kept


def _heaviest_neighbours(rows: sparse.csr_array, fanout: int, known: np.ndarray) -> np.ndarray:
    """New nodes, every row's first choice before any row's second, so that a cut is shared among the rows."""
    entries, places = first_per_row(rows, -rows.data, fanout)
    choices = rows.indices[entries[np.argsort(places, kind="stable")]]
    choices = choices[~np.isin(choices, known)]
    return choices[np.sort(np.unique(choices, return_index=True)[1])]


def first_per_row(rows: sparse.csr_array, keys: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The `count` stored entries of each row with the lowest keys, and each one's place in its row."""
    owners = np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))
    places = np.arange(rows.nnz) - rows.indptr[owners]
    wanted = places < count
    return np.lexsort((keys, owners))[wanted], places[wanted]


def spread(walk: sparse.sparray, values: np.ndarray, weights: Sequence[float]) -> np.ndarray:
    """The sum of weights[k] * walk^k @ values."""
    total = weights[-1] * values
    for weight in weights[-2::-1]:
        total = walk @ total + weight * values
    return total
