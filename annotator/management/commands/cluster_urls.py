from argparse import ArgumentParser
from typing import Any

from labeling.command import PlainCommand
from models_ml.errors import InputError


class Command(PlainCommand):
    help = "Group URLs by the queries that they share. Writes url, cluster, clicks; no privacy floor applies."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("clicks", help="columns: query, url and, where already summed, clicks")
        parser.add_argument("-o", "--out", required=True)
        parser.add_argument("--sizes", nargs=2, type=int, metavar=("LOW", "HIGH"), help="wanted URLs in a cluster")
        parser.add_argument("--resolution", type=float, help="use this resolution instead of tuning it")
        parser.add_argument("--weighting", choices=["walk", "product"], default="walk")
        parser.add_argument("--seed", type=int, default=0)

    def handle(self, **options: Any) -> None:
        from models_ml.cohorts.click_files import read_click_pairs
        from models_ml.cohorts.clustering import cluster_urls
        from models_ml.cohorts.settings import CohortSettings
        from models_ml.estimates.saving import report_text
        from models_ml.files.writing import write_table

        changes = dict(zip(["smallest_cluster", "largest_cluster"], options["sizes"] or [None, None], strict=True))
        settings = CohortSettings(weighting=options["weighting"]).changed(changes)
        if not 0 <= options["seed"] < 2**31:
            raise InputError("--seed is a whole number from 0 to 2,147,483,647.")
        pairs = read_click_pairs(options["clicks"])
        labels, report = cluster_urls(pairs, settings, options["resolution"], options["seed"])
        table = labels.to_frame().join(pairs.groupby("url")["clicks"].sum()).reset_index(names="url")
        write_table(table.sort_values(["cluster", "clicks"], ascending=[True, False], kind="stable"), options["out"])
        self.stdout.write(report_text(report))
