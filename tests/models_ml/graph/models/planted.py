"""Small graphs with known answers."""

import numpy as np
import pandas as pd
from scipy import sparse

from models_ml.graph.clickgraph import ClickGraph
from models_ml.graph.sppr import personalized_pagerank


def two_camps(size=120, seed=0):
    """Texts, adjacency and truth. Edges mostly stay inside a camp, and half of the texts hint at theirs."""
    random = np.random.default_rng(seed)
    truth = np.arange(size) % 2 == 0
    hints = np.where(random.random(size) < 0.5, np.where(truth, "clinic", "garden"), "page")
    texts = np.array([f"{hint} {random.integers(10**6)}" for hint in hints], dtype=object)
    chances = np.where(truth[:, None] == truth, 8 / size, 0.4 / size)
    edges = np.triu(random.random((size, size)) < chances, 1)
    return texts, sparse.csr_array((edges | edges.T).astype(np.float32)), truth


def click_graph(region="North", urls=120, seeds=True):
    """Queries about booking lead to /book/ pages, and the others to /news/ pages, with a few stray clicks."""
    random = np.random.default_rng(0)
    wants = np.arange(urls) < urls // 2
    queries = [f"{'book a shot' if want else 'shot news'} {number:03}" for number, want in enumerate(wants)]
    pages = [f"https://site.example/{'book' if want else 'news'}/p{number:03}" for number, want in enumerate(wants)]
    chances = np.where(wants[:, None] == wants, 8 / urls, 0.6 / urls)
    clicks = sparse.csr_array(((random.random((urls, urls)) < chances) + np.eye(urls)).astype(np.float32))
    follows = sparse.eye_array(urls, k=1, format="csr", dtype=np.float32)
    is_seed = (np.arange(urls) < 10) & seeds
    nodes = pd.DataFrame({"text": queries + pages, "is_url": np.repeat([False, True], urls)})
    nodes = nodes.assign(clicks=10, users=60, total_users=60, seed=np.pad(is_seed, (0, urls)))
    return ClickGraph(region, nodes.assign(score=personalized_pagerank(clicks, follows, is_seed)), clicks, follows, 100)


def labels_for(graph, step=2):
    urls = graph.urls["text"].iloc[::step]
    return pd.DataFrame({"positive": urls.str.contains("/book/").to_numpy(), "by_rule": False}, index=urls)
