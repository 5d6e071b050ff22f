import math
from argparse import ArgumentParser
from pathlib import Path
from typing import Any, get_args

from labeling.command import PlainCommand
from models_ml.errors import InputError
from models_ml.graph.settings import ModelName


class Command(PlainCommand):
    help = "Score every node of a graph from labels on a few. Writes id and score."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("nodes", type=Path, help="a table with id and text")
        parser.add_argument("edges", type=Path, help="a table with src, dst and optionally weight; undirected")
        parser.add_argument("labels", type=Path, help="a table with id and label (1 or 0)")
        parser.add_argument(
            "--model",
            type=str.lower,
            choices=get_args(ModelName),
            default="auto",
            help="by default, whichever of gnn, ngram and blend validates best; paper takes hours a trial",
        )
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument("-o", "--output", type=Path, required=True)

    def handle(self, *args: Any, **options: Any) -> None:
        import pandas as pd

        from models_ml.files.writing import write_table
        from models_ml.graph.models.expansion import expand
        from models_ml.graph.models.graph_files import read_edges, read_labels, read_nodes

        if not 0 <= options["seed"] < 2**32:
            raise InputError(f"The seed must be from 0 to {2**32 - 1}.")
        listed = read_nodes(options["nodes"])
        texts = listed.sort_index()
        adjacency = read_edges(options["edges"], texts.index)
        nodes, labels = read_labels(options["labels"], texts.index)
        result = expand(texts.to_numpy(), adjacency, nodes, labels, options["model"], options["seed"])
        scores = pd.Series(result.scores, texts.index, name="score").round(8)
        write_table(scores.reindex(listed.index).reset_index(), options["output"])

        self.stdout.write(f"Scored {len(texts):,} nodes from {len(nodes):,} labels with the {result.chosen} model.")
        figures = [f"{name} {auc:.3f}" for name, auc in result.validation.items() if not math.isnan(auc)]
        self.stdout.write(f"Validation AUC: {', '.join(figures) or 'undefined, since a class has only one label'}.")
