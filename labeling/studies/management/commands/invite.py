from argparse import ArgumentParser
from typing import Any

from labeling.command import DatabaseCommand
from labeling.studies.access import study_named
from labeling.studies.links import command_url
from labeling.studies.models import Role
from labeling.studies.people import invite


class Command(DatabaseCommand):
    help = "Print a one-time link that makes someone a member of a study."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("--role", choices=Role.values, default=Role.ANNOTATOR.value)

    def handle(self, *, study: str, role: str, **options: Any) -> str:
        return command_url(invite(study_named(study), None, role))
