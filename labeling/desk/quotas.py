"""How many answers each task needs. The database holds counted <= taken <= needed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from django.db import transaction
from django.db.models import F, QuerySet

from labeling import sql
from labeling.corpus.models import Task, Withheld
from labeling.desk.models import Answer
from labeling.rows import chunks
from labeling.studies.models import Study
from models_ml.votes.rules import answers_needed

TASKS_AT_ONCE = 500


def settle(study: Study, task_ids: Iterable[int]) -> None:
    """Set `needed` from the valid answers that each item has now, imported ones included."""
    for chunk in chunks(task_ids, TASKS_AT_ONCE):
        with transaction.atomic(savepoint=False):
            settle_locked(study, list(Task.objects.select_for_update(no_key=True).filter(pk__in=chunk).order_by("pk")))


def settle_locked(study: Study, tasks: list[Task]) -> None:
    spec = study.spec
    votes = defaultdict(list)
    answers = (
        Answer.objects.valid().filter(item_id__in=[task.item_id for task in tasks]).exclude(source__published=False)
    )
    for item, choice in answers.order_by("turn", "pk").values_list("item_id", "choice"):
        votes[item].append(spec.votes.get(choice))
    withheld = set()
    if spec.kind == "search":
        withheld = set(Withheld.objects.filter(pk__in=[task.item_id for task in tasks]).values_list("pk", flat=True))
    changes = defaultdict(list)
    for task in tasks:
        have = votes[task.item_id]
        missing = answers_needed(have, task.wanted, spec.positive, spec.consensus, spec.overlap) - len(have)
        # Someone who holds a place keeps it.
        needed = task.taken if task.item_id in withheld else max(task.counted + missing, task.taken)
        if needed != task.needed:
            changes[needed].append(task.pk)
    for needed, ids in changes.items():
        Task.objects.filter(pk__in=ids).update(needed=needed)


def want_votes(study: Study, wanted_by_task: Mapping[int, int]) -> None:
    for chunk in chunks(wanted_by_task, TASKS_AT_ONCE):
        with transaction.atomic(savepoint=False):
            for wanted in {wanted_by_task[task] for task in chunk}:
                Task.objects.filter(pk__in=[task for task in chunk if wanted_by_task[task] == wanted]).update(
                    wanted=wanted
                )
            settle(study, chunk)


def settle_answered(study: Study, answers: QuerySet[Answer]) -> None:
    """Settle the tasks of a queryset of answers, after they were imported, excluded or let back in."""
    tasks = Task.objects.filter(item__in=answers.values("item_id"))
    settle(study, list(tasks.values_list("pk", flat=True)))


def take_place(task_id: int) -> bool:
    return bool(sql.execute("UPDATE corpus_task SET taken = taken + 1 WHERE id = %s AND taken < needed", task_id))


def free_place(study: Study, task_id: int) -> None:
    Task.objects.filter(pk=task_id).update(taken=F("taken") - 1)
    settle(study, [task_id])
