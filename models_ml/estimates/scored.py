"""A file of classified items, such as `classify` writes, read as scores and labels for one class."""

import pandas as pd

from models_ml.estimates.sheets import Sheet
from models_ml.files.roles import quoted
from models_ml.files.values import label_key


def is_class(sheet: Sheet, column: str, positive: str) -> pd.Series:
    """1, 0, or missing for a blank."""
    cells = sheet.text(column)
    keys = cells.map({cell: label_key(cell).removesuffix(".0") for cell in cells.unique()})
    return (keys == label_key(positive).removesuffix(".0")).astype(float).where(cells != "")


def require_class(sheet: Sheet, columns: list[str], positive: str) -> None:
    """A misspelt class would otherwise pass for a rare one."""
    present = list(filter(sheet.find, columns))
    if present and not any(is_class(sheet, column, positive).any() for column in present):
        classes = pd.concat([sheet.text(column) for column in present]).unique()
        raise sheet.source.error(f'no row has the class "{positive}". The classes are {quoted(filter(None, classes))}.')


def read_scores(sheet: Sheet, column: str | None, positive: str) -> pd.Series:
    """The chance of the class, from `column`, else a column score, else the columns predicted and confidence."""
    if column or sheet.find("score"):
        return _chances(sheet, column or "score")
    predicted = is_class(sheet, "predicted", positive)
    if (blank := predicted.isna()).any():
        raise sheet.source.error('"predicted" is blank.', blank.idxmax())
    if not sheet.find("confidence"):
        return predicted
    # Among many classes the winner may have under a half, and must still fall on its own side of the threshold.
    confidence = _chances(sheet, "confidence").clip(lower=0.501)
    return confidence.where(predicted == 1, 1 - confidence)


def _chances(sheet: Sheet, column: str) -> pd.Series:
    numbers = sheet.numbers(column)
    if (outside := ~numbers.between(0, 1)).any():
        raise sheet.source.error(f'"{column}" must be a number from 0 to 1.', outside.idxmax())
    return numbers
