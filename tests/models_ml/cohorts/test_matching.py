import networkx as nx
import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from models_ml.cohorts.matching import match

PEOPLE = st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 280).map(lambda total: total / 7)), max_size=30)


def users(*rows):
    return pd.DataFrame(rows, columns=["region", "monthly_queries"])


@settings(max_examples=80)
@given(PEOPLE, PEOPLE, st.sampled_from([0, 3, 10]))
def test_the_matching_is_allowed_and_as_large_as_hopcroft_karps(late, early, caliper):
    graph = nx.Graph()
    graph.add_nodes_from(range(len(late)))
    for one, (region, queries) in enumerate(late):
        for other, (other_region, other_queries) in enumerate(early):
            if region == other_region and round(7 * abs(queries - other_queries)) <= 7 * caliper:
                graph.add_edge(one, ("early", other))

    late_rows, early_rows = match(users(*late), users(*early), caliper)

    assert len(late_rows) == len(nx.bipartite.hopcroft_karp_matching(graph, range(len(late)))) // 2
    assert len(set(late_rows)) == len(set(early_rows)) == len(late_rows)
    assert all(graph.has_edge(one, ("early", other)) for one, other in zip(late_rows, early_rows, strict=True))


def test_the_nearest_partner_is_given_up_when_someone_else_has_no_other():
    late_rows, early_rows = match(users(("a", 40), ("a", 49)), users(("a", 31), ("a", 40)))
    assert list(zip(late_rows, early_rows, strict=True)) == [(0, 0), (1, 1)]


def test_partners_are_near_rather_than_at_the_edge_of_the_caliper():
    early = users(*(("a", queries) for queries in range(30, 90)))
    _, early_rows = match(users(("a", 45), ("a", 60), ("a", 75)), early)
    assert early["monthly_queries"][early_rows].tolist() == [45, 60, 75]


def test_users_without_a_region_are_not_matched_with_each_other():
    assert len(match(users((None, 40)), users((None, 40)))[0]) == 0


def test_ties_fall_at_random_but_the_same_way_for_a_seed():
    late, early = users(*[("a", 40)] * 5), users(*[("a", 40)] * 500)
    first, again, other = (match(late, early, seed=seed)[1] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert set(first) != set(other)
