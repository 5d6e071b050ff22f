from argparse import ArgumentParser
from typing import TYPE_CHECKING

from annotator.management.reports import Options, ReportCommand

if TYPE_CHECKING:
    from models_ml.estimates.report import Report


class Command(ReportCommand):
    help = "Average a table of rates up to larger areas, weighted by population."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("table")
        parser.add_argument("--x", required=True, metavar="COL", help="the rates")
        parser.add_argument("--population", required=True, metavar="COL")
        parser.add_argument("--by", required=True, metavar="COL", help="the larger area")
        parser.add_argument("--limits", nargs=2, metavar=("LOW", "HIGH"), help="the rates' 95%% intervals")
        super().add_arguments(parser)

    def report(self, options: Options) -> "Report":
        from models_ml.estimates.aggregates import aggregate_sheet
        from models_ml.estimates.sheets import Sheet

        columns = options["x"], options["population"], options["by"]
        return aggregate_sheet(Sheet.read(options["table"], columns), *columns, options["limits"])
