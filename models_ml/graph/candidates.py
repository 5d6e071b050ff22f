"""Choosing what people are asked about. The privacy floors come before every cut."""

import pandas as pd

from models_ml.graph.clickgraph import ClickGraph, best_first
from models_ml.graph.patterns import url_patterns
from models_ml.settings import Privacy


def top_urls(graph: ClickGraph, privacy: Privacy, count: int) -> pd.DataFrame:
    """A region's best URLs that pass the floors and that a walk reaches: region, url, rank, score, users."""
    nodes = graph.nodes
    top = best_first(nodes[nodes["is_url"] & (nodes["score"] > 0) & graph.visible(privacy)]).head(count)
    return _described(graph, top, "url")


def check_queries(graph: ClickGraph, privacy: Privacy, count: int) -> pd.DataFrame:
    """A region's best and worst seed queries: region, query, rank, score, users."""
    seeds = best_first(graph.nodes[graph.nodes["seed"] & graph.visible(privacy)])
    return _described(graph, seeds[(seeds["rank"] < count) | (seeds["rank"] >= len(seeds) - count)], "query")


def union_of(tops: pd.DataFrame) -> pd.DataFrame:
    """Each URL of the regions' `top_urls` once, by its best rank: url, rank, region, pattern."""
    best = tops.sort_values(["rank", "score", "url"], ascending=[True, False, True]).drop_duplicates("url")
    best = best[["url", "rank", "region"]].reset_index(drop=True)
    return best.assign(pattern=url_patterns(best["url"]))


def within_pattern_limit(candidates: pd.DataFrame, per_pattern: int, used: pd.Series) -> pd.DataFrame:
    """The first candidates of each pattern. `used` holds the pattern of each URL that people already have."""
    earlier = used.value_counts().reindex(candidates["pattern"], fill_value=0).to_numpy()
    return candidates[candidates.groupby("pattern").cumcount() + earlier < per_pattern]


def _described(graph: ClickGraph, nodes: pd.DataFrame, name: str) -> pd.DataFrame:
    # A count of users within one region may be under the floor, so only the overall one is shown.
    columns = {"text": name, "rank": "rank", "score": "score", "total_users": "users"}
    table = nodes[list(columns)].rename(columns=columns).reset_index(drop=True)
    table.insert(0, "region", pd.Series(graph.region, index=table.index, dtype="str"))
    return table
