"""One region's training, held-out scores and discoveries. It needs nothing from any other region."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from models_ml.graph.clickgraph import ClickGraph, best_first
from models_ml.graph.models.characters import plain_text
from models_ml.graph.models.discovery import auc, discovered, thresholds
from models_ml.graph.models.examples import Examples, split_for_testing
from models_ml.graph.models.ranking import as_graph, ranking_depth, sample, sample_ranking
from models_ml.graph.models.trials import Trials, Weights, pretrained_scores, run_trials
from models_ml.graph.settings import GraphSettings

# A rule can label thousands of near-identical URLs, which would drown the labels that people gave.
MAX_RULE_LABELS = 300


@dataclass(frozen=True)
class RegionResult:
    """`urls` has url, clicks, score, is_trained and discovered. A labeled URL's score is a held-out one."""

    summary: dict[str, Any]
    urls: pd.DataFrame
    weights: Weights = field(default_factory=dict)


def train_region(graph: ClickGraph, known: pd.DataFrame, settings: GraphSettings, seed: int) -> RegionResult:
    """`known` is indexed by the URLs that may be scored, with columns is_labeled, positive and by_rule."""
    random = np.random.default_rng(seed)
    urls = best_first(graph.urls[graph.urls["text"].isin(known.index)]).join(known, on="text")
    depth = ranking_depth(graph, settings.min_top)
    targets = urls[(urls["rank"] < min(depth, settings.max_top)) & ~urls["is_labeled"]]
    labeled = _thin_rule_labels(urls[urls["is_labeled"]], random)
    summary = _describe(graph, labeled)
    has_enough = min(summary["positives"], summary["negatives"]) >= settings.min_labels
    if urls.empty or not (has_enough or graph.has_seeds):
        return RegionResult({**summary, "model": None}, _scored(urls.iloc[:0], np.empty(0), is_trained=False))

    pretrains = graph.has_seeds and (summary["nodes"] < settings.pretrain_below or not has_enough)
    ranking = sample_ranking(graph, depth, random) if pretrains else None
    if ranking is not None and not has_enough:
        shown = pd.concat([labeled, targets])
        scores, weights = pretrained_scores(as_graph(graph), shown.index.to_numpy(), ranking, settings, seed)
        figures = _aucs(labeled, scores[: len(labeled), None], np.ones((len(labeled), 1), bool))
        scored = _scored(shown, scores.clip(0, 1), is_trained=False)
        return RegionResult({**summary, **figures, "model": "pre-trained"}, scored, weights)

    examples = _split(labeled, settings.trials, seed)
    presumed = sample(_unlikely_urls(graph, urls.index[urls["is_labeled"]]), len(labeled), random)
    taught = examples.with_presumed_negatives(presumed)
    trials = run_trials(as_graph(graph), targets.index.to_numpy(), taught, ranking, settings, seed)
    figures, scored = _judge(trials, examples, labeled, targets, settings)
    return RegionResult({**summary, **figures, "pretrained": pretrains}, scored, trials.weights)


def _thin_rule_labels(labeled: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    shuffled = labeled.sample(frac=1, random_state=random)
    is_spare = shuffled["by_rule"] & (shuffled.groupby(["by_rule", "positive"]).cumcount() >= MAX_RULE_LABELS)
    return shuffled[~is_spare].sort_index()


def _describe(graph: ClickGraph, labeled: pd.DataFrame) -> dict[str, Any]:
    return {
        "region": graph.region,
        "nodes": len(graph.nodes),
        "positives": int(labeled["positive"].sum()),
        "negatives": int((~labeled["positive"]).sum()),
        "by_rule": int(labeled["by_rule"].sum()),
    }


def _split(labeled: pd.DataFrame, trials: int, seed: int) -> Examples:
    labels = labeled["positive"].to_numpy()
    pages = pd.factorize(labeled["text"].map(plain_text))[0]
    strata = 2 * labeled["by_rule"].to_numpy() + labels
    return split_for_testing(labeled.index.to_numpy(), labels, strata, pages, trials, seed)


def _unlikely_urls(graph: ClickGraph, labeled: pd.Index) -> np.ndarray:
    """Unlabeled URLs in the lower half of the ranking. Labels come from its top, and show nothing of these."""
    scores = graph.urls["score"]
    return np.setdiff1d(scores.index[scores <= scores.median()], labeled, assume_unique=True)


def _judge(
    trials: Trials, examples: Examples, labeled: pd.DataFrame, targets: pd.DataFrame, settings: GraphSettings
) -> tuple[dict[str, Any], pd.DataFrame]:
    """Thresholds, TPR and FPR rest on people's labels alone: a rule's positives are too easy to stand for the rest."""
    scores, labels = trials.scores(examples.nodes), examples.labels
    tested = examples.test & ~labeled[["by_rule"]].to_numpy()
    cuts = np.array(
        [thresholds(scores[rows, at], labels[rows], settings.precision) for at, rows in enumerate(tested.T)]
    )
    passed = scores >= cuts.max(axis=1)
    figures = {
        **_aucs(labeled, scores, examples.test),
        "tpr": _share(passed[tested & labels[:, None]]),
        "fpr": _share(passed[tested & ~labels[:, None]]),
        "model": Counter(trials.chosen).most_common(1)[0][0],
        "models": {
            name: _aucs(labeled, trials.scores(examples.nodes, name), examples.test)["auc"]
            for name in trials.probabilities
        },
    }
    held_out = pd.DataFrame(scores).where(examples.test).mean(axis=1).to_numpy()
    guesses = trials.scores(targets.index.to_numpy())
    found = _scored(targets, guesses.mean(axis=1), is_trained=True)
    found["discovered"] = discovered(guesses, cuts, settings.vote_share)
    return figures, pd.concat([_scored(labeled, held_out, is_trained=True).dropna(), found])


def _aucs(labeled: pd.DataFrame, scores: np.ndarray, test: np.ndarray) -> dict[str, float | None]:
    """Means over the trials, for people's labels and for the rules' apart."""
    labels, by_rule = labeled["positive"].to_numpy(), labeled[["by_rule"]].to_numpy()
    people, rules = (
        pd.Series([auc(scores[rows, at], labels[rows]) for at, rows in enumerate(part.T)])
        for part in (test & ~by_rule, test & by_rule)
    )
    figures = {"auc": people.mean(), "auc_low": people.min(), "auc_high": people.max(), "rule_auc": rules.mean()}
    return {name: None if np.isnan(value) else float(value) for name, value in figures.items()}


def _share(flags: np.ndarray) -> float | None:
    return float(flags.mean()) if len(flags) else None


def _scored(urls: pd.DataFrame, scores: np.ndarray, is_trained: bool) -> pd.DataFrame:
    named = urls[["text", "clicks"]].rename(columns={"text": "url"})
    return named.assign(score=scores.astype(float), is_trained=is_trained, discovered=False)
