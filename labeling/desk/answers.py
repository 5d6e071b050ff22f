"""Storing answers. Whatever arrives is kept; only what an item needs is counted."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from labeling.corpus.models import Item, Task
from labeling.desk.changes import mark_changed
from labeling.desk.leases import expiry, lock, release
from labeling.desk.models import Annotator, Answer, Channel, Flag, Lease, Visit
from labeling.desk.quotas import settle, take_place
from labeling.studies.questions import MAX_TEXT_ANSWER, clean_values
from models_ml.errors import InputError


@transaction.atomic(savepoint=True)
def submit_answer(annotator: Annotator, lease: Lease, given: Mapping[str, Any], seconds: float | None = None) -> Answer:
    """Answer a lease: their own, or a place that `hold` kept. Sending it again returns the stored answer."""
    lock(annotator)
    if stored := Answer.objects.filter(lease=lease).first():
        return stored
    answer = draft(annotator, lease.item_id, given, seconds)
    answer.lease = lease
    leases = Lease.objects.filter(pk=lease.pk)
    if lease.is_correction:
        supersede(answer)
    elif has_answered(annotator, lease.item_id):
        release(annotator.study, lease)
    elif leases.filter(state=Lease.State.ACTIVE).update(state=Lease.State.ANSWERED, annotator=annotator):
        count(answer, lease.task_id)
        return store(answer)
    else:
        count_if_needed(answer, lease.task_id)
    leases.update(state=Lease.State.ANSWERED, annotator=annotator)
    return store(answer)


@transaction.atomic
def record_answer(
    annotator: Annotator, item: Item, given: Mapping[str, Any], key: str, seconds: float | None = None
) -> Answer:
    """Store an answer that had no lease, once for each `key`. A machine's is kept apart from people's votes."""
    lock(annotator)
    if stored := Answer.objects.filter(study=annotator.study, key=key).first():
        return stored
    answer = draft(annotator, item.pk, given, seconds)
    answer.key = key
    if annotator.channel != Channel.MACHINE and not has_answered(annotator, item.pk):
        task_id = Task.objects.filter(item=item).values_list("pk", flat=True).first()
        if item.gold or task_id:
            count_if_needed(answer, None if item.gold else task_id)
    return store(answer)


def draft(annotator: Annotator, item_id: int, given: Mapping[str, Any], seconds: float | None) -> Answer:
    study = annotator.study
    values = clean_values(study.spec.questions, given)
    choice = str(values[study.spec.label_question.id])
    return Answer(
        study=study, item_id=item_id, annotator=annotator, choice=choice, values=values, seconds=seconds, counted=False
    )


def has_answered(annotator: Annotator, item_id: int) -> bool:
    return Answer.objects.filter(item_id=item_id, annotator=annotator, counted=True).exists()


def count(answer: Answer, task_id: int | None) -> None:
    """Count an answer whose place is taken for it. With no task it is gold, which has no quota."""
    answer.counted = True
    answer.annotator.answered += 1
    Annotator.objects.filter(pk=answer.annotator_id).update(answered=F("answered") + 1)
    if task_id:
        tasks = Task.objects.filter(pk=task_id)
        tasks.update(counted=F("counted") + 1)
        answer.turn = tasks.values_list("counted", flat=True).get() - 1


def count_if_needed(answer: Answer, task_id: int | None) -> None:
    """A late answer counts only if its item still has a free place, or they have leased it again."""
    for again in Lease.objects.filter(annotator=answer.annotator, item_id=answer.item_id, state=Lease.State.ACTIVE):
        release(answer.study, again)
    if task_id is None or take_place(task_id):
        count(answer, task_id)


def supersede(answer: Answer) -> None:
    standing = Answer.objects.filter(item_id=answer.item_id, annotator=answer.annotator, superseded=False)
    if earlier := standing.order_by("counted", "pk").last():
        standing.filter(pk=earlier.pk).update(superseded=True, counted=False)
        answer.counted, answer.turn = earlier.counted, earlier.turn


def store(answer: Answer) -> Answer:
    answer.save()
    if answer.counted:
        settle(answer.study, Task.objects.filter(item_id=answer.item_id).values_list("pk", flat=True))
    mark_changed(answer.study)
    return answer


@transaction.atomic
def undo(annotator: Annotator, visit: Visit | None = None, before: int | None = None) -> Lease | None:
    """Lease their last answered item again, or the one before item `before`. That answer stands until replaced."""
    answered = annotator.leases.filter(state=Lease.State.ANSWERED, visit=visit, is_correction=False).order_by("-pk")
    if before and (shown := answered.filter(item_id=before).first()):
        answered = answered.filter(pk__lt=shown.pk)
    last = answered.first()
    if last is None or (visit and visit.closed_at):
        return None
    return Lease.objects.create(
        annotator=annotator, item_id=last.item_id, visit=visit, is_correction=True, expires_at=expiry(annotator.study)
    )


def flag(annotator: Annotator, lease: Lease, comment: str) -> Flag:
    if len(comment) > MAX_TEXT_ANSWER or "\0" in comment:
        raise InputError(f"A comment is plain text of at most {MAX_TEXT_ANSWER:,} characters.")
    raised, _ = Flag.objects.update_or_create(
        item_id=lease.item_id,
        annotator=annotator,
        defaults={"comment": comment, "created_at": timezone.now(), "resolved_at": None},
    )
    return raised
