import io

import networkx as nx
import pandas as pd
import pytest

from models_ml.errors import InputError
from models_ml.graph.candidates import check_queries, top_urls, union_of, within_pattern_limit
from models_ml.graph.neighbourhood import as_graphml, neighbourhood
from models_ml.graph.patterns import url_patterns
from models_ml.graph.recall import join_graphs, recall_curves
from models_ml.graph.suggestions import commonest_queries, merge_queries, preview_rule
from models_ml.settings import Privacy
from tests.models_ml.logs.logs import clicks, edges_of, graphs_of, settings

FLOORS = Privacy(query_users=3, url_users=3, region_users=3)
PRIVATE, FIRST, SECOND, THIRD, SMALL = (f"https://{name}.example/" for name in ("me", "1", "2", "3", "small"))
LOG = pd.concat(
    [
        *(clicks("big", f"book for jane doe {number}", PRIVATE, 1) for number in range(5)),
        clicks("big", "book for jane doe 0", FIRST, 1),
        clicks("big", "book now", FIRST, 40),
        clicks("big", "book now", SECOND, 20),
        clicks("big", "book <soon> \x07", SECOND, 3),
        clicks("big", "book <soon> \x07", THIRD, 3),
        clicks("big", "book later", THIRD, 3),
        clicks("big", "book later", FIRST, 9),
        clicks("big", "clinic hours", FIRST, 10),
        clicks("big", "weather", "https://far.example/", 10),
        clicks("small", "book now", SMALL, 3),
    ]
)


@pytest.fixture(scope="module")
def graphs(tmp_path_factory):
    return graphs_of(LOG, tmp_path_factory.mktemp("log"))


def test_the_floor_comes_before_the_cut(graphs):
    assert top_urls(graphs["big"], Privacy(url_users=0, region_users=0), 2)["url"].tolist() == [PRIVATE, FIRST]
    assert top_urls(graphs["big"], FLOORS, 2)[["url", "rank"]].values.tolist() == [[FIRST, 0], [SECOND, 1]]


def test_a_url_that_no_walk_reaches_is_no_candidate(graphs):
    assert top_urls(graphs["big"], FLOORS, 100)["url"].tolist() == [FIRST, SECOND, THIRD]


def test_the_union_gives_a_small_region_its_place(graphs):
    union = union_of(pd.concat(top_urls(graph, FLOORS, 1) for graph in graphs.values()))
    assert set(union["url"]) == {FIRST, SMALL}


def test_the_check_takes_the_best_and_the_worst_seed_above_the_floor(graphs):
    assert check_queries(graphs["big"], FLOORS, 1)["query"].tolist() == ["book now", "book <soon> \x07"]


def test_store_pages_share_a_pattern_and_their_vaccine_pages_another():
    towns = [f"{state}/{town}" for state, town in zip("abcdefgh", "stuvwxyz", strict=True)]
    urls = [f"https://www.shop.example/stores/{town}/{page}" for page in ("vaccine", "hours") for town in towns]
    assert url_patterns(pd.Series(urls)).value_counts().to_dict() == {
        "shop.example/stores/*/*/vaccine": 8,
        "shop.example/stores/*/*/hours": 8,
    }


def test_a_sites_sections_stay_apart_while_ids_and_tracking_do_not():
    sections = pd.Series([f"https://a.example/{name}" for name in "abcdefgh"])
    assert url_patterns(sections).nunique() == 8
    copies = pd.Series(["https://a.example/go/12345", "http://www.A.example/go/98765/?ref=1"])
    assert url_patterns(copies).tolist() == ["a.example/go/*"] * 2


def test_urls_that_people_already_have_count_towards_a_patterns_limit():
    candidates = pd.DataFrame({"pattern": ["a", "a", "b", "b", "b"]})
    assert within_pattern_limit(candidates, 2, used=pd.Series(["a"])).index.tolist() == [0, 2, 3]


def test_a_preview_counts_rare_matches_but_shows_neither_them_nor_their_words(graphs):
    queries = merge_queries(commonest_queries(graph, FLOORS) for graph in graphs.values())
    preview = preview_rule(queries, settings(seeds={"require": [{"terms": ["now", "doe 1"]}]}).seeds)
    assert (preview.matched, preview.withheld) == (2, 1)
    assert preview.matches.values.tolist() == [["book now", 43]]
    assert preview.misses["query"].tolist()[-2:] == ["clinic hours", "weather"]
    assert preview.words["word"].iloc[0] == "book" and "jane" not in set(preview.words["word"])


def test_the_joint_graph_is_that_of_the_log_without_regions(graphs, tmp_path):
    whole = graphs_of(LOG.drop(columns="region"), tmp_path)["all"]
    assert edges_of(join_graphs(list(graphs.values()))) == edges_of(whole)


def test_a_joint_graph_loses_the_small_regions_top_url_and_the_union_keeps_it(graphs):
    curves = recall_curves(list(graphs.values()), settings(top_urls=1), FLOORS)
    small = curves[curves["region"] == "small"]
    assert dict(zip(small["approach"], small["recall"], strict=True)) == {"Union of regions": 1, "Joint graph": 0}


def test_a_neighbourhood_exports_as_graphml_without_rare_queries(graphs):
    around = nx.read_graphml(io.BytesIO(as_graphml(neighbourhood(graphs["big"], FIRST, FLOORS))))
    texts = dict(around.nodes(data="text"))
    assert set(texts.values()) == {FIRST, SECOND, THIRD, "book now", "book later", "clinic hours"}
    assert {(texts[query], texts[url]): count for query, url, count in around.edges(data="weight")}[
        "book now", FIRST
    ] == 40


def test_a_control_character_does_not_break_the_graphml(graphs):
    around = nx.read_graphml(io.BytesIO(as_graphml(neighbourhood(graphs["big"], THIRD, FLOORS))))
    assert "book <soon> \ufffd" in dict(around.nodes(data="text")).values()


@pytest.mark.parametrize("url", [PRIVATE, "https://absent.example/"])
def test_a_withheld_url_looks_like_an_absent_one(graphs, url):
    with pytest.raises(InputError, match="has no such URL, or too few people"):
        neighbourhood(graphs["big"], url, FLOORS)
