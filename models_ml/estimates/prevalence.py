"""The share of a corpus in one class, from a model's scores on all of it and people's labels on a random part.

This is prediction-powered inference with a recalibrated predictor: the estimate is the corpus mean of the prediction
plus the sample mean of its error, after a logistic curve from score to label has been fitted to the sample. The
interval inverts a score test, as Wilson's does, and becomes Wilson's when the model knows nothing. So it stays honest
where a Wald interval collapses: few labels and a rare class.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, expit, logit, stdtrit

from models_ml.estimates.correlation import effective_size

SCORE_LIMIT = 1e-3
LEVEL_WIDTH = 0.1
# The slope is drawn towards "the model knows nothing", so a handful of lucky labels cannot narrow the interval.
SLOPE_PENALTY = 1.0
# A sample with fewer errors than the curve expects is believed only once it holds a good many.
DOUBT = 3.0
# And the next label may be the error that none so far has shown, as in Agresti and Coull's interval.
UNSEEN_ERRORS = 1.0
FEW_CASES = 3
INTERCEPTS = np.linspace(-30, 30, 601)


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Prevalence:
    """A fitted estimate. `shares` and `variances` trace one label's variance under each share that might be true."""

    estimate: float
    labels: int
    positives: int
    items: int
    efficiency: float
    shares: np.ndarray
    variances: np.ndarray

    def interval(self) -> Interval:
        if not self.labels:
            return Interval(np.nan, 0.0, 1.0)
        low, high = self._limits(self.labels)
        if self.labels < self.items:
            # With so few of one kind the normal curve fails on the near side, and the exact limit takes over.
            if self.positives <= FEW_CASES:
                low = min(low, _exact_low(self.positives, self.labels))
            if self.labels - self.positives <= FEW_CASES:
                high = max(high, 1 - _exact_low(self.labels - self.positives, self.labels))
        return Interval(self.estimate, low, high)

    def more_labels_for(self, width: float) -> int:
        """How many further random labels should bring the interval's full width down to `width`."""
        interval = self.interval()
        if interval.high - interval.low <= width:
            return 0
        too_few, enough = self.labels, self.items
        while enough - too_few > 1:
            middle = (too_few + enough) // 2
            low, high = self._limits(middle)
            too_few, enough = (too_few, middle) if high - low <= width else (middle, enough)
        return enough - self.labels

    def _limits(self, labels: int) -> tuple[float, float]:
        size = labels * self.efficiency
        unseen = max(1 - labels / self.items, 0)
        variances = np.minimum(self.variances + UNSEEN_ERRORS / size, self.shares * (1 - self.shares))
        margins = stdtrit(max(size - 1, 1), 0.975) * np.sqrt(variances * unseen / size)
        low = _crossing(self.shares, self.shares + margins - self.estimate)
        high = _crossing(self.shares[::-1], (self.estimate - self.shares + margins)[::-1])
        return min(low, self.estimate), max(high, self.estimate)


def fit_prevalence(
    corpus_scores: ArrayLike, sample_scores: ArrayLike, sample_labels: ArrayLike, inclusion: ArrayLike | None = None
) -> Prevalence:
    """`corpus_scores` covers every item, the sampled ones too. Scores lie from 0 to 1, and labels are 1 or 0.

    No sampled item's score may come from a model that saw its label. `inclusion` is each one's chance of being drawn.
    """
    labels = np.asarray(sample_labels, float)
    weights = np.ones(len(labels)) if inclusion is None else 1 / np.asarray(inclusion, float)
    levels, counts = np.unique(_levels(corpus_scores), return_counts=True)
    mass = counts / counts.sum()
    centre = mass @ levels
    spread = np.sqrt(mass @ (levels - centre) ** 2) or 1.0
    corpus, sample = (levels - centre) / spread, (_levels(sample_scores) - centre) / spread

    slope, estimate, misfit = 0.0, float(labels.mean()) if len(labels) else 0.5, 1.0
    if 0 < estimate < 1 and len(labels):
        intercept, slope, misfit = _calibrate(sample, labels, weights / weights.mean())
        estimate = float(mass @ expit(intercept + slope * corpus))
    chances = expit(INTERCEPTS[:, None] + slope * corpus)
    return Prevalence(
        estimate=estimate,
        labels=len(labels),
        positives=int(labels.sum()),
        items=int(counts.sum()),
        efficiency=effective_size(weights) / len(labels) if len(labels) else 1.0,
        shares=np.r_[0, chances @ mass, 1],
        variances=np.r_[0, misfit * (chances * (1 - chances)) @ mass, 0],
    )


def labels_alone(items: int, sample_labels: ArrayLike, inclusion: ArrayLike | None = None) -> Prevalence:
    """The same estimate without a model, for comparison."""
    return fit_prevalence(np.zeros(items), np.zeros(np.size(sample_labels)), sample_labels, inclusion)


def _levels(scores: ArrayLike) -> np.ndarray:
    """Log odds, rounded so that a corpus of millions has at most 140 distinct values."""
    return np.round(logit(np.clip(np.asarray(scores, float), SCORE_LIMIT, 1 - SCORE_LIMIT)) / LEVEL_WIDTH)


def _calibrate(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> tuple[float, float, float]:
    """The curve's intercept and slope, and the ratio of its squared errors to the variance that it claims.

    The intercept is free, so the weighted errors sum to zero: the correction term is already in the curve.
    """
    design = np.column_stack([np.ones(len(scores)), scores])
    penalty = np.diag([1e-9, SLOPE_PENALTY])
    curve = np.array([logit(np.average(labels, weights=weights)), 0.0])
    for _ in range(200):
        chances = expit(design @ curve)
        expected = weights * chances * (1 - chances)
        information = design.T * expected @ design + penalty
        step = np.linalg.solve(information, design.T @ (weights * (labels - chances)) - penalty @ curve)
        # Full Newton steps overshoot when the class is rare.
        curve += step / max(1, np.abs(design @ step).max() / 2)
        if np.abs(step).max() < 1e-8:
            break
    observed = weights @ (labels - chances) ** 2
    return curve[0], curve[1], max(observed / expected.sum(), (observed + DOUBT) / (expected.sum() + DOUBT))


def _crossing(shares: np.ndarray, slack: np.ndarray) -> float:
    """The first share, interpolated, at which `slack` stops being negative."""
    first = int(np.argmax(slack >= 0))
    if first == 0:
        return float(shares[0])
    return float(np.interp(0, slack[first - 1 : first + 1], shares[first - 1 : first + 1]))


def _exact_low(cases: int, trials: int) -> float:
    """One-sided at 5%, as in Brown, Cai and DasGupta's (2001) repair of Wilson's interval."""
    return float(betaincinv(cases, trials - cases + 1, 0.05)) if cases else 0.0
