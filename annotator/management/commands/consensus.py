from argparse import ArgumentParser
from typing import TYPE_CHECKING, Any

from annotator.management.votes import VotesCommand
from models_ml.errors import InputError

if TYPE_CHECKING:
    from models_ml.votes.table import Votes


class Command(VotesCommand):
    help = "Turn a file of votes into one label for each item, with its probability of being right."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--method",
            choices=["bayes", "majority", "dawid-skene", "threshold"],
            type=lambda name: name.lower().replace("_", "-"),
            default="bayes",
        )
        parser.add_argument("--items", help="a table of item and text; the texts then count as evidence")
        parser.add_argument("--gold", help="a table of item and label, for items whose class is known")
        parser.add_argument("--positive", default="", metavar="CLASS", help="threshold: the class that needs 3 votes")
        parser.add_argument("--fallback", default="", metavar="CLASS", help="majority: the class when there is none")
        parser.add_argument("-o", "--output", required=True, metavar="OUT")

    def handle(self, **options: Any) -> None:
        from models_ml.files.writing import write_table
        from models_ml.votes.consensus import decide, model_for
        from models_ml.votes.reading import load_gold, load_texts
        from models_ml.votes.settings import ConsensusSettings

        votes = self.load_votes(options)
        positive, fallback = (class_named(votes, options, option) for option in ("positive", "fallback"))
        if options["method"] == "threshold" and (len(votes.classes) != 2 or not positive):
            raise InputError(f"The threshold rule needs --positive and two classes. {list_classes(votes)}")
        gold = load_gold(options["gold"], votes) if options["gold"] else None
        texts = load_texts(options["items"], votes) if options["items"] else None
        settings = ConsensusSettings(method=options["method"], fallback=fallback)
        labels = decide(votes, model_for(texts)(votes, gold), settings, positive, gold)
        write_table(labels.round(4).reset_index(names="item"), options["output"])
        self.stdout.write(f"Labeled {labels['label'].count():,} of {len(labels):,} items, in {options['output']}.")


def class_named(votes: "Votes", options: dict[str, Any], option: str) -> str:
    from models_ml.files.values import label_key

    spellings = {"": "", **{label_key(name): name for name in votes.classes}}
    if label_key(options[option]) not in spellings:
        raise InputError(f'--{option} is "{options[option]}", which is no class. {list_classes(votes)}')
    return spellings[label_key(options[option])]


def list_classes(votes: "Votes") -> str:
    return f"The classes are {', '.join(votes.classes)}; name any others with --classes."
