"""One round of a text study: train, score on held-out items, and propose the next batch."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from labeling.corpus.labels import write_labels
from labeling.corpus.models import Item, Reason
from labeling.jobs.progress import Progress
from labeling.learning.models import Run
from labeling.learning.texts.held_out import HeldOut
from labeling.learning.texts.items import embeddings_folder, fair_texts, labeled_texts, open_items
from labeling.learning.texts.promotion import challenge
from labeling.learning.texts.proposals import propose
from labeling.studies.models import Study
from models_ml.active.cross_fitting import deal_by_key, train_without
from models_ml.active.distilling import Distiller, needs_distilling
from models_ml.active.pool import Pool
from models_ml.errors import InputError
from models_ml.text.classifier import Classifier, Learner, require_classes
from models_ml.text.decision import threshold_of, verdicts
from models_ml.text.model import Context, Examples
from models_ml.text.saving import save_classifier

REASONS = {
    "blend": Reason.UNCERTAIN,
    "uncertainty": Reason.UNCERTAIN,
    "likeliest": Reason.RANKED,
    "random": Reason.RANDOM,
}
# A label whose votes were evenly split still says a little.
LEAST_WEIGHT = 0.05


def train(run: Run, progress: Progress) -> None:
    study, spec = run.study, run.study.spec
    labeled = labeled_texts(study)
    require_classes(labeled["label"].tolist(), study.name)
    run.model, run.labels = run.model or spec.text.model, len(labeled)
    progress(0.02, "Reading the texts")
    pool, items, open_rows = _gather(run, labeled, progress.part(0.02, 0.4))
    weights = labeled["label_confidence"].astype(float).fillna(1).clip(lower=LEAST_WEIGHT).to_numpy()
    picked = labeled.pop("reason").isin([Reason.UNCERTAIN, Reason.RANKED]) & labeled["probability"].isna()
    examples = pool.examples(np.arange(len(labeled)), labeled["label"].tolist(), weights, picked.to_numpy())

    _next_stage(pool, progress, 0.4, 0.48)
    classifier = pool.train(examples)
    distil = Distiller(pool) if needs_distilling(pool.learner, Item.objects.of(study).originals().count()) else None
    held_out, *distilled = _cross_fit(pool, examples, HeldOut(labeled, spec.classes, spec.positive), distil, progress)
    _keep(run, classifier, held_out, distilled=False)
    _describe(run, classifier, held_out)
    if distil:
        _keep(run, distil(classifier), distilled[0], distilled=True)
        run.details["distilled"] = distilled[0].test.scores()
    challenge(run, held_out.test)

    def pick(drawn: pd.Series, count: int) -> np.ndarray:
        rows = open_rows[~np.isin(items[open_rows], drawn)]
        return items[pool.pick(classifier, rows, count, spec.active, spec.positive)]

    progress(0.95, "Choosing the next batch")
    try:
        note = f"Chosen by {run} ({spec.active.strategy}), with a random share."
        propose(study, pick, REASONS[spec.active.strategy], note, run.number)
    except InputError as nothing_left:
        run.notes.append(str(nothing_left))
    if run.promoted_at:
        _offer_second_opinions(study, held_out)


def _gather(run: Run, labeled: pd.DataFrame, tick: Callable[..., None]) -> tuple[Pool, np.ndarray, np.ndarray]:
    """The pool, with the labeled texts first; the item of each of its rows; and the rows that a batch may take."""
    study, spec = run.study, run.study.spec
    fair = fair_texts(Item.objects.of(study).originals(), spec.active.pool_size)
    candidates = fair_texts(open_items(study), max(spec.active.pool_size, spec.batch_size))
    texts = pd.concat([labeled[["item", "text"]], fair, candidates]).drop_duplicates("item")
    chosen = spec.text.model_copy(update={"model": run.model})
    learner = Learner(spec.classes, Context(chosen, run.seed, embeddings_folder(study), tick))
    pool = Pool(texts["text"].tolist(), learner, np.flatnonzero(texts["item"].isin(fair["item"])))
    return pool, texts["item"].to_numpy(), np.flatnonzero(texts["item"].isin(candidates["item"]))


def _cross_fit(
    pool: Pool, examples: Examples, labeled: HeldOut, distil: Distiller | None, progress: Progress
) -> list[HeldOut]:
    """The model's held-out predictions and, if it is distilled, those of its copy."""
    probabilities = np.zeros((2 if distil else 1, len(labeled.rows), len(labeled.classes)))
    chosen = np.zeros(probabilities.shape[:2], dtype=int)
    folds = deal_by_key(pool, examples)
    for done, rows in enumerate(folds):
        _next_stage(
            pool, progress, 0.4 + 0.5 * (done + 1) / (len(folds) + 1), 0.4 + 0.5 * (done + 2) / (len(folds) + 1)
        )
        classifier = train_without(pool, examples, rows)
        for which, scorer in enumerate([classifier, distil(classifier)] if distil else [classifier]):
            probabilities[which, rows] = scorer.probabilities_of([pool.texts[row] for row in rows])
            chosen[which, rows] = scorer.choose(probabilities[which, rows])
    return [labeled.predicted_as(*predictions) for predictions in zip(probabilities, chosen, strict=True)]


def _next_stage(pool: Pool, progress: Progress, start: float, end: float) -> None:
    progress(start, "Training")
    pool.learner.context.tick = progress.part(start, end)


def _keep(run: Run, classifier: Classifier, held_out: HeldOut, distilled: bool) -> None:
    save_classifier(classifier, run.model_path(distilled))
    held_out.rows.drop(columns="item").to_parquet(run.held_out_path(distilled), index=False)


def _describe(run: Run, classifier: Classifier, held_out: HeldOut) -> None:
    classes, positive, test = held_out.classes, held_out.positive, held_out.test
    scores = test.scores()
    run.scores = {name: round(score.value, 4) for name, score in scores.items()}
    has_threshold = positive and len(classes) == 2
    run.details = {
        "classes": classes,
        "positive": positive,
        "scores": scores,
        "tested": len(test.rows),
        "is_random": test.is_random,
        "threshold": threshold_of(classifier.decision, classes.index(positive)) if has_threshold else None,
    }
    run.notes = classifier.learner.notes
    if not scores:
        run.notes.append("There are no held-out scores yet: people's labels lack the positive class, or a second one.")
    elif not test.is_random:
        run.notes.append(
            "Too little of the random share is labeled, so these scores are cross-validated on all labeled items. "
            "They may not hold for the whole corpus."
        )


def _offer_second_opinions(study: Study, held_out: HeldOut) -> None:
    """Lets the adjudication queue see where a model that never saw an item disagrees with its votes."""
    opinions = verdicts(held_out.classes, held_out.probabilities, held_out.indices("predicted"))
    rows = zip(held_out.rows["item"].tolist(), opinions["predicted"], opinions["confidence"].tolist(), strict=True)
    write_labels(study, ["model", "model_confidence"], rows)
