"""A whole study as one zip: a manifest, a JSONL file for each table, and the files of its folder."""

import json
from collections.abc import Generator, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from django.db.models import Max, Min, Model, Q, QuerySet

from labeling.crowd.models import Launch, Payment
from labeling.exports.archive_tables import archived_models, latest_migrations, stored_fields
from labeling.exports.snapshot import Snapshot, snapshot_of
from labeling.jobs.models import ACTIVE, Job
from labeling.rows import chunks
from labeling.studies.models import Study, audit
from models_ml.errors import InputError
from models_ml.files.writing import stream_zip

FORMAT = 1
MANIFEST = "tallyloop.json"
STAYING_FOLDERS = {"cache", "uploads"}
STAYING_SUFFIXES = {".lock", ".secret", ".draft", ".part"}


def archive(study: Study, user: Any = None) -> Generator[bytes, None, None]:
    """The archive's bytes. It holds the study's companions too."""
    family = list(Study.objects.filter(Q(pk=study.pk) | Q(parent=study)).order_by("pk"))
    _check_at_rest(study, family)
    audit(study, user, "Archived the study")
    with snapshot_of(study) as snapshot:
        yield from stream_zip(_members(snapshot, family))


def _check_at_rest(study: Study, family: list[Study]) -> None:
    if study.parent_id:
        raise InputError("This study moves with its parent. Archive that one.")
    if Job.objects.filter(study_id__in=[one.pk for one in family], state__in=ACTIVE, quiet=False).exists():
        raise InputError("A job of this study is under way, and may change its files. Archive it afterwards.")
    unsettled = Payment.objects.filter(launch__study__in=family).exclude(state__in=["paid", "void"])
    if Launch.objects.filter(study__in=family).exclude(state=Launch.State.CLOSED).exists() or unsettled.exists():
        raise InputError(
            "Close the study's launches and settle its payments first, or two installations could pay them."
        )


def _members(snapshot: Snapshot, family: list[Study]) -> Iterator[tuple[str, Iterator[bytes]]]:
    for study in family:
        for file in _moving_files(study.folder):
            yield f"files/{study.uid.hex}/{file.relative_to(study.folder).as_posix()}", _blocks(file)
    yield from table_members(snapshot, family)


def table_members(snapshot: Snapshot, family: list[Study]) -> Iterator[tuple[str, Iterator[bytes]]]:
    """The tables, and the manifest. Its migrations tell a later version how to read them."""
    keys = [study.pk for study in family]
    tables = {}
    for model, path in archived_models().items():
        rows = model._base_manager.filter(**{f"{path}__in": keys})
        columns = [field.attname for field in stored_fields(model)]
        if span := _span(snapshot, rows, path):
            tables[model._meta.label] = {"columns": columns, "first": span[0], "last": span[1]}
            yield table_name(model), _lines(snapshot, rows.order_by("pk").values_list(*columns))
    manifest = {"format": FORMAT, "name": str(family[0]), "migrations": latest_migrations(), "tables": tables}
    yield MANIFEST, iter([json.dumps(manifest, indent=1).encode()])


def table_name(model: type[Model]) -> str:
    return f"tables/{model._meta.label}.jsonl"


def _span(snapshot: Snapshot, rows: QuerySet[Model], path: str) -> tuple[int, int] | None:
    by_study = rows.values(path).annotate(lowest=Min("pk"), highest=Max("pk")).order_by()
    spans = list(snapshot.rows(by_study.values_list("lowest", "highest")))
    return (min(low for low, _ in spans), max(high for _, high in spans)) if spans else None


def _lines(snapshot: Snapshot, rows: QuerySet) -> Iterator[bytes]:
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    for part in chunks(snapshot.rows(rows)):
        yield "".join(f"{encode(row)}\n" for row in part).encode()


def _moving_files(folder: Path) -> list[Path]:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file() and path.suffix not in STAYING_SUFFIXES)
    return [path for path in files if path.relative_to(folder).parts[0] not in STAYING_FOLDERS]


def _blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, 1024**2), b"")
