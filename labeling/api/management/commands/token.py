from argparse import ArgumentParser
from typing import Any

from labeling.api.tokens import create_token
from labeling.command import DatabaseCommand
from labeling.studies.people import account_named


class Command(DatabaseCommand):
    help = "Print a new API token for an account. Its holder can revoke it on their account page."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--name", default="From the command line")

    def handle(self, *, username: str, name: str, **options: Any) -> str:
        return create_token(account_named(username), name)
