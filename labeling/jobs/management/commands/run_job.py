import importlib
import os
import sys
from typing import Any

from labeling.command import PlainCommand
from labeling.jobs.children import when_parent_ends
from labeling.jobs.models import Job
from labeling.jobs.running import execute


class Command(PlainCommand):
    help = "Used by workers: get ready, then run the one claimed job whose id and attempt come on standard input."

    def handle(self, **options: Any) -> None:
        os.nice(10)  # People who are labeling come first.
        importlib.import_module("pandas")
        if not (order := sys.stdin.readline().split()):
            return
        when_parent_ends(lambda: os._exit(1))
        if claimed := Job.objects.filter(pk=order[0], attempts=order[1], state=Job.State.RUNNING).first():
            execute(claimed)
