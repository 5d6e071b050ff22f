"""The one function behind every export."""

from collections.abc import Generator, Iterator

from labeling.exports import tables
from labeling.exports.catalogue import check_export
from labeling.exports.label_studio import label_studio_tasks
from labeling.exports.report import report_page
from labeling.exports.scope import Scope
from labeling.exports.snapshot import snapshot_of
from labeling.exports.splits import split_files
from labeling.studies.models import Study
from models_ml.files.writing import stream_table

TABLES = {
    "labels": tables.labels,
    "answers": tables.answers,
    "annotators": tables.annotators,
    "scores": tables.scores,
    "items": tables.items,
}
DOCUMENTS = {"splits": split_files, "label-studio": label_studio_tasks, "report": report_page}


def export(study: Study, name: str, format: str, ids_only: bool = False) -> Generator[bytes, None, None]:
    """The file's bytes, from one snapshot. An InputError comes before the first of them or not at all."""
    kind = check_export(study, name, format, ids_only)
    with snapshot_of(study, fresh_labels=kind.needs_labels) as snapshot:
        yield from _content(Scope(study, snapshot, ids_only), name, format)


def _content(scope: Scope, name: str, format: str) -> Iterator[bytes]:
    if name in DOCUMENTS:
        return DOCUMENTS[name](scope)
    return stream_table(tables.finished(scope, TABLES[name](scope)), format)
