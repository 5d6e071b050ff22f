"""Tallies straight from log files, with no study behind them."""

import secrets
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from models_ml.errors import InputError
from models_ml.estimates.settings import FindingsSettings
from models_ml.estimates.tallies import Tallies, tally
from models_ml.estimates.users import Classifier, Level
from models_ml.files.source import Source
from models_ml.files.tables import read_table
from models_ml.files.values import label_key
from models_ml.logs import engine
from models_ml.logs.intake import Intake
from models_ml.logs.settings import SearchSettings
from models_ml.logs.store import read_log


def read_classifier(path: str | None, settings: SearchSettings, classes: Sequence[str], positive: str) -> Classifier:
    """The file has url (or text), label (a class, or 1 or 0) and perhaps source. Of a URL's rows, the last counts."""
    if path is None:
        return Classifier(settings)
    rows = read_table(path, ["label"], ["url", "text", "source"])
    if "url" not in rows and "text" not in rows:
        raise Source.of(path).error('there is no column "url".')
    rows = rows[rows["label"] != ""]
    meanings = {"1": True, "0": False} | {label_key(name): name == positive for name in classes}
    verdicts = rows["label"].map(label_key).map(meanings)
    if (unknown := verdicts.isna()).any():
        cause = f'the label "{rows["label"][unknown].iloc[0]}" is not {", ".join(classes)}, 1 or 0.'
        raise Source.of(path).error(cause, unknown.idxmax())
    sources = rows["source"].map(label_key) if "source" in rows else "consensus"
    urls = pd.DataFrame({"url": rows["url" if "url" in rows else "text"], "positive": verdicts, "source": sources})
    return Classifier(settings, urls.drop_duplicates("url", keep="last"))


def tally_files(
    paths: Sequence[Path], classifier: Classifier, level: Level, settings: FindingsSettings, floor: int
) -> Tallies:
    intake = Intake(classifier.settings, secrets.token_hex())
    with engine.scratch() as folder:
        for number, path in enumerate(paths):
            intake.keep_file(path, folder / f"{number}.parquet")
            if missing := {"user", "time", level} - intake.roles:
                raise InputError(f'{path}: there is no column "{min(missing)}", which rates by {level} need.')
        intake.drop_repeats()
        return tally(read_log(folder), classifier, level, settings, floor)
