"""A run's cross-fitted predictions: for each labeled text, those of a model that never saw it."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from labeling.learning.models import Run
from models_ml.text.decision import choose_by_threshold
from models_ml.text.scores import Score, decision_scores, ranking_score

if TYPE_CHECKING:
    from models_ml.text.classifier import Classifier

SMALLEST_RANDOM_SHARE = 20


@dataclass(frozen=True)
class HeldOut:
    """`rows` has external_id, text, label, source, probability (of its draw), predicted, and p0, p1... by class."""

    rows: pd.DataFrame
    classes: list[str]
    positive: str

    @classmethod
    def of(cls, run: Run, distilled: bool = False) -> Self:
        return cls(pd.read_parquet(run.held_out_path(distilled)), run.details["classes"], run.details["positive"])

    def where(self, keep: Any) -> Self:
        return type(self)(self.rows[keep], self.classes, self.positive)

    def predicted_as(self, probabilities: np.ndarray, chosen: np.ndarray) -> Self:
        columns = dict(zip(self._probability_columns, probabilities.T, strict=True))
        rows = self.rows.assign(predicted=np.array(self.classes)[chosen], **columns)
        return type(self)(rows, self.classes, self.positive)

    @cached_property
    def test(self) -> Self:
        """The random share, if it is large enough to score. Otherwise every text that people labeled."""
        by_people = self.where(self.rows["source"] != "rule")
        drawn = by_people.where(by_people.rows["probability"].notna())
        return drawn if len(drawn.rows) >= SMALLEST_RANDOM_SHARE and drawn.can_be_scored else by_people

    @property
    def is_random(self) -> bool:
        return bool(self.rows["probability"].notna().all())

    @property
    def can_be_scored(self) -> bool:
        found = set(self.rows["label"])
        return len(found) > 1 and (not self.positive or self.positive in found)

    @property
    def positive_index(self) -> int | None:
        return self.classes.index(self.positive) if self.positive else None

    @property
    def probabilities(self) -> np.ndarray:
        return self.rows[self._probability_columns].to_numpy()

    @property
    def weights(self) -> np.ndarray:
        return 1 / self.rows["probability"].to_numpy() if self.is_random else np.ones(len(self.rows))

    def indices(self, column: str) -> np.ndarray:
        return pd.Index(self.classes).get_indexer(self.rows[column])

    def scores(self) -> dict[str, Score]:
        if not self.can_be_scored:
            return {}
        truth, positive = self.indices("label"), self.positive_index
        return {
            **decision_scores(truth, self.indices("predicted"), self.weights, len(self.classes), positive),
            "AUC": ranking_score(truth, self.probabilities, self.weights, positive),
        }

    def look_up(self, texts: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Our probabilities and classes in the order of `texts`. Rows for texts that we lack are placeholders."""
        known = pd.Index(self.rows["external_id"]).get_indexer(texts["external_id"])
        return self.probabilities[known], self.indices("predicted")[known]

    def predict(self, texts: pd.DataFrame, classifier: "Classifier") -> tuple[np.ndarray, np.ndarray]:
        """Probabilities and classes that never saw their own label: ours where we have them, else the classifier's."""
        probabilities, chosen = self.look_up(texts)
        if len(new := np.flatnonzero(~texts["external_id"].isin(self.rows["external_id"]))):
            probabilities[new] = classifier.probabilities_of(texts["text"].iloc[new].tolist())
            chosen[new] = classifier.choose(probabilities[new])
        return probabilities, chosen

    def about(self, name: str) -> Self:
        """The same predictions, scored for another class."""
        return type(self)(self.rows, self.classes, name)

    def at_threshold(self, threshold: float) -> Self:
        chosen = choose_by_threshold(self.probabilities, self.classes.index(self.positive), threshold)
        return self.predicted_as(self.probabilities, chosen)

    def worst_mistakes(self, count: int) -> pd.DataFrame:
        """Wrong predictions, those that gave the label the least probability first."""
        chance = self.probabilities[np.arange(len(self.rows)), self.indices("label")]
        rows = self.rows.assign(chance=chance)
        return rows[rows["label"] != rows["predicted"]].nsmallest(count, "chance")

    @property
    def _probability_columns(self) -> list[str]:
        return [f"p{index}" for index in range(len(self.classes))]
