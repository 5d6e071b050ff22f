from argparse import ArgumentParser
from typing import Any

from labeling.command import DatabaseCommand
from labeling.studies.access import study_named


class Command(DatabaseCommand):
    help = "Write a whole study to one archive, which restore_study opens on another installation."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", help="the study's name in its address")
        parser.add_argument("-o", "--output", metavar="OUT.zip", required=True)

    def handle(self, *args: Any, **options: Any) -> None:
        from labeling.exports.archive import archive
        from models_ml.files.writing import write_bytes

        study = study_named(options["study"])
        write_bytes(archive(study), options["output"])
        self.stdout.write(f"Wrote {options['output']}. It holds everything, with no privacy floor: keep it private.")
        for secret in study.folder.glob("*.secret"):
            self.stdout.write(f"To add to the log on the other side, copy {secret} into the study's folder there.")
