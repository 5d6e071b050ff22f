"""A cheap model that imitates a costly one, for corpora too large to encode."""

from dataclasses import replace

import numpy as np

from models_ml.active.pool import Pool
from models_ml.text.classifier import Classifier, Fit, Learner
from models_ml.text.ridge import fit_ridge
from models_ml.text.settings import TextSettings

PENALTY = 0.3


def needs_distilling(learner: Learner, text_count: int) -> bool:
    is_costly = any(model.uses_pretrained for model in learner.models)
    return is_costly and text_count > learner.context.settings.distil_above


class Distiller:
    """Fits n-grams to a teacher's log probabilities over a whole pool, labeled or not."""

    def __init__(self, pool: Pool) -> None:
        context = replace(pool.learner.context, settings=TextSettings(model="ngrams"))
        self.pool = pool
        self.students = Pool(pool.texts, Learner(pool.learner.classes, context), pool.sample_rows)

    def __call__(self, teacher: Classifier) -> Classifier:
        wanted = np.log(teacher.probabilities(self.pool.features) + 1e-4)
        learned = fit_ridge(self.students.features, wanted, np.ones(len(wanted)), PENALTY)
        # The scores are log probabilities already, so the calibration changes nothing.
        fit = Fit(learned, calibration=np.zeros(1 + wanted.shape[1]), f1=1.0)
        return self.students.learner.assemble([fit], self.students.sample)
