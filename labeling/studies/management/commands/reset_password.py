from argparse import ArgumentParser
from typing import Any

from labeling.command import DatabaseCommand
from labeling.studies.links import command_url
from labeling.studies.people import account_named, password_reset_link


class Command(DatabaseCommand):
    help = "Print a link with which someone chooses a new password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")

    def handle(self, *, username: str, **options: Any) -> str:
        return command_url(password_reset_link(account_named(username)))
