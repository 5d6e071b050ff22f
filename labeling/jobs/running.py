"""The life of one job: claim it, keep its heartbeat, run it, record how it ended."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from django.conf import settings
from django.db import DatabaseError, IntegrityError, close_old_connections, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from labeling.jobs.models import Job, stale_before
from labeling.jobs.progress import Cancelled, Progress
from labeling.jobs.queue import new_job
from labeling.jobs.registry import KINDS
from labeling.jobs.trouble import DATABASE_AWAY, storage_trouble
from models_ml.errors import InputError

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 5
OUT_OF_MEMORY = "The job ran out of memory, or was stopped from outside. Try less data, or a machine with more memory."

Echo = Callable[[float, str], None]


def claim(job_id: int) -> Job | None:
    """The job, now ours; or None if it is not waiting or its lane is busy."""
    rows = Job.objects.filter(pk=job_id)
    with contextlib.suppress(IntegrityError), transaction.atomic():
        waiting = rows.filter(state=Job.State.QUEUED)
        if waiting.update(state=Job.State.RUNNING, attempts=F("attempts") + 1, heartbeat=timezone.now(), message=""):
            return rows.get()
    return None


def execute(job: Job, echo: Echo | None = None) -> Exception | None:
    """Run a claimed job in this process, and return the error if it failed."""
    started = time.monotonic()
    try:
        result = KINDS[job.name].function(Progress(job, echo), job.study_id, **job.arguments) or {}
    except Cancelled:
        end(job, Job.State.CANCELLED, "Cancelled.")
    except Exception as error:
        record_failure(job, error)
        return error
    else:
        end(job, Job.State.DONE, result.get("message", ""), result=result, progress=1)
        logger.info("%s took %.1f s", job, time.monotonic() - started)
    return None


def record_failure(job: Job, error: Exception) -> None:
    if isinstance(error, InputError):
        end(job, Job.State.FAILED, str(error))
        return
    logger.error("%s failed", job, exc_info=error)
    # DuckDB and torch have errors of their own for it.
    no_memory = isinstance(error, MemoryError) or "OutOfMemory" in type(error).__name__
    trouble = OUT_OF_MEMORY if no_memory else storage_trouble(error)
    if trouble == DATABASE_AWAY:
        close_old_connections()
        give_back(job.this_attempt())
    else:
        end(job, Job.State.FAILED, trouble or f"Unexpected {type(error).__name__}. The worker's log has the details.")


def end(job: Job, state: str, message: str, **more: Any) -> None:
    ended = job.this_attempt().update(state=state, message=message, finished_at=timezone.now(), **more)
    if ended and job.quiet:
        # Of upkeep, only the latest outcome is worth keeping.
        Job.objects.filter(key=job.key, finished_at__isnull=False).exclude(pk=job.pk).delete()


def give_back(interrupted: QuerySet[Job]) -> None:
    """Queue interrupted jobs again, unless that keeps happening."""
    now = timezone.now()
    interrupted.filter(cancel_requested=True).update(state=Job.State.CANCELLED, message="Cancelled.", finished_at=now)
    interrupted.filter(attempts__gte=MAX_ATTEMPTS).update(
        state=Job.State.FAILED,
        message=f"The job was interrupted {MAX_ATTEMPTS} times. Start it again.",
        finished_at=now,
    )
    interrupted.update(state=Job.State.QUEUED, sent_at=None, progress=0, message="Interrupted; waiting to start again.")


def recover_stale() -> None:
    stale = Job.objects.filter(state=Job.State.RUNNING, heartbeat__lt=stale_before())
    if stale.exists():
        give_back(stale)


@contextlib.contextmanager
def heartbeat(job: Job) -> Iterator[None]:
    stop = threading.Event()

    def beat() -> None:
        while not stop.wait(settings.JOB_STALE_SECONDS / 6):
            with contextlib.suppress(DatabaseError):
                job.this_attempt().update(heartbeat=timezone.now())
            connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def run_here(
    name: str, study_id: int | None = None, /, *, user: Any = None, echo: Echo | None = None, **arguments: Any
) -> Job:
    """Run a job in this process, as a command does, and raise its error if it fails."""
    job = new_job(name, study_id, user, arguments)
    job.state, job.attempts = Job.State.RUNNING, 1
    while True:
        job.heartbeat = timezone.now()
        with contextlib.suppress(IntegrityError), transaction.atomic():
            job.save()
            break
        time.sleep(0.5)  # A worker has the lane.
        recover_stale()
    return finish_here(job, echo)


def finish_here(job: Job, echo: Echo | None = None) -> Job:
    try:
        with heartbeat(job):
            error = execute(job, echo)
    except KeyboardInterrupt:
        end(job, Job.State.CANCELLED, "Cancelled.")
        raise
    if error:
        raise error
    job.refresh_from_db()
    return job


def run_queued(study_id: int | None = None, echo: Echo | None = None) -> None:
    """Run the waiting jobs, and those that they queue, in this process. A delayed job runs early, but only once."""
    early: set[str] = set()
    waiting = Job.objects.filter(state=Job.State.QUEUED).order_by("pk")
    if study_id is not None:
        waiting = waiting.filter(study_id=study_id)
    while ready := [job for job in waiting.all() if job.run_after <= timezone.now() or job.key not in early]:
        if ready[0].run_after > timezone.now():
            early.add(ready[0].key)
        if claimed := claim(ready[0].pk):
            finish_here(claimed, echo)
        else:
            time.sleep(0.2)
            recover_stale()
