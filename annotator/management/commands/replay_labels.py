from argparse import ArgumentParser
from pathlib import Path
from typing import Any, get_args

from annotator.text_options import add_model_options, context_of, whole_number
from labeling.command import PlainCommand
from models_ml.active.settings import ActiveSettings, Strategy
from models_ml.errors import InputError
from models_ml.votes.settings import OverlapSettings


class Command(PlainCommand):
    help = "Run the active loop on a file whose labels are known, then predict a test file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("pool", type=Path, help="Columns text and label. A label is seen only once it is bought.")
        parser.add_argument("test", type=Path, help="A column text. Other columns are kept.")
        parser.add_argument("--labels", type=whole_number(2, 10**6), required=True, help="How many to buy.")
        add_model_options(parser)
        parser.add_argument("--strategy", choices=get_args(Strategy), default=ActiveSettings().strategy)
        parser.add_argument("--batch-size", type=whole_number(2, 10**6), help="By default 50, more past 1,000 labels.")
        parser.add_argument("--keywords", default="", help="Words that suggest a rare class, separated by commas.")
        parser.add_argument("--describe", default="", help="A sentence that describes a rare class.")

    def handle(self, *, pool: Path, test: Path, labels: int, output: Path, **options: Any) -> None:
        from models_ml.active.files import read_labeled, replay_file, with_verdicts
        from models_ml.active.replay import usual_batch_size
        from models_ml.files.tables import read_table
        from models_ml.files.writing import write_table

        labeled, rows = read_labeled(pool), read_table(test, ["text"])
        batch_size = options["batch_size"] or usual_batch_size(labels)
        classifier, bought = replay_file(
            labeled, labels, active_settings(options), context_of(options), OverlapSettings().random_share, batch_size
        )
        for note in classifier.learner.notes:
            self.stderr.write(note)
        write_table(with_verdicts(rows, classifier), output)
        counts = ", ".join(f"{count:,} {label}" for label, count in bought.value_counts().items())
        self.stdout.write(f"Bought {len(bought):,} labels ({counts}). Predicted {len(rows):,} texts in {output}.")


def active_settings(options: dict[str, Any]) -> ActiveSettings:
    keywords = tuple(word for word in options["keywords"].split(",") if word.strip())
    descriptions = {"rare": options["describe"]} if options["describe"].strip() else {}
    try:
        return ActiveSettings(strategy=options["strategy"], keywords=keywords, descriptions=descriptions)
    except ValueError as error:
        raise InputError(
            "Give at most 200 keywords, and at most 500 characters in each or in a description."
        ) from error
