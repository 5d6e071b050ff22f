"""Plain SQL for the few statements that run on every answer.

The ORM spends several times longer building such a statement than the database spends running it.
Everything else uses the ORM.
"""

from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, models

Row = TypeVar("Row", bound=models.Model)


def rows(sql: str, *parameters: Any) -> list[Any]:
    """The rows of a SELECT, or of a write with RETURNING."""
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall()


def one_row(sql: str, *parameters: Any) -> Any:
    return next(iter(rows(sql, *parameters)), None)


def execute(sql: str, *parameters: Any) -> int:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.rowcount


def first(model: type[Row], where: str, *parameters: Any) -> Row | None:
    select, conversions = reading_plan(model)
    row = one_row(f"{select} WHERE {where} LIMIT 1", *parameters)
    if row is None:
        return None
    values = list(row)
    for place, convert, column in conversions:
        values[place] = convert(values[place], column, connection)
    return model.from_db(DEFAULT_DB_ALIAS, [field.attname for field in model._meta.concrete_fields], values)


@cache
def reading_plan(model: type[models.Model]) -> tuple[str, list[tuple[int, Any, Any]]]:
    """The model's SELECT, and the converters that turn the driver's values into its fields' values."""
    table = model._meta.db_table
    columns = [field.get_col(table) for field in model._meta.concrete_fields]
    conversions = [
        (place, convert, column)
        for place, column in enumerate(columns)
        for convert in connection.ops.get_db_converters(column) + column.get_db_converters(connection)
    ]
    names = ", ".join(f'"{column.target.column}"' for column in columns)
    return f"SELECT {names} FROM {table}", conversions


def insert(row: models.Model) -> None:
    fields = [field for field in row._meta.concrete_fields if not field.primary_key]
    names = ", ".join(f'"{field.column}"' for field in fields)
    with connection.cursor() as cursor:
        values = [field.get_db_prep_save(getattr(row, field.attname), cursor.db) for field in fields]
        marks = ", ".join(["%s"] * len(values))
        cursor.execute(f"INSERT INTO {row._meta.db_table} ({names}) VALUES ({marks}) RETURNING id", values)
        [(row.pk,)] = cursor.fetchall()
    row._state.adding, row._state.db = False, connection.alias
