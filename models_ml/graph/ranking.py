"""From log files to every region's ranked URLs, with no study behind them."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from models_ml.errors import InputError
from models_ml.graph.building import build_graphs, count_regions
from models_ml.graph.clickgraph import ClickGraph, best_first
from models_ml.logs import engine
from models_ml.logs.dropped import describe_dropped
from models_ml.logs.intake import Intake
from models_ml.logs.settings import SearchSettings
from models_ml.logs.store import read_log


def rank_files(
    paths: Sequence[Path], settings: SearchSettings, tell: Callable[[str], None], date_order: str = ""
) -> Iterator[pd.DataFrame]:
    """region, url, score, rank and users, a region at a time. `tell` hears of what was left out."""
    if not settings.seeds.require:
        raise InputError("The study has no seed rule. Add [[search.seeds.require]] with the terms of a seed query.")
    intake = Intake(settings, secrets.token_hex())
    with engine.scratch() as folder:
        for number, path in enumerate(paths):
            intake.keep_file(path, folder / f"{number}.parquet", {"zip": "", "county": ""}, order=date_order)
        intake.drop_repeats()
        log = read_log(folder)
        regions = count_regions(log, settings)
        tell(f"Read {intake.rows + intake.repeats:,} rows.")
        for role, column in intake.unused_columns(["user", "time", "session", "region", "clicks"]).items():
            tell(f'The column "{column}" was not used. If it should be, put {role} = "{column}" in [search.columns].')
        for line in describe_dropped(regions, intake.repeats, intake.not_urls, intake.roles, settings):
            tell(line)
        ranked = False
        for graph in build_graphs(log, settings, regions):
            if not graph.has_seeds:
                tell(f"No query matches the seed rule in the region “{graph.region}”, so it is not ranked.")
            elif len(graph.urls):
                ranked = True
                yield _ranking(graph)
    if not ranked:
        names = ", ".join(map(str, paths))
        raise InputError(f"{names}: no region has both a seed query and a click on a URL. Check the study's [search].")


def _ranking(graph: ClickGraph) -> pd.DataFrame:
    urls = best_first(graph.urls).rename(columns={"text": "url"}).assign(region=graph.region)
    urls["users"] = urls["users"].astype("Int64").where(urls["users"] > 0)
    return urls[["region", "url", "score", "rank", "users"]]
