"""The co-click graph: URLs are joined by the queries that led to both."""

import numpy as np
import pandas as pd
from scipy import sparse

from models_ml.cohorts.settings import Weighting

HUB_URLS = 30


def click_matrix(pairs: pd.DataFrame) -> tuple[sparse.csr_matrix, pd.Index]:
    """Clicks as a (queries, URLs) matrix, and the URLs of its columns, from rows of query, url and clicks."""
    rows, queries = pd.factorize(pairs["query"], sort=True)
    columns, urls = pd.factorize(pairs["url"], sort=True)
    clicks = pairs["clicks"].to_numpy(float)
    return sparse.csr_matrix((clicks, (rows, columns)), shape=(len(queries), len(urls))), pd.Index(urls)


def coclick_graph(
    clicks: sparse.csr_matrix, weighting: Weighting = "walk", hub_urls: int = HUB_URLS
) -> sparse.csr_matrix:
    """Symmetric (URLs, URLs) weights without self-loops.

    "product" is the search paper's matrix times its transpose, in which a query counts with the square of its clicks.
    "walk" divides each query's part by its clicks, so that one popular query cannot outweigh all the specific ones.

    A query with n URLs would add n² edges. Here it joins its URLs to its `hub_urls` most clicked ones only, which is
    exact for all smaller queries and keeps the graph within 2 * `hub_urls` edges for each entry of `clicks`.
    """
    if weighting == "walk":
        totals = np.asarray(clicks.sum(axis=1)).ravel()
        clicks = sparse.csr_matrix(sparse.diags(1 / np.sqrt(np.where(totals > 0, totals, 1))) @ clicks)
    head = _largest_in_each_row(clicks, hub_urls)
    # Pairs inside the head appear in both this product and its transpose, so they enter at half weight.
    one_way = (clicks - head / 2).T.tocsr() @ head
    graph = one_way + one_way.T
    return sparse.csr_matrix(graph - sparse.diags(graph.diagonal()))


def _largest_in_each_row(matrix: sparse.csr_matrix, count: int) -> sparse.csr_matrix:
    entries = matrix.tocoo()
    order = np.lexsort((entries.col, -entries.data, entries.row))
    rank = np.arange(matrix.nnz) - matrix.indptr[entries.row[order]]
    kept = order[rank < count]
    return sparse.csr_matrix((entries.data[kept], (entries.row[kept], entries.col[kept])), shape=matrix.shape)
