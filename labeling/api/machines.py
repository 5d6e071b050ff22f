"""What an outside model says of a study's items. It is always marked as a machine's."""

import hashlib
import json
from typing import Any

from django.db import transaction

from labeling.corpus.labels import write_labels
from labeling.corpus.models import Item
from labeling.corpus.withholding import showable_items
from labeling.desk.annotators import outside_annotator
from labeling.desk.answers import record_answer
from labeling.desk.changes import mark_changed
from labeling.desk.models import Channel
from labeling.rows import chunks
from labeling.studies.models import Study, audit
from models_ml.errors import InputError


def items_named(study: Study, ids: list[str]) -> list[Item]:
    found: dict[str, Item] = {}
    for chunk in chunks(ids):
        found |= {item.external_id: item for item in showable_items(study).filter(external_id__in=chunk)}
    if missing := [name for name in ids if name not in found]:
        raise InputError(f"The study has no item “{missing[0][:80]}”. Nothing was stored.")
    return [found[name] for name in ids]


@transaction.atomic
def store_predictions(study: Study, user: Any, model: str, predictions: list[dict[str, Any]]) -> None:
    classes = study.spec.classes
    if unknown := {prediction["value"] for prediction in predictions} - set(classes):
        raise InputError(f"“{min(unknown)[:80]}” is not a class: use {', '.join(classes)}. Nothing was stored.")
    items = items_named(study, [prediction["item"] for prediction in predictions])
    rows = [
        (item.duplicate_of_id or item.pk, prediction["value"], prediction.get("confidence"), prediction.get("score"))
        for item, prediction in zip(items, predictions, strict=True)
    ]
    if rows:
        write_labels(study, ["model", "model_confidence", "score"], rows)
        # Estimates need every score to come from one run, and that is no longer so.
        study.runs.update(labeled_corpus_at=None)
        audit(study, user, "Posted an outside model's predictions", f"{model}: {len(rows):,} items")
        mark_changed(study)


@transaction.atomic
def store_answers(study: Study, model: str, answers: list[dict[str, Any]]) -> None:
    machine = outside_annotator(study, Channel.MACHINE, model)
    for item, answer in zip(items_named(study, [answer["item"] for answer in answers]), answers, strict=True):
        key = hashlib.sha256(json.dumps([model, answer], sort_keys=True).encode()).hexdigest()
        try:
            record_answer(machine, item, answer["values"], key)
        except InputError as error:
            raise InputError(f"Item {item.external_id}: {error} Nothing was stored.") from error
