from argparse import ArgumentParser
from typing import TYPE_CHECKING

from annotator.management.reports import Options, ReportCommand, add_seasons

if TYPE_CHECKING:
    from models_ml.estimates.report import Report


class Command(ReportCommand):
    help = "Count classified posts by week, month, season, US state, HHS region and group."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("posts", help="columns predicted (or score) and, where known, time and place (or state)")
        parser.add_argument("--positive", required=True, metavar="CLASS")
        parser.add_argument(
            "--score", action="append", metavar="COL", help="a model's probability; repeat for an ensemble"
        )
        parser.add_argument("--f1", action="append", type=float, help="each model's F1, which weighs its counts")
        parser.add_argument("--threshold", type=float, default=0.5)
        parser.add_argument("--time", metavar="COL")
        parser.add_argument("--place", metavar="COL")
        parser.add_argument("--group", metavar="COL", help="a column such as gender")
        parser.add_argument("--ratio", nargs=2, default=(), metavar=("ABOVE", "BELOW"), help="two of its groups")
        parser.add_argument("--background", metavar="FILE", help="state and count, or a random sample of posts")
        parser.add_argument("--zone", default="UTC", help="the time zone of calendar days")
        add_seasons(parser)
        super().add_arguments(parser)

    def report(self, options: Options) -> "Report":
        import pandas as pd

        from models_ml.estimates.post_counts import Counting, count_posts, ensemble, read_background
        from models_ml.estimates.scored import read_context, read_scores
        from models_ml.estimates.sheets import Sheet

        sheet = Sheet.read(options["posts"], ["predicted", *(options["score"] or ())])
        scores = pd.concat(
            [read_scores(sheet, name, options["positive"]) for name in options["score"] or [None]], axis=1
        )
        posts = read_context(sheet, options["time"], options["place"], options["group"], options["zone"])
        posts["positive"] = ensemble(scores, options["f1"] or [1], options["threshold"])
        background = read_background(Sheet.read(options["background"], ["count"])) if options["background"] else None
        return count_posts(posts, Counting(options["season_months"], background, options["ratio"]))
