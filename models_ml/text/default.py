"""The default model: word and character n-grams beside a pretrained sentence encoder."""

from collections.abc import Sequence

import numpy as np

from models_ml.text.encoder import PretrainedUnavailable, centred, embed
from models_ml.text.model import Arrays, Examples, Features, TextModel
from models_ml.text.ngrams import count_ngrams, learn_frequencies, weigh
from models_ml.text.ridge import fit_ridge, ridge_scores

PENALTY = 3.0


class Ngrams(TextModel):
    score_scale = 5.0

    def read_corpus(self, texts: Sequence[str]) -> Features:
        counts = count_ngrams(texts)
        self.corpus = learn_frequencies(counts)
        return weigh(counts, self.corpus)

    def features(self, texts: Sequence[str]) -> Features:
        return weigh(count_ngrams(texts), self.corpus)

    def fit(self, examples: Examples, class_count: int) -> Arrays:
        wanted = np.eye(class_count)[examples.targets]
        return fit_ridge(examples.features, wanted, examples.balanced_weights(), PENALTY)

    def scores(self, learned: Arrays, features: Features) -> np.ndarray:
        return ridge_scores(learned, features)


class NgramsAndEncoder(Ngrams):
    @property
    def uses_pretrained(self) -> bool:
        return "centre" in self.corpus

    def read_corpus(self, texts: Sequence[str]) -> Features:
        features = super().read_corpus(texts)
        try:
            vectors = embed(texts, self.context)
        except PretrainedUnavailable as error:
            self.notes.append(f"{error} This model was trained without it, on n-grams alone, and is less accurate.")
            return features
        self.corpus["centre"] = vectors.mean(axis=0)
        return {**features, "embedding": centred(vectors, self.corpus["centre"])}

    def features(self, texts: Sequence[str]) -> Features:
        features = super().features(texts)
        if self.uses_pretrained:
            features["embedding"] = centred(embed(texts, self.context), self.corpus["centre"])
        return features
