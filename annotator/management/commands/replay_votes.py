from argparse import ArgumentParser
from typing import Any

from annotator.management.votes import VotesCommand, seed
from models_ml.errors import InputError


class Command(VotesCommand):
    help = "Run adaptive overlap on recorded votes, to see which labels a smaller budget would have bought."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--votes-per-item", type=float, required=True, metavar="X", help="the budget, as a mean")
        parser.add_argument("--items", help="a table of item and text; the texts then count as evidence")
        parser.add_argument(
            "--random-share", type=float, default=0, metavar="S", help="share of items that get 3 votes regardless"
        )
        parser.add_argument("--seed", type=seed, default=0, metavar="N")
        parser.add_argument("-o", "--output", required=True, metavar="OUT")

    def handle(self, **options: Any) -> None:
        from models_ml.files.writing import write_table
        from models_ml.votes.reading import load_texts
        from models_ml.votes.replay import replay
        from models_ml.votes.settings import OverlapSettings

        if not 1 <= options["votes_per_item"] <= 1000:
            raise InputError("--votes-per-item must be from 1 to 1,000: every item gets a first vote.")
        if not 0 <= options["random_share"] <= 1:
            raise InputError("--random-share must be from 0 to 1.")
        votes = self.load_votes(options)
        texts = load_texts(options["items"], votes) if options["items"] else None
        overlap = OverlapSettings(votes_per_item=options["votes_per_item"], random_share=options["random_share"])
        labels = replay(votes, overlap, texts, options["seed"])
        write_table(labels[["label", "votes"]].reset_index(names="item"), options["output"])
        self.stdout.write(
            f"Used {labels['votes'].sum():,} of {len(votes):,} votes ({labels['votes'].mean():.2f} an item). "
            f"The labels are in {options['output']}."
        )
