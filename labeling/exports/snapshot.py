"""Reading a study as it stood at one moment, while people go on answering."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import QuerySet
from filelock import FileLock

from labeling.studies.models import Study

CHUNK_ROWS = 20_000


class Snapshot:
    def __init__(self, database: BaseDatabaseWrapper) -> None:
        self.database = database

    def parts(self, rows: QuerySet) -> Iterator[list[tuple]]:
        """The rows of a `values_list`, a part at a time, with the driver's own values."""
        compiler = rows.query.get_compiler(connection=self.database)
        return compiler.execute_sql(chunked_fetch=True, chunk_size=CHUNK_ROWS) or iter(())

    def rows(self, rows: QuerySet) -> Iterator[tuple]:
        """The rows of a `values_list`, with Python's values, which are the same on every database."""
        compiler = rows.query.get_compiler(connection=self.database)
        return compiler.results_iter(tuple_expected=True, chunked_fetch=True, chunk_size=2000)

    def frames(self, rows: QuerySet, **columns: Any) -> Iterator[pd.DataFrame]:
        """Chunks with these columns (name=field) of plain values; one empty chunk if there are no rows."""
        parts = self.parts(rows.values_list(*columns.values()))
        for part in chain([next(parts, [])], parts):
            cells = np.array(part, dtype=object).reshape(len(part), len(columns))
            yield pd.DataFrame(cells, columns=list(columns), dtype=object)


@contextmanager
def snapshot_of(study: Study, fresh_labels: bool = False) -> Iterator[Snapshot]:
    """A read-only transaction on a connection of its own, so that it holds up no writer, in this thread or another."""
    if fresh_labels:
        from labeling.quality.refresh import refresh

        refresh(study)
    if connection.in_atomic_block:
        # Another connection would not see what the caller's transaction has written.
        yield Snapshot(connections[DEFAULT_DB_ALIAS])
        return
    database = connections.create_connection(DEFAULT_DB_ALIAS)
    # A response that is streamed may be finished by another thread than the one that began it.
    database.inc_thread_sharing()
    try:
        # A refresh writes labels in several transactions, so the moment must not fall inside one.
        with FileLock(study.folder / "refresh.lock") if fresh_labels else nullcontext(), database.cursor() as cursor:
            cursor.execute("BEGIN" if database.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ")
            cursor.execute(f"SELECT count(*) FROM {Study._meta.db_table}")
        yield Snapshot(database)
    finally:
        database.close()
