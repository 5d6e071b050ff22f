"""What the commands that read a file of votes share."""

from argparse import ArgumentParser
from typing import TYPE_CHECKING, Any

from labeling.command import PlainCommand

if TYPE_CHECKING:
    from models_ml.votes.table import Votes


def class_names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def seed(text: str) -> int:
    if (number := int(text)) < 0:
        raise ValueError(text)
    return number


class VotesCommand(PlainCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("votes", help="a table with the columns item, worker and label")
        parser.add_argument(
            "--classes", type=class_names, default=[], metavar="A,B,…", help="all classes, even those with no vote"
        )

    def load_votes(self, options: dict[str, Any]) -> "Votes":
        from models_ml.votes.reading import load_votes

        votes, repeats = load_votes(options["votes"], options["classes"])
        if repeats:
            self.stderr.write(f"Repeated votes of a worker on an item: {repeats:,}. The latest counts.", str)
        return votes
