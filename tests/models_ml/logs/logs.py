"""Small logs, written by hand, for the tests of logs and graphs."""

import io

import pandas as pd

from models_ml.graph.building import build_graphs
from models_ml.logs.intake import Intake
from models_ml.logs.settings import SearchSettings
from models_ml.logs.store import read_log


def settings(**changes):
    return SearchSettings.model_validate({"seeds": {"require": [{"terms": ["book"]}]}, **changes})


def table(text):
    lines = "\n".join(line.strip() for line in text.strip().splitlines())
    return pd.read_csv(io.StringIO(lines), dtype=str, keep_default_na=False)


def graphs_of(frame, folder, search=None):
    search = search or settings()
    Intake(search, "secret").keep_frames([frame], folder / "log.parquet")
    return {graph.region: graph for graph in build_graphs(read_log(folder / "log.parquet"), search)}


def edges_of(graph):
    texts, edges = graph.nodes["text"], graph.adjacency().tocoo()
    return {(texts[row], texts[column]): weight for row, column, weight in zip(*edges.coords, edges.data, strict=True)}


def clicks(region, query, url, users, first=0):
    """One session each, for `users` people."""
    rows = {"user": [f"{region}{number}" for number in range(first, first + users)], "query": query, "url": url}
    return pd.DataFrame({**rows, "region": region}, dtype="str")
