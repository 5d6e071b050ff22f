"""The queries around one URL, and the other URLs that they lead to. Nothing under a privacy floor is included."""

import io
import re

import networkx as nx
import numpy as np

from models_ml.errors import InputError
from models_ml.graph.clickgraph import ClickGraph
from models_ml.settings import Privacy

NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def neighbourhood(graph: ClickGraph, url: str, privacy: Privacy, queries: int = 20, urls: int = 12) -> nx.DiGraph:
    """Nodes have text, kind ("centre", "seed", "query" or "url"), score and users; edges have weight."""
    visible = graph.visible(privacy)
    first_url = graph.query_count
    found = np.flatnonzero((graph.urls["text"] == url).to_numpy() & visible[first_url:])
    if not len(found):
        # One message for both causes, or the page would tell who asks whether a rare URL is in the log.
        raise InputError(f"The graph of {graph.region} has no such URL, or too few people clicked it to show it.")
    near = _heaviest(graph.clicks[:, found].toarray().ravel() * visible[:first_url], queries)
    shared = graph.clicks[near].sum(axis=0) * visible[first_url:]
    shared[found] = 0
    pages = np.concatenate([found, _heaviest(shared, urls)])

    around = nx.DiGraph(region=_as_xml(graph.region))
    for number, node in graph.nodes.iloc[np.concatenate([near, first_url + pages])].iterrows():
        kind = "centre" if number == first_url + found[0] else _kind(node["is_url"], node["seed"])
        around.add_node(number, text=_as_xml(node["text"]), kind=kind, score=node["score"], users=node["total_users"])
    for edges, targets in ((graph.clicks[near][:, pages], first_url + pages), (graph.follows[near][:, near], near)):
        listed = edges.tocoo()
        ends = near[listed.row].tolist(), targets[listed.col].tolist()
        around.add_weighted_edges_from(zip(*ends, listed.data.tolist(), strict=True))
    return around


def as_graphml(around: nx.DiGraph) -> bytes:
    content = io.BytesIO()
    nx.write_graphml_xml(around, content, named_key_ids=True)
    return content.getvalue()


def _heaviest(weights: np.ndarray, count: int) -> np.ndarray:
    present = np.flatnonzero(weights)
    return present[np.argsort(-weights[present], kind="stable")[:count]]


def _kind(is_url: bool, seed: bool) -> str:
    return "url" if is_url else "seed" if seed else "query"


def _as_xml(text: str) -> str:
    return NOT_XML.sub("\ufffd", text)
