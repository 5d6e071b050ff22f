from argparse import SUPPRESS, ArgumentParser
from typing import Any

from labeling.command import DatabaseCommand
from labeling.jobs import worker
from labeling.jobs.children import when_parent_ends


class Command(DatabaseCommand):
    help = "Run one more worker, on this machine or another."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--slots", type=int, default=2, help="heavy jobs (imports, training) to run at once")
        parser.add_argument("--embedded", action="store_true", help=SUPPRESS)

    def handle(self, *, slots: int, embedded: bool, **options: Any) -> None:
        if embedded:
            when_parent_ends(worker.stopping.set)
        worker.work(max(slots, 1))
