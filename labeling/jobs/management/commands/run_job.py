import os
from argparse import ArgumentParser
from typing import Any

from labeling.command import PlainCommand
from labeling.jobs.children import when_parent_ends
from labeling.jobs.models import Job
from labeling.jobs.running import execute


class Command(PlainCommand):
    help = "Used by workers: run one claimed job in a process of its own."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("job", type=int)
        parser.add_argument("attempt", type=int)

    def handle(self, *, job: int, attempt: int, **options: Any) -> None:
        when_parent_ends(lambda: os._exit(1))
        if hasattr(os, "nice"):
            os.nice(10)  # People who are labeling come first.
        if claimed := Job.objects.filter(pk=job, attempts=attempt, state=Job.State.RUNNING).first():
            execute(claimed)
