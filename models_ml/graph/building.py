"""From the kept log to one click graph per region. The engine counts; only one region is in memory at a time."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from models_ml.graph.clickgraph import ClickGraph
from models_ml.graph.sppr import with_scores
from models_ml.logs import engine
from models_ml.logs.engine import F, Frame
from models_ml.logs.sessions import topic_searches, usable_query
from models_ml.logs.settings import SearchSettings


def count_regions(log: Frame, settings: SearchSettings) -> pd.DataFrame:
    """By name: region, key, rows, users, and the rows with no_query or a long_query."""
    counts = log.groupBy("region").agg(
        F.count("*").alias("rows"),
        F.countDistinct("user").alias("users"),
        F.count(F.when(F.col("query").isNull(), 1)).alias("no_query"),
        F.count(F.when(~usable_query(settings), 1)).alias("long_query"),
    )
    return engine.to_pandas(counts.withColumn("key", engine.key(F.col("region")))).sort_values("region")


def build_graphs(log: Frame, settings: SearchSettings, regions: pd.DataFrame | None = None) -> Iterator[ClickGraph]:
    """Each region's graph with its S-PPR scores, by name. `regions` is `count_regions`, if already at hand."""
    regions = count_regions(log, settings) if regions is None else regions
    with engine.scratch() as folder:
        with engine.computed_once(topic_searches(log, settings)) as searches:
            for name, table in _count(log, searches).items():
                engine.write_parquet(table, folder / name, partition_by=["region"])
        for region, key, users in zip(regions["region"], regions["key"], regions["users"], strict=True):
            yield with_scores(_assemble(folder, key, region, users), settings)


def _count(log: Frame, searches: Frame) -> dict[str, Frame]:
    clicked = searches.where(F.col("url").isNotNull())
    followed = searches.where(F.col("previous").isNotNull())
    return {
        "queries": _nodes(log, searches, "query"),
        "urls": _nodes(log, clicked, "url"),
        "clicks": clicked.groupBy("region", "query", "url").agg(F.sum("clicks").cast("float").alias("weight")),
        "follows": followed.groupBy("region", "previous", "query").agg(F.count("*").cast("float").alias("weight")),
    }


def _nodes(log: Frame, searches: Frame, column: str) -> Frame:
    rows = searches.select("region", "user", F.col(column).alias("key")).distinct()
    regional = rows.groupBy("region", "key").agg(F.count("user").alias("users"))
    overall = rows.groupBy("key").agg(F.countDistinct("user").alias("total_users"))
    texts = log.select(F.col(column).alias("text")).distinct().withColumn("key", engine.key(F.col("text")))
    return regional.join(overall.join(texts, "key"), "key")


def _assemble(folder: Path, key: int, region: str, users: int) -> ClickGraph:
    def read(name: str, *columns: str) -> pd.DataFrame:
        part = folder / name / f"region={key}"
        if part.exists():
            return pd.read_parquet(part, columns=list(columns))
        return pd.DataFrame({column: pd.Series(dtype="str" if column == "text" else "int64") for column in columns})

    queries, urls = (
        read(name, "key", "text", "users", "total_users").sort_values("text") for name in ("queries", "urls")
    )
    query_keys, url_keys = pd.Index(queries.pop("key")), pd.Index(urls.pop("key"))
    clicks = _matrix(read("clicks", "query", "url", "weight"), query_keys, url_keys)
    follows = _matrix(read("follows", "previous", "query", "weight"), query_keys, query_keys)
    nodes = pd.concat([queries.assign(is_url=False), urls.assign(is_url=True)], ignore_index=True)
    nodes["clicks"] = np.concatenate([clicks.sum(axis=axis, dtype=np.float64) for axis in (1, 0)]).astype(np.int64)
    return ClickGraph(region, nodes, clicks, follows, int(users))


def _matrix(edges: pd.DataFrame, row_keys: pd.Index, column_keys: pd.Index) -> sparse.csr_array:
    sources, targets, weights = (cells.to_numpy() for _, cells in edges.items())
    places = row_keys.get_indexer(sources).astype(np.int32), column_keys.get_indexer(targets).astype(np.int32)
    return sparse.csr_array((weights, places), shape=(len(row_keys), len(column_keys)), dtype=np.float32)
