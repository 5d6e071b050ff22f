"""The engine under every computation on a whole log: DuckDB, or Spark where TALLYLOOP_ENGINE=spark.

Write against `F`, `Window` and `Frame`, which are PySpark's API, and let frames in and out through this module.
A process has one engine, which threads must not share: use it in jobs and commands, never in a page.
"""

import atexit
import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa
from sqlframe.base import functions as F
from sqlframe.base.column import Column
from sqlframe.base.dataframe import BaseDataFrame as Frame
from sqlframe.base.window import Window

from models_ml.errors import InputError

__all__ = ["Column", "F", "Frame", "Window"]

_view_numbers = itertools.count()


@cache
def on_spark() -> bool:
    name = os.environ.get("TALLYLOOP_ENGINE", "duckdb").lower()
    if name not in ("duckdb", "spark"):
        raise InputError(f"TALLYLOOP_ENGINE is {name!r}. Set it to duckdb or spark.")
    return name == "spark"


@cache
def session() -> Any:
    if on_spark():
        from sqlframe.spark import SparkSession

        return SparkSession(conn=_connection())
    from sqlframe.duckdb import DuckDBSession

    return DuckDBSession(conn=_connection())


@contextmanager
def scratch() -> Iterator[Path]:
    """A private folder for files that the engine reads and writes. On a cluster, TMPDIR must be a shared mount."""
    with tempfile.TemporaryDirectory(prefix="tallyloop-") as folder:
        yield Path(folder)


def read_parquet(*paths: Path) -> Frame:
    """Parquet files, or all those directly inside folders, as one frame."""
    found = (sorted(path.glob("*.parquet")) if path.is_dir() else [path] for path in paths)
    files = [str(file.resolve()) for file in itertools.chain.from_iterable(found)]
    return _frame(_connection().read.parquet(*files) if on_spark() else _connection().read_parquet(files))


def write_parquet(frame: Frame, folder: Path, partition_by: Sequence[str] = ()) -> None:
    """Writes a new folder of Parquet files, with a subfolder `column=value` for each partition."""
    target = str(folder.resolve())
    if on_spark():
        _native(frame).write.parquet(target, partitionBy=list(partition_by))
    elif partition_by:
        _native(frame).write_parquet(target, partition_by=list(partition_by))
    else:
        _native(frame).write_parquet(target, per_thread_output=True)


def from_pandas(table: pd.DataFrame) -> Frame:
    """A small table to join with. Its cells travel as data, never as SQL."""
    arrow = pa.Table.from_pandas(table, preserve_index=False)
    return _frame(_connection().createDataFrame(arrow) if on_spark() else _connection().from_arrow(arrow))


def to_pandas(frame: Frame) -> pd.DataFrame:
    """Runs the frame and returns its rows, in no particular order. Dates come back as datetime64."""
    arrow = _native(frame).toArrow() if on_spark() else _native(frame).to_arrow_table()
    return arrow.to_pandas(date_as_object=False)


def key(text: Column) -> Column:
    """A 64-bit stand-in for a text, far cheaper to sort and group by. It differs by engine, so never store it."""
    # DuckDB hashes eight bytes at a time, and changes in the last byte of two blocks often cancel, as in "miners
    # winning nhot" and "miners ninning shot". A copy shifted by half a block does not share the weak places.
    shifted = F.call_function("concat", F.lit("1234"), text)
    hashed = F.call_function("xxhash64", text) if on_spark() else F.call_function("hash", text, shifted)
    return F.when(text.isNotNull(), hashed)


@contextmanager
def computed_once(frame: Frame) -> Iterator[Frame]:
    """The frame's rows, kept for several uses, in memory as far as they fit and on disk beyond."""
    if on_spark():
        kept = _native(frame).persist()
        try:
            yield _frame(kept)
        finally:
            kept.unpersist()
        return
    name = f"kept_{next(_view_numbers)}"
    _connection().execute(f"CREATE TEMP TABLE {name} AS {_sql(frame)}")
    try:
        yield _select(name, frame.columns)
    finally:
        _connection().execute(f"DROP TABLE {name}")


@cache
def _connection() -> Any:
    return _connect_spark() if on_spark() else _connect_duckdb()


def _connect_spark() -> Any:
    try:
        from pyspark.sql import SparkSession
    except ImportError as error:
        raise InputError(
            "TALLYLOOP_ENGINE is spark, but PySpark is missing. Install Tallyloop's pyspark extra."
        ) from error
    spark = SparkSession.builder.appName("tallyloop").config("spark.sql.session.timeZone", "UTC").getOrCreate()
    atexit.register(spark.stop)  # Otherwise a cluster takes the exit for a failure, and starts new executors.
    return spark


def _connect_duckdb() -> duckdb.DuckDBPyConnection:
    spill = tempfile.mkdtemp(prefix="tallyloop-")
    atexit.register(shutil.rmtree, spill, ignore_errors=True)
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "memory_limit": os.environ.get("TALLYLOOP_ENGINE_MEMORY", "2GB"),
            "preserve_insertion_order": False,
            "temp_directory": spill,
        }
    )
    connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    return connection


def _frame(native: Any) -> Frame:
    # SQLFrame's own readers paste paths into SQL, where an apostrophe in a folder's name breaks them.
    name = f"view_{next(_view_numbers)}"
    if on_spark():
        native.createOrReplaceTempView(name)
    else:
        native.create_view(name)
    return _select(name, native.columns)


def _select(view: str, columns: Sequence[str]) -> Frame:
    return session().sql(f"SELECT {', '.join(f'`{column}`' for column in columns)} FROM {view}", qualify=False)


def _native(frame: Frame) -> Any:
    return _connection().sql(_sql(frame))


def _sql(frame: Frame) -> str:
    return frame.sql(dialect="spark" if on_spark() else "duckdb", optimize=False, pretty=False)
