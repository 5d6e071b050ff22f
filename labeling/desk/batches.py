"""Opening, pausing and completing batches."""

from typing import Any

from django.db import transaction
from django.db.models import F, Func, IntegerField, OuterRef, QuerySet, Subquery
from django.utils import timezone

from labeling.corpus.batches import discard
from labeling.corpus.models import Batch, Task
from labeling.desk.changes import mark_changed
from labeling.desk.models import Answer
from labeling.desk.quotas import settle, settle_answered
from labeling.jobs.queue import announce
from labeling.studies.models import Study, audit
from models_ml.errors import InputError


def open_batch(batch: Batch, user: Any = None) -> None:
    """Accept a proposed batch, or resume a paused one."""
    study = batch.study
    rows = Batch.objects.filter(pk=batch.pk)
    state = rows.values_list("state", flat=True).first()
    if state == Batch.State.OPEN:
        return
    if state == Batch.State.PROPOSED:
        settle_answered(study, Answer.objects.filter(item__task__batch=batch))
    with transaction.atomic():
        if not rows.filter(state__in=[Batch.State.PROPOSED, Batch.State.PAUSED]).update(state=Batch.State.OPEN):
            raise InputError(f"{batch} is no longer waiting to be opened.")
        drawn_later = Task.objects.filter(item__draw__batch=batch, full_overlap=False).values_list("pk", flat=True)
        upgraded = Task.objects.filter(pk__in=list(drawn_later))
        upgraded.filter(wanted__lt=study.spec.overlap.votes).update(wanted=study.spec.overlap.votes)
        upgraded.update(full_overlap=True)
        settle(study, upgraded.values_list("pk", flat=True))
        audit(study, user, "Resumed a batch" if state == Batch.State.PAUSED else "Opened a batch", str(batch))
        mark_changed(study)
    batch.state = Batch.State.OPEN


@transaction.atomic
def pause_batch(batch: Batch, user: Any = None) -> None:
    """No new leases. People who hold one can still answer it."""
    if not Batch.objects.filter(pk=batch.pk, state=Batch.State.OPEN).update(state=Batch.State.PAUSED):
        raise InputError(f"{batch} is not open.")
    batch.state = Batch.State.PAUSED
    audit(batch.study, user, "Paused a batch", str(batch))


def change_batch(batch: Batch, user: Any, action: str) -> str:
    """Do what the owner asked for, and say what happened."""
    if action == "open":
        open_batch(batch, user)
        return f"{batch} is open for labeling."
    if action == "pause":
        pause_batch(batch, user)
        return f"{batch} is paused."
    if action == "decline":
        discard(batch)
        audit(batch.study, user, "Declined a batch", str(batch))
        return f"{batch} was declined."
    raise InputError("A batch's actions are open, pause and decline.")


def listed_batches(study: Study) -> QuerySet[Any]:
    """Newest first, each with the number of items that are `left` to finish."""
    left = Task.objects.filter(batch=OuterRef("pk"), counted__lt=F("needed")).order_by()
    count = Subquery(left.annotate(count=Func("batch", function="COUNT", output_field=IntegerField())).values("count"))
    return study.batches.exclude(state=Batch.State.BUILDING).annotate(left=count).order_by("-number")


def unfinished(batch: Batch) -> QuerySet[Task]:
    return batch.tasks.filter(counted__lt=F("needed"))


def complete_batches(study: Study) -> None:
    """Announce "batch.complete" for each batch that needs nothing more. Call it once extra votes have been decided."""
    for batch in study.batches.filter(state__in=[Batch.State.OPEN, Batch.State.PAUSED]):
        rows = Batch.objects.filter(pk=batch.pk)
        if unfinished(batch).exists():
            if batch.completed_at:
                rows.update(completed_at=None)
        elif not batch.completed_at:
            with transaction.atomic():
                if rows.filter(completed_at=None).update(completed_at=timezone.now()):
                    announce("batch.complete", study.pk, batch_id=batch.pk)
