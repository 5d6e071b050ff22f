import json
from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from annotator.management.votes import VotesCommand
from models_ml.errors import InputError


class Command(VotesCommand):
    help = "Measure how far the workers in a file of votes agree."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--ordinal", action="store_true", help="the classes are a scale, in the order of --classes")
        parser.add_argument("--json", action="store_true", help="print everything, as JSON")
        parser.add_argument("--workers", metavar="OUT", help="write a table of each worker's figures")
        parser.add_argument("--pairs", metavar="OUT", help="write a table of Cohen's kappa for each two workers")

    def handle(self, **options: Any) -> None:
        from models_ml.votes.summary import summarise

        if options["ordinal"] and not options["classes"]:
            raise InputError("--ordinal needs --classes, to give the order of the scale.")
        votes = self.load_votes(options)
        summary = {"workers": len(votes.workers), **summarise(votes.counts, list(votes.classes), options["ordinal"])}
        if options["workers"] or options["pairs"]:
            from models_ml.files.writing import write_table
            from models_ml.votes.workers import pairwise_cohen, worker_statistics

            if options["workers"]:
                table = worker_statistics(votes).drop(columns=["gold_votes", "gold_accuracy"])
                write_table(table.reset_index(names="worker"), options["workers"])
            if options["pairs"]:
                write_table(pairwise_cohen(votes), options["pairs"])
        self.stdout.write(json.dumps(flatten(summary), indent=2) if options["json"] else "\n".join(lines(summary)))


def flatten(summary: dict[str, Any]) -> dict[str, Any]:
    """Each figure as a number under its own name, with the intervals and the reasons beside them."""
    figures = summary["figures"]
    flat = {key: value for key, value in summary.items() if key != "figures"}
    flat |= {figure["name"]: figure["value"] for figure in figures}
    flat["intervals"] = {one["name"]: [one["low"], one["high"]] for one in figures if one["low"] is not None}
    flat["undefined"] = {figure["name"]: figure["reason"] for figure in figures if figure["reason"]}
    if "classes" in flat:
        flat["classes"] = [flatten(one) for one in flat.pop("classes")]
    return flat


def lines(summary: dict[str, Any]) -> Iterator[str]:
    from models_ml.votes.summary import figure_lines, in_words

    yield "items {items:,} ({paired_items:,} with two votes or more), votes {votes:,}, workers {workers:,}\n".format(
        **summary
    )
    yield from figure_lines(summary["figures"])
    yield "\nKrippendorff's alpha of each class against the rest:"
    for one in summary["classes"]:
        yield f"{one['name']:<21} {in_words(one['figures'][-1])}"
