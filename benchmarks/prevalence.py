"""Coverage and width of prevalence intervals over random samples of the real text sets."""

import argparse

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks.common import DATA
from models_ml.estimates.correlation import Z_95
from models_ml.estimates.prevalence import fit_prevalence, labels_alone

SETS = ["goemotions_fear", "caves_ingredients", "caves_side_effect", "vaccine_sentiment", "tweeteval_emotion"]
TRAINING_SHARE = 0.3


def scored_corpus(name: str) -> tuple[np.ndarray, np.ndarray]:
    """Scores and truth of the rarest class, on the 70% of a set that the classifier did not train on."""
    parts = [
        pd.read_csv(DATA / "text" / name / f"{part}.csv", keep_default_na=False) for part in ("train", "dev", "test")
    ]
    texts = pd.concat(parts).sample(frac=1, random_state=0)
    truth = (texts["label"] == texts["label"].value_counts().idxmin()).to_numpy()
    cut = int(TRAINING_SHARE * len(texts))
    model = make_pipeline(TfidfVectorizer(min_df=2), LogisticRegression(C=10, solver="liblinear", random_state=0))
    model.fit(texts["text"][:cut], truth[:cut])
    return model.predict_proba(texts["text"][cut:])[:, 1], truth[cut:]


def wald(share: float, size: int) -> tuple[float, float]:
    margin = Z_95 * np.sqrt(share * (1 - share) / size)
    return share - margin, share + margin


def measure(scores: np.ndarray, truth: np.ndarray, labels: int, draws: int, seed: int) -> dict[str, float]:
    random = np.random.default_rng(seed)
    limits: dict[str, list] = {"ours": [], "alone": [], "wald": [], "naive": []}
    for _ in range(draws):
        drawn = random.choice(len(truth), labels, replace=False)
        limits["ours"].append(fit_prevalence(scores, scores[drawn], truth[drawn]).interval()[1:])
        limits["alone"].append(labels_alone(len(truth), truth[drawn]).interval()[1:])
        limits["wald"].append(wald(truth[drawn].mean(), labels))
        # The count has no sampling error of its own, so it gets that of a corpus drawn afresh.
        limits["naive"].append(wald((random.choice(scores, len(scores)) >= 0.5).mean(), len(scores)))
    bounds = {method: np.array(rows).T for method, rows in limits.items()}
    covered = {
        method: ((low <= truth.mean()) & (truth.mean() <= high)).mean() for method, (low, high) in bounds.items()
    }
    widths = {method: (high - low).mean() for method, (low, high) in bounds.items()}
    return {**covered, "width": widths["ours"], "width_ratio": widths["ours"] / widths["alone"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rows = []
    for name in SETS:
        scores, truth = scored_corpus(name)
        for labels in (50, 200, 1000):
            figures = measure(scores, truth, labels, options.draws, options.seed)
            rows.append({"set": name, "items": len(truth), "share": truth.mean(), "labels": labels, **figures})
    print(pd.DataFrame(rows).round(4).to_string(index=False))


if __name__ == "__main__":
    main()
