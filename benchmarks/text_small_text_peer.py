"""small-text's side of the text benchmarks. It runs in the peers' environment, and prints JSON lines.

python text_small_text_peer.py loop SET.npz SEEDS
python text_small_text_peer.py round ROUND.npz NGRAMS.npz
"""

import json
import sys
import time

import numpy as np
import small_text as st
from scipy import sparse
from sklearn.linear_model import LogisticRegression

BATCH, BUDGETS = 50, (300, 500, 1000)
INVERSE_PENALTY = 3.0  # The best of 0.3, 1, 3 and 10 on the dev files.
# The two that compare texts with one another are slow on a whole pool, so they go through small-text's subsampler.
STRATEGIES = {
    "RandomSampling": st.RandomSampling,
    "BreakingTies": st.BreakingTies,
    "LeastConfidence": st.LeastConfidence,
    "PredictionEntropy": st.PredictionEntropy,
    "LightweightCoreset": st.LightweightCoreset,
    "EmbeddingKMeans": lambda: st.SubsamplingQueryStrategy(st.EmbeddingKMeans(), 1000),
    "ContrastiveActiveLearning": lambda: st.SubsamplingQueryStrategy(st.ContrastiveActiveLearning(), 1000),
}


class Embedded(st.SklearnClassifier):
    """The strategies that need embeddings ask the classifier for them. Here they are its features."""

    def embed(self, dataset, return_proba=False, **options):
        return (dataset.x, self.predict_proba(dataset)) if return_proba else dataset.x


class Factory(st.SklearnClassifierFactory):
    def new(self):
        return Embedded(super().new().model, self.num_classes)


def learner_of(strategy: str, features, labels: np.ndarray) -> st.PoolBasedActiveLearner:
    model = LogisticRegression(C=INVERSE_PENALTY, class_weight="balanced", max_iter=500)
    dataset = st.SklearnDataset(features, labels, target_labels=np.unique(labels))
    return st.PoolBasedActiveLearner(Factory(model, labels.max() + 1), STRATEGIES[strategy](), dataset)


def loop(path: str, seeds: str) -> None:
    data = dict(np.load(path))
    labels = data["labels"]
    for strategy in STRATEGIES:
        for seed in range(int(seeds)):
            np.random.seed(seed)
            learner = learner_of(strategy, data["pool"], labels)
            # It cannot train until every class has a label, so its first batch is allowed to look at them.
            first = st.random_initialization_stratified(labels, BATCH)
            learner.initialize_data(first, labels[first])
            while len(learner.y) < BUDGETS[-1]:
                learner.update(labels[learner.query(BATCH)])
                if len(learner.y) in BUDGETS:
                    predicted = learner.classifier.model.predict(data["test"]).tolist()
                    print(
                        json.dumps(
                            {"strategy": strategy, "seed": seed, "labels": len(learner.y), "predicted": predicted}
                        )
                    )


def one_round(path: str, ngrams: str) -> None:
    data = dict(np.load(path))
    both = sparse.hstack([sparse.load_npz(ngrams), sparse.csr_matrix(data["embeddings"])], format="csr")
    for name, features in (("the same features", sparse.csr_matrix(both)), ("embeddings alone", data["embeddings"])):
        for strategy in ("BreakingTies", "LeastConfidence"):
            seconds = []
            for _ in range(5):
                learner = learner_of(strategy, features, data["labels"])
                started = time.process_time()
                learner.initialize_data(data["labeled"], data["labels"][data["labeled"]])
                learner.query(100)
                seconds.append(time.process_time() - started)
            print(json.dumps({"features": name, "strategy": strategy, "cpu": np.median(seconds)}))


if __name__ == "__main__":
    {"loop": loop, "round": one_round}[sys.argv[1]](*sys.argv[2:])
