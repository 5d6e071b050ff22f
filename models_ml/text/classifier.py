"""Training any of the text models into a calibrated classifier."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import NamedTuple

import numpy as np
import pandas as pd

from models_ml.errors import InputError
from models_ml.text.calibration import calibrate, fit_calibration
from models_ml.text.decision import fit_decision, gains, verdicts
from models_ml.text.model import Arrays, Context, Examples, Features, TextModel, take
from models_ml.text.scores import class_rates, confusion

# Named by path, so that choosing one model does not import the others' libraries.
MODELS = {
    "default": "default.NgramsAndEncoder",
    "ngrams": "default.Ngrams",
    "regression": "regression.PaperRegression",
    "averaged-vectors": "regression.AveragedVectors",
    "cnn": "cnn.WordCNN",
    "cnn-characters": "cnn.CharacterCNN",
    "transformer": "transformer.FineTuned",
}
ENSEMBLES = {"weighted-probabilities": ("regression", "cnn"), "weighted-counts": ("regression", "cnn")}
FOLDS, SLOW_VALIDATION_SHARE = 5, 8
MOST_CLASSES = 100


class Fit(NamedTuple):
    """What one model learned. `f1` is its macro F1 on validation data, and its weight in an ensemble."""

    learned: Arrays
    calibration: np.ndarray
    f1: float


class Learner:
    """The model that the settings name, or the two of an ensemble, ready to be trained any number of times."""

    def __init__(self, classes: Sequence[str], context: Context) -> None:
        self.classes, self.context = list(classes), context
        name = context.settings.model
        self.models = [_model(member, context) for member in ENSEMBLES.get(name, (name,))]

    @property
    def notes(self) -> list[str]:
        return [note for model in self.models for note in model.notes]

    def read_corpus(self, texts: Sequence[str]) -> Features:
        return {name: block for model in self.models for name, block in model.read_corpus(texts).items()}

    def features(self, texts: Sequence[str]) -> Features:
        return {name: block for model in self.models for name, block in model.features(texts).items()}

    def train(self, examples: Examples, sample: Features) -> "Classifier":
        """`sample` is some texts in the corpus's natural mix, which the examples are not if a model picked them."""
        return self.assemble([_fit(model, examples, len(self.classes)) for model in self.models], sample)

    def assemble(self, fits: list[Fit], sample: Features) -> "Classifier":
        undecided = Classifier(self, fits, decision=np.empty(0))
        return replace(undecided, decision=fit_decision(undecided.probabilities(sample)))


@dataclass(frozen=True)
class Classifier:
    learner: Learner
    fits: list[Fit]
    decision: np.ndarray

    def probabilities(self, features: Features) -> np.ndarray:
        """Of shape (texts, classes). An ensemble weighs its members by F1 (the flu paper's A.4.2)."""
        members = [
            calibrate(model.scores(fit.learned, features), fit.calibration)
            for model, fit in zip(self.learner.models, self.fits, strict=True)
        ]
        if self.learner.context.settings.model == "weighted-counts":
            # Summed over any set of texts, these votes are the weighted sum of the two models' counts.
            members = [np.eye(member.shape[1])[member.argmax(axis=1)] for member in members]
        return np.average(members, axis=0, weights=[fit.f1 + 1e-9 for fit in self.fits])

    def probabilities_of(self, texts: Sequence[str]) -> np.ndarray:
        return self.probabilities(self.learner.features(texts))

    def choose(self, probabilities: np.ndarray) -> np.ndarray:
        """The index of each text's predicted class."""
        return gains(probabilities, self.decision).argmax(axis=1)

    def verdicts(self, probabilities: np.ndarray) -> pd.DataFrame:
        return verdicts(self.learner.classes, probabilities, self.choose(probabilities))


def require_classes(labels: Sequence[str], source: str) -> None:
    found = sorted(set(labels))
    if len(found) < 2:
        so_far = f"every label so far is “{found[0]}”" if found else "there are no labels yet"
        raise InputError(f"{source}: {so_far}. A model needs examples of at least two classes, so label more first.")
    if len(found) > MOST_CLASSES:
        raise InputError(
            f"{source}: there are {len(found):,} different labels, and the limit is {MOST_CLASSES}. "
            "Check that the label column is the right one."
        )


def deal_folds(examples: Examples, count: int, seed: int) -> np.ndarray:
    """A fold for each example. Every class is spread evenly, and duplicates stay together."""
    _, first, group = np.unique(examples.keys, return_index=True, return_inverse=True)
    order = np.lexsort((np.random.default_rng(seed).random(len(first)), examples.targets[first]))
    return (np.argsort(order) % count)[group]


def _fit(model: TextModel, examples: Examples, class_count: int) -> Fit:
    if model.is_slow:
        # The last fold is dealt last, so a handful of examples is all trained on.
        held_out = deal_folds(examples, SLOW_VALIDATION_SHARE, model.context.seed) == SLOW_VALIDATION_SHARE - 1
        validation = examples.take(np.flatnonzero(held_out))
        learned = model.fit(examples.take(np.flatnonzero(~held_out)), class_count)
        scores = model.scores(learned, validation.features)
    else:
        validation, scores = examples, _out_of_fold_scores(model, examples, class_count)
        learned = model.fit(examples, class_count)
    counts = np.bincount(examples.targets, minlength=class_count)
    calibration = fit_calibration(scores, validation, model.score_scale, counts)
    predicted = calibrate(scores, calibration).argmax(axis=1)
    f1 = class_rates(confusion(validation.targets, predicted, class_count))["F1"].mean()
    return Fit(learned, calibration, float(f1))


def _out_of_fold_scores(model: TextModel, examples: Examples, class_count: int) -> np.ndarray:
    folds = deal_folds(examples, FOLDS, model.context.seed)
    scores = np.zeros((len(folds), class_count))
    for fold in np.unique(folds) if folds.any() else ():
        learned = model.fit(examples.take(np.flatnonzero(folds != fold)), class_count)
        scores[folds == fold] = model.scores(learned, take(examples.features, np.flatnonzero(folds == fold)))
    return scores


def _model(name: str, context: Context) -> TextModel:
    module, _, kind = MODELS[name].partition(".")
    return getattr(import_module(f"models_ml.text.{module}"), kind)(context)
