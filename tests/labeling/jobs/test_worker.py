"""Jobs on real worker processes."""

import pytest
from django.conf import settings
from django.db import connection

import tests.sample_jobs.tasks  # noqa: F401
from labeling.jobs.models import Job
from labeling.jobs.queue import cancel, enqueue, huey_task
from tests.installation import Installation, is_running, wait_until


@pytest.fixture
def machine(transactional_db):
    address = settings.DATABASES["default"]
    on_server = f"postgres://{address['USER']}:{address['PASSWORD']}@{address['HOST']}:{address['PORT'] or 5432}/"
    with Installation(
        settings.HOME,
        DJANGO_SETTINGS_MODULE="tests.sample_jobs.settings",
        DATABASE_URL=("sqlite:///" if connection.vendor == "sqlite" else on_server) + str(address["NAME"]),
        REDIS_URL=settings.REDIS_URL,
        TALLYLOOP_JOB_STALE_SECONDS="4",
    ) as installation:
        yield installation


def reaches(job, **fields):
    return wait_until(lambda: Job.objects.filter(pk=job.pk, **fields).first())


def process_of(job, attempt=1):
    return int(reaches(job, message__startswith="process", attempts=attempt).message.split()[1])


def test_each_way_of_ending_is_recorded_and_the_worker_goes_on(machine, tmp_path):
    lost = enqueue("sample.light", 1)
    huey_task().huey.flush()
    Job.objects.update(sent_at="2020-01-01T00:00Z")
    machine.start("worker")
    assert reaches(lost, state="done").log == "began\n"
    assert reaches(enqueue("sample.light", 1, refuse=True), state="failed").message == "row 3 is wrong"
    assert "ran out of memory" in reaches(enqueue("sample.killed", 1), state="failed").message

    first, second = (enqueue("sample.wait", 1, path=str(tmp_path / name)) for name in "ab")
    running = wait_until(Job.objects.filter(name="sample.wait", state="running").first)
    waiting = second if running == first else first
    child = process_of(running)
    assert Job.objects.get(pk=waiting.pk).state == "queued"
    cancel(running)
    reaches(running, state="cancelled")
    wait_until(lambda: not is_running(child))
    process_of(waiting)


def test_the_job_of_a_killed_worker_is_finished_by_another(machine, tmp_path):
    doomed = machine.start("worker")
    job = enqueue("sample.wait", 1, path=str(tmp_path / "go"))
    child = process_of(job)
    doomed.kill()
    wait_until(lambda: not is_running(child))
    machine.start("worker")
    process_of(job, attempt=2)
    (tmp_path / "go").touch()
    assert reaches(job, state="done").message == "It came."
