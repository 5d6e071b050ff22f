import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from benchmarks.sppr import power_law_graph
from models_ml.graph.sppr import personalized_pagerank


def by_networkx(clicks, follows, seeds, damping=0.85):
    edges = sparse.block_array([[follows, clicks], [clicks.T, None]], dtype=float)
    graph = nx.from_scipy_sparse_array(edges, create_using=nx.DiGraph)
    starts = dict.fromkeys(np.flatnonzero(seeds).tolist(), 1)
    return np.array(list(nx.pagerank(graph, damping, starts, tol=1e-14, max_iter=10_000).values()))


def counts(rows):
    return sparse.csr_array(np.array(rows, dtype=np.float32))


def test_one_query_and_one_url_share_the_walk_by_the_damping():
    scores = personalized_pagerank(counts([[3]]), counts([[0]]), np.array([True]))
    assert scores == pytest.approx([1 / 1.85, 0.85 / 1.85])


@given(st.integers(0, 10**6), st.integers(1, 30), st.integers(0, 20), st.sampled_from([0.5, 0.85, 0.99]))
def test_it_matches_networkx_with_dangling_and_unreachable_nodes(seed, queries, urls, damping):
    rng = np.random.default_rng(seed)
    clicks = counts(rng.geometric(0.2, (queries, urls)) * (rng.random((queries, urls)) < 0.05))
    follows = counts(rng.random((queries, queries)) < 0.04)
    seeds = (rng.random(queries) < 0.15) | (np.arange(queries) == 0)
    scores = personalized_pagerank(clicks, follows, seeds, damping)
    assert np.abs(scores - by_networkx(clicks, follows, seeds, damping)).sum() < 1e-8


def test_an_unreachable_url_scores_exactly_zero():
    scores = personalized_pagerank(counts([[1, 0], [0, 5]]), counts([[0, 0], [1, 0]]), np.array([True, False]))
    assert scores[[1, 3]].tolist() == [0, 0]


def test_a_long_chain_of_queries_is_solved():
    follows, clicks, seeds = counts(np.eye(200, k=1)), counts(np.zeros((200, 1))), np.arange(200) == 0
    assert np.abs(personalized_pagerank(clicks, follows, seeds) - by_networkx(clicks, follows, seeds)).sum() < 1e-8


def test_a_large_graph_stays_within_the_stated_error():
    graph = power_law_graph(16_000)
    assert np.abs(personalized_pagerank(*graph) - by_networkx(*graph)).sum() < 1e-5


def test_a_hub_of_a_million_equal_queries_loses_no_digits():
    count = 1_000_000
    clicks, follows = counts(np.ones((count, 1))), sparse.csr_array((count, count), dtype=np.float32)
    assert personalized_pagerank(clicks, follows, np.ones(count, bool))[-1] == pytest.approx(0.85 / 1.85, abs=5e-6)


def test_without_a_seed_every_score_is_zero():
    assert personalized_pagerank(counts([[1]]), counts([[0]]), np.array([False])).tolist() == [0, 0]
