from argparse import ArgumentParser
from typing import TYPE_CHECKING

from annotator.management.reports import Options, ReportCommand, add_seasons

if TYPE_CHECKING:
    from models_ml.estimates.report import Report


class Command(ReportCommand):
    help = (
        "Estimate the share of a class, with an interval. ITEMS has a row for every item, with a model's score (or "
        "predicted and confidence), and a label on only a random sample that the model was not trained on."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("items")
        parser.add_argument("--positive", required=True, metavar="CLASS")
        parser.add_argument("--score", metavar="COL", help="the model's probability of the class")
        parser.add_argument("--label", default="label", metavar="COL", help="people's labels; blank outside the sample")
        parser.add_argument("--inclusion", metavar="COL", help="each item's chance of being sampled, if uneven")
        parser.add_argument("--by", metavar="COL", help="also estimate for each value of this column")
        parser.add_argument("--width", type=float, default=0.05, help="the full width wanted of an interval")
        parser.add_argument(
            "--time", default="time", metavar="COL", help="where present, accuracy is checked over time"
        )
        parser.add_argument("--drift-by", choices=["week", "month", "season"], default="month")
        add_seasons(parser)
        super().add_arguments(parser)

    def report(self, options: Options) -> "Report":
        from models_ml.estimates.periods import period_names
        from models_ml.estimates.prevalence_report import report_prevalence
        from models_ml.estimates.scored import read_inclusion, read_scored
        from models_ml.estimates.sheets import Sheet
        from models_ml.files.values import fold_labels

        sheet = Sheet.read(options["items"], [options["label"], options["score"] or "score"])
        items = read_scored(sheet, options["positive"], options["score"], options["label"])
        if options["inclusion"]:
            items["inclusion"] = read_inclusion(sheet.only(items["label"].notna()), options["inclusion"])
        if options["by"]:
            items["group"] = fold_labels(sheet.text(options["by"]))
        if sheet.find(options["time"]):
            items["period"] = period_names(sheet.times(options["time"]), options["drift_by"], options["season_months"])
        return report_prevalence(items, options["positive"], options["width"])
