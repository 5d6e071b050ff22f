import time
from collections.abc import Callable

from django.db.models import F, TextField, Value
from django.db.models.functions import Concat

from labeling.jobs.models import Job

WRITE_EVERY_SECONDS = 0.3


class Cancelled(BaseException):
    """The job was cancelled, or another worker has it now. Not an Exception, so that no job catches it by accident."""


class Progress:
    """What a job reports through: `progress(0.4, "Ranking Ohio")`. Each call may end the job, if it was cancelled."""

    def __init__(self, job: Job, echo: Callable[[float, str], None] | None = None) -> None:
        self.job = job
        self.echo = echo
        self.written_at = 0.0

    def __call__(self, fraction: float, message: str = "") -> None:
        if time.monotonic() - self.written_at < WRITE_EVERY_SECONDS:
            return
        self.written_at = time.monotonic()
        fraction = min(max(float(fraction), 0), 1)
        if not self.job.this_attempt().filter(cancel_requested=False).update(progress=fraction, message=message):
            raise Cancelled
        if self.echo:
            self.echo(fraction, message)

    def log(self, line: str) -> None:
        self.job.this_attempt().update(log=Concat(F("log"), Value(line + "\n"), output_field=TextField()))

    def part(self, start: float, end: float) -> Callable[..., None]:
        """The reporter for one stage: its 0 to 1 is the job's `start` to `end`."""
        return lambda fraction, message="": self(start + fraction * (end - start), message)
