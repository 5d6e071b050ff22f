"""What the file commands that end in a report share."""

import json
from argparse import ArgumentParser
from typing import TYPE_CHECKING, Any

from labeling.command import PlainCommand

if TYPE_CHECKING:
    from models_ml.estimates.report import Report

Options = dict[str, Any]


class ReportCommand(PlainCommand):
    """A subclass adds its arguments and implements `report`."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("-o", "--out", metavar="FOLDER", help="save every table as CSV and chart as SVG and PNG")
        parser.add_argument("--json", action="store_true", help="print the result as JSON")

    def report(self, options: Options) -> "Report":
        raise NotImplementedError

    def summary(self, report: "Report") -> dict[str, Any]:
        """What --json prints beside the notes and warnings."""
        from models_ml.estimates.report import json_records

        return {exhibit.name: json_records(exhibit.table) for exhibit in report.exhibits}

    def handle(self, **options: Any) -> None:
        from models_ml.estimates.saving import report_text, save_report

        report = self.report(options)
        if options["out"]:
            save_report(report, options["out"])
        if options["json"]:
            self.stdout.write(json.dumps(self.summary(report) | {"notes": report.notes, "warnings": report.warnings}))
        else:
            self.stdout.write(report_text(report))


def add_filters(parser: ArgumentParser) -> None:
    help_text = "keep rows that pass, such as Date=2021-08-31 or 'population>=1000'; may be repeated"
    parser.add_argument("--where", action="append", default=[], metavar="FILTER", help=help_text)


def add_seasons(parser: ArgumentParser) -> None:
    months: Options = {"type": int, "nargs": 2, "choices": range(1, 13), "metavar": ("FIRST", "LAST")}
    parser.add_argument("--season-months", default=(1, 12), help="7 5 is July to May", **months)
