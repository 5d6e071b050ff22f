"""Scores for every node of any graph, from labels on a few."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from models_ml.graph.models.examples import split_into_folds
from models_ml.graph.models.field import Graph
from models_ml.graph.models.trials import run_trials
from models_ml.graph.settings import GraphSettings, ModelName

# A larger graph is scored a part at a time, each with the labels and its surroundings, to bound the memory.
PART_SIZE = 100_000


@dataclass(frozen=True)
class Expansion:
    scores: np.ndarray
    validation: dict[str, float]  # by model: the AUC on labels held out in turn; NaN where it is undefined
    chosen: str


def expand(
    texts: np.ndarray, adjacency: sparse.csr_array, nodes: np.ndarray, labels: np.ndarray, model: ModelName, seed: int
) -> Expansion:
    """Each node's probability of being positive, as the mean of ten trials. `nodes` are distinct and keep their labels.

    The validation figures and the model are those of the first part.
    """
    settings = GraphSettings(model=model)
    graph = Graph.from_arrays(texts, adjacency)
    examples = split_into_folds(nodes, labels, settings.trials, seed)
    scores = np.empty(len(texts))
    validation: dict[str, Any] = {}
    for part in np.array_split(np.arange(len(texts)), -(-len(texts) // PART_SIZE)):
        trials = run_trials(graph, part, examples, None, settings, seed)
        scores[part] = trials.scores(part).mean(axis=1)
        validation = validation or {name: float(aucs[0]) for name, aucs in trials.validation.items()}
        settings = settings.model_copy(update={"model": trials.chosen[0]})
    scores[nodes] = labels
    return Expansion(scores, validation, settings.model)
