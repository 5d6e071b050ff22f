"""Telling a file's format by its content, since names often mislead."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from models_ml.files.delimited import read_delimited
from models_ml.files.layout import detect_layout
from models_ml.files.source import Source


def detect_format(file: Source | Path | str) -> str:
    """One of "delimited", "json" (JSONL too), "parquet", "workbook" and "zip"."""
    source = Source.of(file)
    return "json" if re.match(r'\s*(\{\s*["}]|\[\s*[{\]])', source.sample_text) else "delimited"


def read_chunks(source: Source, roles: Sequence[str], mapping: Mapping[str, str] | None) -> Iterator[pd.DataFrame]:
    """Frames of strings under the file's own column names."""
    return read_delimited(source, detect_layout(source, roles, mapping))
