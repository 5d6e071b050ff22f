from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING

from annotator.management.reports import Options, ReportCommand

if TYPE_CHECKING:
    from models_ml.estimates.report import Report


class Command(ReportCommand):
    help = "Check a taxonomy's three tables, count its tiers and, with -o, draw its treemap."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="holds taxonomy_subcats, taxonomy_clusters and taxonomy_urls")
        super().add_arguments(parser)

    def report(self, options: Options) -> "Report":
        from models_ml.cohorts.taxonomy_files import find_parts, read_taxonomy
        from models_ml.cohorts.treemap import taxonomy_report

        return taxonomy_report(read_taxonomy(*find_parts(options["folder"])))
