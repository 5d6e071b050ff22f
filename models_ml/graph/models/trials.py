"""Trains the chosen model for every trial on one graph."""

from dataclasses import dataclass

import numpy as np

from models_ml.graph.models.baseline import baseline_scores
from models_ml.graph.models.blend import calibrate, validation_aucs
from models_ml.graph.models.examples import Examples, Ranking
from models_ml.graph.models.field import Field, Graph, build_field, standardised
from models_ml.graph.settings import GraphSettings

Weights = dict[str, np.ndarray]
# The blend is the steadiest, so a single model must validate better by this much to replace it.
BLEND_MARGIN = 0.005


@dataclass(frozen=True)
class Trials:
    nodes: np.ndarray  # rising
    probabilities: dict[str, np.ndarray]  # by model: (nodes, trials)
    validation: dict[str, np.ndarray]  # by model: each trial's AUC
    chosen: list[str]  # each trial's model
    weights: Weights

    def scores(self, nodes: np.ndarray, model: str | None = None) -> np.ndarray:
        """(nodes, trials) probabilities from one model, or else from each trial's chosen one."""
        rows = np.searchsorted(self.nodes, nodes)
        return np.stack([self.probabilities[model or name][rows, at] for at, name in enumerate(self.chosen)], axis=1)


def run_trials(
    graph: Graph, targets: np.ndarray, examples: Examples, ranking: Ranking | None, settings: GraphSettings, seed: int
) -> Trials:
    """Scores the targets and the examples."""
    nodes = np.union1d(targets, examples.nodes)
    opinions, weights = _opinions(graph, nodes, examples, ranking, settings, seed)
    if len(opinions) > 1:
        opinions = {"blend": opinions["gnn"] + opinions["ngram"], **opinions}
    rows = np.searchsorted(nodes, examples.nodes)
    probabilities = {
        name: calibrate(np.stack([standardised(part) for part in parts], axis=2), examples, rows)
        for name, parts in opinions.items()
    }
    validation = {name: validation_aucs(values, examples, rows) for name, values in probabilities.items()}
    chosen = _best_models(validation) if settings.model == "auto" else [str(settings.model)] * examples.trials
    return Trials(nodes, probabilities, validation, chosen, weights)


def pretrained_scores(
    graph: Graph, targets: np.ndarray, ranking: Ranking, settings: GraphSettings, seed: int
) -> tuple[np.ndarray, Weights]:
    """Scores with no labels at all: each target's predicted height in the ranking. They are not probabilities."""
    from models_ml.graph.models.gnn import Gnn

    model = Gnn(_field(graph, targets, ranking, settings), ranking, seed)
    return model.scores(targets)[:, 0], model.weights()


def _opinions(
    graph: Graph, nodes: np.ndarray, examples: Examples, ranking: Ranking | None, settings: GraphSettings, seed: int
) -> tuple[dict[str, list[np.ndarray]], Weights]:
    """Each model's raw (nodes, trials) scores. torch is imported only for the models that need it."""
    if settings.model == "paper":
        from models_ml.graph.models.paper_training import train_paper_model

        scores, weights = train_paper_model(graph, nodes, examples, ranking, seed)
        return {"paper": [scores]}, weights
    field = _field(graph, nodes, ranking, settings)
    opinions, weights = {}, {}
    if settings.model != "gnn":
        opinions["ngram"] = [scores[field.places(nodes)] for scores in baseline_scores(field, examples, seed)]
    if settings.model != "ngram":
        from models_ml.graph.models.gnn import Gnn

        model = Gnn(field, ranking, seed)
        model.fit(examples)
        opinions["gnn"], weights = [model.scores(nodes)], model.weights()
    return opinions, weights


def _field(graph: Graph, nodes: np.ndarray, ranking: Ranking | None, settings: GraphSettings) -> Field:
    targets = nodes if ranking is None else np.union1d(nodes, ranking.nodes)
    return build_field(graph, targets, round(settings.neighbours * len(targets)))


def _best_models(validation: dict[str, np.ndarray]) -> list[str]:
    names = list(validation)
    merits = [np.nan_to_num(validation[name]) + BLEND_MARGIN * (name == "blend") for name in names]
    return [names[best] for best in np.argmax(merits, axis=0)]
