"""How much of each region's own top URLs survives: the union of regional rankings against one joint graph."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from models_ml.graph.candidates import top_urls
from models_ml.graph.clickgraph import ClickGraph
from models_ml.graph.sppr import with_scores
from models_ml.logs.settings import SearchSettings
from models_ml.settings import Privacy

DEPTH = 3  # Curves go on to this many times the number of URLs that the union takes from a region.
POINTS = 60


def recall_curves(graphs: Sequence[ClickGraph], settings: SearchSettings, privacy: Privacy) -> pd.DataFrame:
    """approach, region, top, recall: the share of the region's `top` URLs that are kept. Both keep equally many."""
    rankings = {graph.region: top_urls(graph, privacy, DEPTH * settings.top_urls)["url"] for graph in graphs}
    union = pd.concat(urls.head(settings.top_urls) for urls in rankings.values()).unique()
    joint = top_urls(with_scores(join_graphs(graphs), settings), privacy, len(union))["url"]
    curves = []
    for approach, kept in (("Union of regions", union), ("Joint graph", joint)):
        for region, urls in rankings.items():
            top = np.arange(1, len(urls) + 1)
            curve = pd.DataFrame({"top": top, "recall": urls.isin(kept).cumsum() / top})
            step = max(1, DEPTH * settings.top_urls // POINTS)
            curves.append(curve[(top % step == 0) | (top == len(urls))].assign(approach=approach, region=region))
    return pd.concat(curves, ignore_index=True)[["approach", "region", "top", "recall"]]


def join_graphs(graphs: Sequence[ClickGraph]) -> ClickGraph:
    """One graph with the summed edges of all, not yet scored."""
    totals = {"clicks": "sum", "users": "sum", "total_users": "max"}
    nodes = pd.concat(graph.nodes for graph in graphs).groupby(["is_url", "text"], as_index=False).agg(totals)
    queries, urls = (pd.Index(nodes.loc[nodes["is_url"] == is_url, "text"]) for is_url in (False, True))
    clicks = sparse.csr_array((len(queries), len(urls)), dtype=np.float32)
    follows = sparse.csr_array((len(queries), len(queries)), dtype=np.float32)
    for graph in graphs:
        rows, columns = queries.get_indexer(graph.queries["text"]), urls.get_indexer(graph.urls["text"])
        clicks += _renumbered(graph.clicks, rows, columns, clicks.shape)
        follows += _renumbered(graph.follows, rows, rows, follows.shape)
    return ClickGraph("joint", nodes, clicks, follows, sum(graph.users for graph in graphs))


def _renumbered(
    edges: sparse.csr_array, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]
) -> sparse.csr_array:
    listed = edges.tocoo()
    return sparse.csr_array((listed.data, (rows[listed.row], columns[listed.col])), shape=shape)
