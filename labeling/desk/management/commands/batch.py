from argparse import ArgumentParser
from typing import Any

from labeling.command import DatabaseCommand
from labeling.desk.batches import change_batch, listed_batches
from labeling.jobs.running import run_here
from labeling.studies.access import study_named
from models_ml.errors import InputError


class Command(DatabaseCommand):
    help = "List a study's batches, accept or resume one (open), pause or decline one, or propose a random one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("action", nargs="?", choices=["open", "pause", "decline", "random"])
        parser.add_argument("number", nargs="?", type=int, help="the batch (default: the newest); for random, its size")

    def handle(self, *, study: str, action: str | None, number: int | None, **options: Any) -> str:
        chosen = study_named(study)
        batches = listed_batches(chosen)
        if action is None:
            return "\n".join(
                f"{batch}: {batch.state}, {batch.left:,} of {batch.size:,} items left" for batch in batches
            )
        if action == "random":
            return run_here("desk.random_batch", chosen.pk, size=max(number or chosen.spec.batch_size, 1)).message
        batch = (batches.filter(number=number) if number else batches).first()
        if batch is None:
            raise InputError(f"{chosen} has no such batch.")
        return change_batch(batch, None, action)
