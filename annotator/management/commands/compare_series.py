from argparse import ArgumentParser, BooleanOptionalAction
from typing import TYPE_CHECKING

from annotator.management.reports import Options, ReportCommand, add_filters, add_seasons
from models_ml.estimates.options import from_options

if TYPE_CHECKING:
    from models_ml.estimates.report import Report


class Command(ReportCommand):
    help = "Compare estimates with a reference over time: best lag, correlation, Granger's test and seasons."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("estimates")
        parser.add_argument("reference")
        parser.add_argument("--time", required=True, metavar="A=B", help="each table's column of dates")
        parser.add_argument("--x", required=True, metavar="COL", help="the estimates' column")
        parser.add_argument("--versus", metavar="COL", help="a second column of the estimates, to set beside it")
        parser.add_argument("--y", metavar="COL", help="the reference's column; leave it out for a wide table")
        parser.add_argument("--on", metavar="A=B", help="each table's column of regions")
        parser.add_argument("--cumulative", action=BooleanOptionalAction, help="the reference is a running total")
        parser.add_argument("--smooth-days", type=int, default=7, metavar="N")
        parser.add_argument("--max-lag-days", type=int, default=21, metavar="N")
        parser.add_argument("--granger-lags", type=int, metavar="N", help="periods; by default, up to the longest lag")
        add_seasons(parser)
        parser.add_argument("--scale", choices=["z-score", "0-100"], default="z-score")
        parser.add_argument("--arima", action="store_true", help="also find the ARIMA order of the fit's errors")
        add_filters(parser)
        super().add_arguments(parser)

    def report(self, options: Options) -> "Report":
        from models_ml.estimates.series_check import SeriesCheck, check_series
        from models_ml.estimates.sheets import Sheet, column_pair

        check = from_options(SeriesCheck, options)
        ours, theirs = column_pair(check.time)
        estimates = Sheet.read(options["estimates"], [ours, check.x])
        return check_series(estimates, Sheet.read(options["reference"], [theirs, check.y]), check)
