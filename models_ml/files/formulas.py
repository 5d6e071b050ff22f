"""Keeping spreadsheets from running text as a formula, in a way that can be undone."""

import re
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

# Apostrophes that are there already get one more, so that taking one off always restores the text.
FORMULA = r"(?:'* *[=+\-@\t\r])"
NUMBER = r"^[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?$"


def guard(cells: pa.Array) -> pa.Array:
    risky = pc.match_substring_regex(cells, f"^{FORMULA}")
    if not pc.any(risky).as_py():
        return cells
    risky = pc.and_not(risky, pc.match_substring_regex(cells, NUMBER))
    return pc.if_else(risky, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)


def unguard(cells: pa.Array) -> pa.Array:
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    return pc.if_else(pc.match_substring_regex(cells, f"^'{FORMULA}"), pc.utf8_slice_codeunits(cells, 1), cells)


def looks_guarded(cells: Iterable[str]) -> bool:
    """False once a cell shows that the file's writer left formula-like text bare: its apostrophes are real."""
    return not any(re.match(r" *[=+\-@]", cell) and not re.match(NUMBER, cell) for cell in cells)
