from argparse import ArgumentParser
from typing import TYPE_CHECKING, Any

from annotator.management.reports import Options, ReportCommand, add_filters
from models_ml.estimates.options import from_options

if TYPE_CHECKING:
    from models_ml.estimates.report import Report


class Command(ReportCommand):
    help = "Correlate a table of estimates with a reference table, such as official rates by state."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("estimates")
        parser.add_argument("reference")
        parser.add_argument("--on", action="append", required=True, metavar="A=B", help="columns to match; repeatable")
        parser.add_argument("--x", required=True, metavar="COL", help="the estimates' column")
        parser.add_argument("--y", required=True, metavar="COL", help="the reference's column")
        parser.add_argument("--weight", metavar="COL", help="weigh by this column of either table")
        parser.add_argument("--weight-sqrt", metavar="COL", help="weigh by its square root")
        parser.add_argument("--by", metavar="COL", help="also correlate within each value of this column")
        parser.add_argument("--latest", metavar="COL", help="keep each key's last date in this column of the reference")
        add_filters(parser)
        super().add_arguments(parser)

    def report(self, options: Options) -> "Report":
        from models_ml.estimates.region_check import RegionCheck, check_regions
        from models_ml.estimates.sheets import Sheet, column_pair

        check = from_options(RegionCheck, options)
        ours, theirs = column_pair(check.on[0])
        estimates = Sheet.read(options["estimates"], [ours, check.x])
        return check_regions(estimates, Sheet.read(options["reference"], [theirs, check.y]), check)

    def summary(self, report: "Report") -> dict[str, Any]:
        tables = super().summary(report)
        pearson, spearman, *_ = tables.pop("correlation")
        del tables["pairs"]
        return pearson | {"spearman": spearman["r"], "unmatched": []} | tables
