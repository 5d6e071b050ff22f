"""A results file from MTurk or Turkle as one record per assignment."""

from pathlib import Path

import pandas as pd

from models_ml.files.mturk import INPUT_PREFIX
from models_ml.files.roles import ANSWER_PREFIX
from models_ml.files.source import Source
from models_ml.files.tables import read_table
from models_ml.files.values import parse_numbers, parse_times, require_filled


def read_results(path: Source | Path | str) -> pd.DataFrame:
    """Columns assignment, hit, worker, status, time (UTC), seconds, and the dicts inputs and answers."""
    source = Source.of(path)
    required = ["AssignmentId", "HITId", "WorkerId"]
    optional = ["AssignmentStatus", "SubmitTime", "WorkTimeInSeconds", "Turkle.Username"]
    table = require_filled(read_table(source, required, optional), required[:2], source)
    table = table.assign(**{name: "" for name in optional if name not in table})
    return pd.DataFrame(
        {
            "assignment": table["AssignmentId"],
            "hit": table["HITId"],
            "worker": table["Turkle.Username"].where(table["Turkle.Username"] != "", table["WorkerId"]),
            "status": table["AssignmentStatus"].str.capitalize().replace("", "Submitted"),
            "time": parse_times(table["SubmitTime"], source),
            "seconds": parse_numbers(table["WorkTimeInSeconds"], source),
            "inputs": _fields(table, INPUT_PREFIX),
            "answers": _fields(table, ANSWER_PREFIX),
        }
    )


def _fields(table: pd.DataFrame, prefix: str) -> list[dict[str, str]]:
    names = {column: column[len(prefix) :] for column in table if column.lower().startswith(prefix.lower())}
    return [{name: row[column] for column, name in names.items() if row[column]} for row in table.to_dict("records")]
