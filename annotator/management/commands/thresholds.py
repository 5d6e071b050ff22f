from argparse import ArgumentParser, BooleanOptionalAction
from typing import TYPE_CHECKING

from annotator.management.reports import Options, ReportCommand, add_filters, add_seasons

if TYPE_CHECKING:
    from models_ml.estimates.report import Report


class Command(ReportCommand):
    help = "Plot a classifier's threshold, and its F1, against the correlation of its counts with a reference."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("posts", help="with a score (or predicted and confidence), and label on held-out posts")
        parser.add_argument("reference")
        parser.add_argument("--positive", required=True, metavar="CLASS")
        parser.add_argument("--time", required=True, metavar="A=B", help="each table's column of dates")
        parser.add_argument("--y", required=True, metavar="COL", help="the reference's values")
        parser.add_argument("--score", metavar="COL", help="the model's probability of the class")
        parser.add_argument("--cumulative", action=BooleanOptionalAction, help="the reference is a running total")
        add_seasons(parser)
        add_filters(parser)
        super().add_arguments(parser)

    def report(self, options: Options) -> "Report":
        from models_ml.estimates.scored import read_scored
        from models_ml.estimates.series_reading import single_series
        from models_ml.estimates.sheets import Sheet, column_pair
        from models_ml.estimates.thresholds import sweep_thresholds

        ours, theirs = column_pair(options["time"])
        sheet = Sheet.read(options["posts"], [ours])
        posts = read_scored(sheet, options["positive"], options["score"], sheet.find("label"))
        official = Sheet.read(options["reference"], [theirs, options["y"]])
        reference = single_series(official, theirs, options["y"], options["cumulative"], options["where"])
        return sweep_thresholds(posts.assign(time=sheet.times(ours)), reference, options["season_months"])
