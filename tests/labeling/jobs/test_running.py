import errno

import pytest

import tests.sample_jobs.tasks  # noqa: F401
from labeling.jobs import running
from labeling.jobs.models import Job
from labeling.jobs.progress import Cancelled, Progress
from labeling.jobs.queue import enqueue
from models_ml.errors import InputError

pytestmark = pytest.mark.django_db


def test_a_waiting_job_is_not_queued_twice():
    assert enqueue("sample.light", 1) == enqueue("sample.light", 1) != enqueue("sample.light", 2)


def test_a_worker_that_lost_its_job_can_no_longer_write_to_it():
    first = running.claim(enqueue("sample.light", 1).pk)
    running.give_back(first.this_attempt())
    running.claim(first.pk)
    with pytest.raises(Cancelled):
        Progress(first)(0.5)
    running.end(first, "done", "")
    assert Job.objects.get().state == "running"


def test_a_job_that_is_always_interrupted_fails_with_that_reason():
    job = enqueue("sample.light", 1)
    while claimed := running.claim(job.pk):
        running.give_back(claimed.this_attempt())
    assert Job.objects.values_list("state", "message").get() == (
        "failed",
        "The job was interrupted 5 times. Start it again.",
    )


def test_a_full_disk_is_named():
    job = running.claim(enqueue("sample.light", 1).pk)
    running.record_failure(job, OSError(errno.ENOSPC, "No space left on device"))
    assert "disk is full" in Job.objects.get().message


def test_a_command_gets_its_jobs_error():
    with pytest.raises(InputError, match="row 3"):
        running.run_here("sample.light", 1, refuse=True)
