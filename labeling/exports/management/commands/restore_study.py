from argparse import ArgumentParser
from typing import Any

from labeling.command import DatabaseCommand
from labeling.studies.people import account_named


class Command(DatabaseCommand):
    help = "Add a study from an archive that archive_study wrote."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("archive")
        parser.add_argument("--owner", metavar="USERNAME", help="without one, only administrators see the study")

    def handle(self, *args: Any, **options: Any) -> None:
        from labeling.exports.restoring import restore

        owner = account_named(options["owner"]) if options["owner"] else None
        study = restore(options["archive"], owner)
        self.stdout.write(f"Restored {study} as “{study.slug}”. Its folder is {study.folder}")
