"""A model saved in any format so far must predict in every later version as it did then. The data is simulated."""

from pathlib import Path

import pytest

from models_ml.files.tables import read_table
from models_ml.text.saving import FORMAT, load_classifier

MODELS = sorted(Path(__file__).parent.glob("*.npz"))


def test_the_current_format_has_a_sample():
    assert any(path.stem.endswith(f"-format-{FORMAT}") for path in MODELS)


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_a_stored_model_predicts_as_it_did(path):
    then, classifier = read_table(path.with_suffix(".csv"), ["text"]), load_classifier(path)
    now = classifier.verdicts(classifier.probabilities_of(then["text"].tolist()))
    assert now["predicted"].tolist() == then["predicted"].tolist()
    assert now["confidence"].tolist() == pytest.approx(then["confidence"].astype(float).tolist(), abs=1e-3)
