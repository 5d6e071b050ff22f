from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from labeling.command import DatabaseCommand


class Command(DatabaseCommand):
    help = "Show, import or export a study's taxonomy: taxonomy_subcats, taxonomy_clusters and taxonomy_urls."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("--import", dest="source", type=Path, metavar="FOLDER", help="read the three tables")
        parser.add_argument("--replace", action="store_true", help="let the import replace the present taxonomy")
        parser.add_argument("-o", "--out", type=Path, metavar="FOLDER", help="write the three tables")

    def handle(self, **options: Any) -> None:
        from labeling.cohorts.stored_taxonomy import current_taxonomy, exported_tables, import_taxonomy
        from labeling.studies.access import study_named
        from models_ml.cohorts.taxonomy_files import find_parts
        from models_ml.files.writing import write_table

        study = study_named(options["study"])
        if options["source"]:
            subcats, clusters, urls = find_parts(options["source"])
            import_taxonomy(study, None, subcats, clusters, urls, options["replace"])
        if options["out"]:
            for name, table in exported_tables(study).items():
                write_table(table, options["out"] / f"{name}.csv")
        self.stdout.write(current_taxonomy(study).summary())
