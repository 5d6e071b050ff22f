from collections.abc import Iterable, Sequence

from labeling.corpus.models import Label
from labeling.rows import insert_rows
from labeling.studies.models import Study


def write_labels(study: Study, columns: Sequence[str], rows: Iterable[Sequence]) -> None:
    """Set some columns of many labels and leave the others. Each row is an item's id, then its values."""
    updates = ", ".join(f'"{name}" = excluded."{name}"' for name in columns)
    insert_rows(
        Label,
        ["study_id", "item_id", *columns],
        ((study.pk, *row) for row in rows),
        f"ON CONFLICT (item_id) DO UPDATE SET {updates}",
    )
