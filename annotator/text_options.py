"""The options that `classify` and `replay_labels` share."""

import sys
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from annotator.home import home_path
from models_ml.text.settings import ModelName, TextSettings

if TYPE_CHECKING:
    from models_ml.text.model import Context

SETTINGS = ["model", "encoder", "transformer", "vectors", "epochs", "distil_above"]


def whole_number(least: int, most: int) -> Any:
    def parse(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise ArgumentTypeError(f"“{text}” is not a whole number from {least:,} to {most:,}")
        return int(text)

    return parse


def add_model_options(parser: ArgumentParser) -> None:
    fields = TextSettings.model_fields
    parser.add_argument("-o", "--output", type=Path, required=True, help="The file to write.")
    parser.add_argument("--model", choices=get_args(ModelName), help="By default, n-grams beside a sentence encoder.")
    for name in ("encoder", "transformer", "vectors"):
        parser.add_argument(f"--{name}", help=fields[name].description)
    parser.add_argument("--epochs", type=whole_number(1, 100), help=fields["epochs"].description)
    parser.add_argument("--seed", type=whole_number(0, 2**31 - 1), default=0)


def context_of(options: dict[str, Any]) -> "Context":
    from models_ml.text.model import Context

    chosen = TextSettings(**{name: options[name] for name in SETTINGS if options.get(name) is not None})
    return Context(chosen, options["seed"], home_path() / "cache" / "embeddings", _show_progress)


def _show_progress(share: float, caption: str) -> None:
    if sys.stderr.isatty():
        sys.stderr.write(f"{caption}: {share:.0%}\x1b[K\r")
