"""Finding the header among the first rows of a table, below any title."""

from collections import Counter
from collections.abc import Sequence

from models_ml.files.roles import fold_name

SEARCHED_ROWS = 200
Row = Sequence[str]


def filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def extent(row: Row) -> int:
    """The row's width without the blank cells at its end."""
    return max((place for place, cell in enumerate(row, 1) if cell.strip()), default=0)


def known_names(row: Row, words: frozenset[str]) -> int:
    return len(words.intersection(fold_name(cell) for cell in row if len(cell) < 200))


def find_header(rows: Sequence[Row], words: frozenset[str]) -> int | None:
    """The position of the header row, by the names in it or else by its width. None when all rows are empty."""
    used = [place for place, row in enumerate(rows) if filled(row)]
    if not used:
        return None
    usual_width = Counter(extent(rows[place]) for place in reversed(used)).most_common(1)[0][0]
    widest = next(place for place in used if extent(rows[place]) >= usual_width)
    named = max(used[:30], key=lambda place: known_names(rows[place], words))
    names = known_names(rows[named], words)
    # A lone familiar word further down is data, unless only titles stand above it.
    only_titles_above = all(filled(row) < max(2, filled(rows[named])) for row in rows[:named])
    if names >= 2 or (names == 1 and only_titles_above and not _is_title(rows, named, widest)):
        return named
    return widest - 1 if widest and _is_short_header(rows[widest - 1], rows[widest]) else widest


def _is_short_header(above: Row, first_full: Row) -> bool:
    """Whether the row above the first full one is a header that leaves some columns unnamed."""
    has_number = any(cell.strip().replace(".", "", 1).isdigit() for cell in first_full)
    return filled(above) >= 2 and (has_number or filled(above) >= extent(first_full) - 1)


def _is_title(rows: Sequence[Row], place: int, first_full_row: int) -> bool:
    """Whether a narrow row is set off from the table by an empty one, as the title "Search" would be."""
    return place < first_full_row and not filled(rows[place + 1])
