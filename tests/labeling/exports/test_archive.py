import json
import uuid
import zipfile

import pytest
from django.apps import apps

from labeling.corpus.models import Item
from labeling.exports.archive import MANIFEST, archive
from labeling.exports.archive_tables import STAYING, archived_models
from labeling.exports.exporting import export
from labeling.exports.restoring import restore
from labeling.jobs.queue import enqueue
from labeling.studies.models import Study
from models_ml.errors import InputError
from models_ml.files.writing import write_bytes
from tests.fixtures import add_items, vote


@pytest.fixture
def packed(labeled, tmp_path):
    """The archive of `labeled`, which then takes another identity, so that its keys are taken but it is not here."""
    (labeled.folder / "runs").mkdir()
    (labeled.folder / "runs" / "weights").write_text("0.5")
    (labeled.folder / "log.secret").write_text("stays")
    write_bytes(archive(labeled), tmp_path / "study.zip")
    labeled.folder.rename(labeled.folder.with_name((uid := uuid.uuid4()).hex))
    labeled.uid = uid
    labeled.save()
    return tmp_path / "study.zip"


def rewritten(path, change):
    with zipfile.ZipFile(path) as old:
        members = {name: old.read(name) for name in old.namelist()}
    change(members)
    with zipfile.ZipFile(path, "w") as new:
        for name, content in members.items():
            new.writestr(name, content)
    return path


def test_a_restored_study_has_the_same_contents_and_work_goes_on(labeled, packed, owner):
    copy = restore(packed, owner)
    for name in ("labels", "items"):
        assert b"".join(export(copy, name, "csv")) == b"".join(export(labeled, name, "csv"))
    for model, path in archived_models().items():
        if model._meta.label != "studies.AuditEvent":
            assert len({model._base_manager.filter(**{path: one.pk}).count() for one in (labeled, copy)}) == 1
    assert (copy.folder / "runs" / "weights").read_text() == "0.5"
    assert not (copy.folder / "log.secret").exists()
    assert vote(Item.objects.of(copy).get(external_id="9"), "new", "no").counted
    assert add_items(copy, 1)[0].pk
    with pytest.raises(InputError, match="has that study already"):
        restore(packed)


def test_every_table_either_moves_or_is_known_to_stay():
    ours = [model._meta for model in apps.get_models() if model._meta.app_config.name.startswith("labeling.")]
    moving = {model._meta.label for model in archived_models()}
    assert [meta.label for meta in ours if not {meta.label, meta.app_label} & (STAYING | moving)] == []


def from_the_future(members):
    members[MANIFEST] = json.dumps({**json.loads(members[MANIFEST]), "format": 99})


def with_a_later_migration(members):
    members[MANIFEST] = json.dumps({**json.loads(members[MANIFEST]), "migrations": [["corpus", "9999_later"]]})


def without_answers(members):
    del members["tables/desk.Answer.jsonl"]


def with_a_stray_file(members):
    name = next(name for name in members if name.endswith("weights"))
    members[name.replace("runs/weights", "../stray")] = "x"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (from_the_future, "newer Tallyloop"),
        (with_a_later_migration, "newer Tallyloop"),
        (without_answers, "damaged"),
        (with_a_stray_file, "outside the study"),
    ],
)
def test_a_bad_archive_changes_nothing(packed, change, message):
    with pytest.raises(InputError, match=message):
        restore(rewritten(packed, change))
    assert (Study.objects.count(), Item.objects.count()) == (1, 4)


def test_a_study_is_not_archived_while_a_job_may_change_it(study):
    enqueue("imports.import_file", study.pk, upload_id=1)
    with pytest.raises(InputError, match="under way"):
        next(archive(study))
