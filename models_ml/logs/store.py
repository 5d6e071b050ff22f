"""The kept log: Parquet files with one row per click, or per query without a click.

    user      the keyed hash of the user's id
    session   the keyed hash of the log's own session id; see sessions.py for logs without one
    time      seconds since 1970 in UTC
    day       the date in the study's time zone
    query     lower-cased
    url       null for a query without a click on a URL
    clicks    1, or the row's count in a summed log; 0 without a URL
    region    "all" in a log without regions, "unknown" for a blank
    zip, county
    row       the order of the rows: the file's place in the log times ROWS_PER_FILE, plus the row's in the file

Whatever else a log does not have is null.
"""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from models_ml.logs import engine

ROWS_PER_FILE = 2**40
SCHEMA = pa.schema(
    {
        "user": pa.int64(),
        "session": pa.int64(),
        "time": pa.float64(),
        "day": pa.date32(),
        "query": pa.large_string(),
        "url": pa.large_string(),
        "clicks": pa.int64(),
        "region": pa.large_string(),
        "zip": pa.large_string(),
        "county": pa.large_string(),
        "row": pa.int64(),
    },
    metadata={"tallyloop_log_format": "1"},
)


def read_log(*paths: Path) -> engine.Frame:
    """The log in these files or folders."""
    return engine.read_parquet(*paths)


def write_log(chunks: Iterable[pa.Table], path: Path) -> None:
    """Writes one file, which appears only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    try:
        with pyarrow.parquet.ParquetWriter(
            partial, SCHEMA, use_dictionary=["query", "region", "zip", "county"], write_statistics=False
        ) as writer:
            for chunk in chunks:
                writer.write_table(chunk)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def hash_ids(ids: pd.Series, secret: str) -> pa.Array:
    """SipHash-2-4 of each id under a key made from the secret, and null for a blank."""
    # pandas takes the 16 bytes of the key as text, so each must be ASCII.
    key = bytes(byte % 128 for byte in hashlib.sha256(secret.encode()).digest()[:16]).decode()
    codes, distinct = pd.factorize(ids)
    hashes = pd.util.hash_array(distinct.to_numpy(dtype=object), hash_key=key, categorize=False).view(np.int64)
    return pa.array(hashes, mask=np.asarray(distinct == "")).take(codes)
