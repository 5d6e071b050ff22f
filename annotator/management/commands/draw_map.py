from argparse import ArgumentParser
from typing import TYPE_CHECKING

from annotator.management.reports import Options, ReportCommand, add_filters
from models_ml.errors import InputError

if TYPE_CHECKING:
    from models_ml.estimates.report import Report


class Command(ReportCommand):
    help = "Map a table of US states or counties, or of any regions whose shapes you have."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("table")
        parser.add_argument("--region", required=True, metavar="COL")
        parser.add_argument("--value", required=True, metavar="COL")
        parser.add_argument("--shapes", metavar="FILE", help="GeoJSON or TopoJSON")
        add_filters(parser)
        super().add_arguments(parser)

    def report(self, options: Options) -> "Report":
        from models_ml.estimates.maps import draw_map
        from models_ml.estimates.shapes import read_shapes
        from models_ml.estimates.sheets import Sheet, filtered

        if not options["out"]:
            raise InputError("Name a folder for the map with -o.")
        columns = options["region"], options["value"]
        (sheet,) = filtered([Sheet.read(options["table"], columns)], options["where"])
        return draw_map(sheet, *columns, read_shapes(options["shapes"]) if options["shapes"] else None)
