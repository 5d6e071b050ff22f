from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User

from labeling.command import PlainCommand
from labeling.upgrade import upgrade
from models_ml.errors import InputError


class Command(PlainCommand):
    help = "Add a study from an archive that archive_study wrote."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("archive")
        parser.add_argument("--owner", metavar="USERNAME", help="without one, only administrators see the study")

    def handle(self, *args: Any, **options: Any) -> None:
        from labeling.exports.restoring import restore

        upgrade()
        owner = User.objects.filter(username=options["owner"]).first()
        if options["owner"] and owner is None:
            raise InputError(f"There is no account “{options['owner']}”.")
        study = restore(options["archive"], owner)
        self.stdout.write(f"Restored {study} as “{study.slug}”. Its folder is {study.folder}")
