"""Retrain and propose the next batch: what the two kinds of study share."""

import shutil
from importlib import import_module
from typing import Any, get_args

from django.db import transaction
from django.db.models import Count, Max
from django.utils import timezone

from labeling.corpus.batches import discard
from labeling.corpus.models import Batch, Label
from labeling.jobs.models import Job
from labeling.jobs.progress import Progress
from labeling.jobs.queue import announce, enqueue
from labeling.learning.models import Run
from labeling.studies.models import Study
from models_ml.errors import InputError
from models_ml.text.settings import ModelName

# Each has `train(run, progress)`. They import torch, so only a job's process loads them.
TRAINERS = {"search": "labeling.learning.graphs.train", "text": "labeling.learning.texts.train"}


def start_retraining(study: Study, user: Any, model: str = "") -> Job:
    """`model` tries another text model than the study file's, for this run only."""
    if model and (study.spec.kind != "text" or model not in get_args(ModelName)):
        raise InputError(
            f"“{model}” is not a model for this study. Text studies have: {', '.join(get_args(ModelName))}."
        )
    return enqueue("learning.retrain", study.pk, user=user, model=model)


def retrain(study: Study, progress: Progress, model: str = "") -> Run:
    from labeling.quality.refresh import refresh

    progress(0, "Bringing the labels up to date")
    refresh(study)
    if study.spec.kind == "text":  # A search study without labels gets scores from pre-training.
        require_two_classes(study)
    for unfinished in study.runs.filter(finished_at=None):
        drop(unfinished)
    # The new proposal replaces an earlier one that was never accepted.
    for proposal in study.batches.filter(state=Batch.State.PROPOSED, run_number__isnull=False):
        discard(proposal)
    number = (study.runs.aggregate(last=Max("number"))["last"] or 0) + 1
    run = Run.objects.create(study=study, number=number, model=model, seed=study.spec.seed)
    try:
        import_module(TRAINERS[study.spec.kind]).train(run, progress)
    except BaseException:
        drop(run)
        raise
    with transaction.atomic():
        run.finished_at = timezone.now()
        run.save()
        announce("run.finished", study.pk, run_id=run.pk)
    return run


def require_two_classes(study: Study) -> None:
    labels = Label.objects.of(study).filter(source__in=["adjudicator", "rule", "consensus"])
    found = list(labels.values_list("value").annotate(Count("pk")))
    if not found:
        raise InputError("No item has a label yet. Label a batch first, then retrain.")
    if len(found) == 1:
        name, count = found[0]
        raise InputError(
            f"All {count:,} labels so far are “{name}”. A model needs two classes: label more, then retrain."
        )


def drop(run: Run) -> None:
    unopened = [Batch.State.BUILDING, Batch.State.PROPOSED]
    for batch in run.study.batches.filter(run_number=run.number, state__in=unopened):
        discard(batch)
    shutil.rmtree(run.folder)
    run.delete()
