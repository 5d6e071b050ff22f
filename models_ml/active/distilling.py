"""A cheap model that imitates a costly one, for corpora too large to encode."""

from dataclasses import replace

import numpy as np

from models_ml.active.pool import Pool
from models_ml.text.classifier import Classifier, Fit, Learner
from models_ml.text.encoder import centred, embed, known_words
from models_ml.text.ngrams import word_columns
from models_ml.text.ridge import fit_ridge
from models_ml.text.settings import TextSettings

PENALTY = 0.5
MEANING_WEIGHT = 2


def needs_distilling(learner: Learner, text_count: int) -> bool:
    is_costly = any(model.uses_pretrained for model in learner.models)
    return is_costly and text_count > learner.context.settings.distil_above


class Distiller:
    """Fits n-grams to a teacher's log probabilities over a whole pool, labeled or not.

    The encoder's vectors for single words let the copy weigh a word that the pool lacks like its synonyms. They are
    folded into the words' weights, so the copy needs no encoder.
    """

    def __init__(self, pool: Pool) -> None:
        context = replace(pool.learner.context, settings=TextSettings(model="ngrams"))
        self.pool = pool
        self.students = Pool(pool.texts, Learner(pool.learner.classes, context), pool.sample_rows)
        self.columns, self.vectors = _word_vectors(pool)
        self.features = {
            **self.students.features,
            "meaning": self.students.features["words"][:, self.columns] @ self.vectors,
        }

    def __call__(self, teacher: Classifier) -> Classifier:
        wanted = np.log(teacher.probabilities(self.pool.features) + 1e-4)
        learned = fit_ridge(self.features, wanted, np.ones(len(wanted)), PENALTY)
        np.add.at(learned["words"], self.columns, self.vectors @ learned.pop("meaning"))
        # The scores are log probabilities already, so the calibration changes nothing.
        fit = Fit(learned, calibration=np.zeros(1 + wanted.shape[1]), f1=1.0)
        return self.students.learner.assemble([fit], self.students.sample)


def _word_vectors(pool: Pool) -> tuple[np.ndarray, np.ndarray]:
    """The n-gram columns of the encoder's words, and their vectors. There are none if the teacher has no encoder."""
    if "embedding" not in pool.features:
        return np.empty(0, dtype=int), np.empty((0, 0), dtype=np.float32)
    context = pool.learner.context
    words = known_words(context.settings.encoder)
    vectors = embed(words, context)
    return word_columns(words), MEANING_WEIGHT * centred(vectors, vectors.mean(axis=0))
