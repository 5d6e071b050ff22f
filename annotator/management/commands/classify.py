from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.text_options import add_model_options, context_of, whole_number
from labeling.command import PlainCommand
from models_ml.errors import InputError
from models_ml.text.settings import TextSettings


class Command(PlainCommand):
    help = "Train on labeled texts, and add predicted and confidence to every row of another file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("train", type=Path, help="Columns text and label; or a saved model (.npz).")
        parser.add_argument("pool", type=Path, help="A column text. Other columns are kept.")
        add_model_options(parser)
        parser.add_argument(
            "--distil-above", type=whole_number(0, 10**12), help=TextSettings.model_fields["distil_above"].description
        )
        parser.add_argument("--save-model", type=Path, help="Also keep the model, in this .npz file.")

    def handle(self, *, train: Path, pool: Path, output: Path, save_model: Path | None, **options: Any) -> None:
        from models_ml.active.files import read_labeled, train_for, with_verdicts
        from models_ml.files.tables import read_table
        from models_ml.files.writing import write_table
        from models_ml.text.saving import SUFFIX, load_classifier, save_classifier

        if save_model and save_model.suffix != SUFFIX:
            raise InputError(f"{save_model}: a saved model's name must end in {SUFFIX}.")
        context = context_of(options)
        rows = read_table(pool, ["text"])
        if train.suffix == SUFFIX:
            classifier = load_classifier(train, context.cache)
        else:
            classifier = train_for(read_labeled(train), rows["text"], context, self.stderr.write)
        write_table(with_verdicts(rows, classifier), output)
        if save_model:
            save_classifier(classifier, save_model)
        self.stdout.write(f"Labeled {len(rows):,} texts in {output}.")
