from argparse import ArgumentParser
from typing import Any

from labeling.command import DatabaseCommand
from labeling.jobs.running import run_here
from labeling.studies.access import study_named


class Command(DatabaseCommand):
    help = "Propose a batch of texts from the keywords and descriptions in the study file's [active] table."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")

    def handle(self, *, study: str, **options: Any) -> str:
        return run_here("learning.cold_start", study_named(study).pk).message
