"""Two runs on the held-out items that they have in common."""

from typing import Any

from scipy.special import bdtr

from labeling.learning.models import Run
from labeling.learning.texts.held_out import HeldOut
from models_ml.errors import InputError


def compare_runs(earlier: Run, later: Run) -> dict[str, Any]:
    """Both are scored against the later run's labels. `p` is McNemar's exact test of equal accuracy."""
    if earlier.details["classes"] != later.details["classes"]:
        raise InputError(f"{earlier} and {later} have different classes, so they cannot be compared.")
    old, new = HeldOut.of(earlier), HeldOut.of(later).test
    new = new.where(new.rows["external_id"].isin(old.rows["external_id"]))
    if not new.can_be_scored:
        raise InputError(f"{earlier} and {later} have too few held-out items in common to be compared.")
    old = new.predicted_as(*old.look_up(new.rows))
    was_right, is_right = (held.rows["predicted"] == held.rows["label"] for held in (old, new))
    lost, won = int((was_right & ~is_right).sum()), int((~was_right & is_right).sum())
    return {
        "items": len(new.rows),
        "is_random": new.is_random,
        "rows": [(earlier, old.scores(), lost), (later, new.scores(), won)],
        "p": min(1.0, 2 * float(bdtr(min(lost, won), lost + won, 0.5))),
    }
