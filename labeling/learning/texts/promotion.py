"""Which run is the study's model. A new one must score at least as well as the one in use, on the same items."""

from django.utils import timezone

from labeling.learning.models import Run
from labeling.learning.texts.held_out import HeldOut
from labeling.learning.texts.items import embeddings_folder
from models_ml.errors import InputError
from models_ml.text.saving import load_classifier


def challenge(run: Run, test: HeldOut) -> None:
    """Promotes `run`, which is not saved here, or notes why not."""
    holder = Run.objects.filter(study=run.study).in_use()
    if holder and holder.details["classes"] == test.classes and test.can_be_scored:
        try:
            classifier = load_classifier(holder.model_path(), embeddings_folder(run.study))
            theirs = test.predicted_as(*HeldOut.of(holder).predict(test.rows, classifier)).scores()["F1"].value
        except InputError as error:
            run.notes.append(f"{holder} stays in use, as it could not be compared with this run. {error}")
            return
        ours = test.scores()["F1"].value
        run.details["challenged"] = {"run": holder.number, "F1": theirs}
        if ours < theirs:
            run.notes.append(
                f"{holder} stays in use: on the same {len(test.rows):,} held-out items its F1 is {theirs:.3f}, "
                f"against {ours:.3f} for this run."
            )
            return
    run.promoted_at = timezone.now()
