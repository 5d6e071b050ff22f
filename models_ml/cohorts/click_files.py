"""A file of clicks, summed for clustering."""

from pathlib import Path

import pandas as pd

from models_ml.cohorts.addresses import plain_urls
from models_ml.files.source import Source
from models_ml.files.tables import iter_table
from models_ml.files.values import parse_numbers


def read_click_pairs(path: Path | str) -> pd.DataFrame:
    """Rows of query, url and clicks, one for each pair. Rows without a query or a click are skipped."""
    source = Source.of(path)
    sums = [_summed(_clicks(chunk, source)) for chunk in iter_table(source, ["query", "url"], ["clicks"])]
    pairs = _summed(pd.concat(sums))
    if pairs.empty:
        raise source.error("no row has both a query and a click.")
    return pairs


def _clicks(chunk: pd.DataFrame, source: Source) -> pd.DataFrame:
    rows = chunk[(chunk["query"] != "") & (chunk["url"] != "")]
    clicks = parse_numbers(rows["clicks"], source, whole=True) if "clicks" in rows else pd.Series(1, rows.index)
    if (is_wrong := ~clicks.between(0, 2**40)).any():
        raise source.error("its clicks must be a count of 0 or more.", is_wrong.idxmax())
    queries = rows["query"].str.normalize("NFKC").str.lower().str.replace(r"\s+", " ", regex=True)
    table = pd.DataFrame({"query": queries, "url": plain_urls(rows["url"]), "clicks": clicks})
    return table[clicks > 0].astype({"clicks": int})


def _summed(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.groupby(["query", "url"], as_index=False, sort=False)["clicks"].sum()
