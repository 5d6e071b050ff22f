from argparse import ArgumentParser
from typing import TYPE_CHECKING

from annotator.management.reports import Options, ReportCommand, add_filters
from models_ml.estimates.options import from_options

if TYPE_CHECKING:
    from models_ml.estimates.report import Report


class Command(ReportCommand):
    help = "Relate regional rates to demographics: correlations, quartiles, and variation within and between areas."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("estimates")
        parser.add_argument("demographics")
        parser.add_argument("--on", action="append", required=True, metavar="A=B", help="columns to match")
        parser.add_argument("--x", required=True, metavar="COL", help="the estimates' column of rates")
        parser.add_argument("--variables", nargs="+", required=True, metavar="COL", help="the demographic columns")
        parser.add_argument("--population", metavar="COL", help="weigh regions by this column of either table")
        parser.add_argument("--by", metavar="COL", help="also correlate within each value, such as each state")
        parser.add_argument("--within", metavar="COL", help="compare variation within and between these areas")
        add_filters(parser)
        super().add_arguments(parser)

    def report(self, options: Options) -> "Report":
        from models_ml.estimates.demographics import DemographicCheck, check_demographics
        from models_ml.estimates.sheets import Sheet

        check = from_options(DemographicCheck, options)
        estimates = Sheet.read(options["estimates"], [check.x])
        return check_demographics(estimates, Sheet.read(options["demographics"], check.variables), check)
