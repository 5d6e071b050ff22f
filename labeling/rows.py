"""Many rows in and out of the database, without a model instance for each."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from django.db import connection, models, transaction

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")

# Writing this many rows holds SQLite's one write lock for some tens of milliseconds, so labeling goes on meanwhile.
CHUNK = 4000


def chunks(things: Iterable[T], size: int = CHUNK) -> Iterator[list[T]]:
    iterator = iter(things)
    while chunk := list(islice(iterator, size)):
        yield chunk


def insert_rows(model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence], conflict: str = "") -> int:
    """Insert in short transactions, and return the number of rows written.

    Values go to the driver as they are: plain Python scalars, JSON as text, and times from `database_time`.
    Columns left out take their `db_default`. `conflict` is an ON CONFLICT clause, such as "ON CONFLICT DO NOTHING".
    """
    names = ", ".join(map(connection.ops.quote_name, columns))
    marks = ", ".join(["%s"] * len(columns))
    sql = f"INSERT INTO {model._meta.db_table} ({names}) VALUES ({marks}) {conflict}"
    written = 0
    for chunk in chunks(rows):
        with transaction.atomic(savepoint=False), connection.cursor() as cursor:
            cursor.executemany(sql, chunk)
            written += cursor.rowcount
    return written


def database_time(moment: Any) -> Any:
    return connection.ops.adapt_datetimefield_value(moment)


def delete_rows(rows: models.QuerySet) -> None:
    """Delete in short transactions. Nothing cascades, so delete what points at these rows first."""
    while ids := list(rows.values_list("pk", flat=True)[:CHUNK]):
        rows.model._base_manager.filter(pk__in=ids)._raw_delete(rows.db)


def read_frame(rows: models.QuerySet, *fields: str, **renamed: str) -> "pd.DataFrame":
    """The fields as columns, with the driver's own values: on SQLite, JSON is text and a time has no zone."""
    import pandas as pd

    compiler = rows.values_list(*fields, *renamed.values()).query.get_compiler(rows.db)
    names = [*fields, *renamed]
    parts = [pd.DataFrame(part, columns=names) for part in compiler.execute_sql(chunk_size=100_000) or []]
    if len(parts) < 2:
        return parts[0] if parts else pd.DataFrame([], columns=names)
    # A part whose column is all NULL has no type of its own.
    return pd.concat(parts, ignore_index=True).infer_objects()
