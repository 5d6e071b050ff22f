"""A trained classifier as one file: NumPy arrays and a JSON manifest, with no pickle."""

import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from models_ml.errors import InputError
from models_ml.text.classifier import Classifier, Fit, Learner
from models_ml.text.model import Arrays, Context
from models_ml.text.settings import TextSettings

FORMAT = 1
SUFFIX = ".npz"


def save_classifier(classifier: Classifier, path: Path) -> None:
    learner = classifier.learner
    manifest = {
        "format": FORMAT,
        "classes": learner.classes,
        "settings": learner.context.settings.model_dump(include={"model", "encoder", "transformer"}),
        "f1": [fit.f1 for fit in classifier.fits],
    }
    arrays: dict[str, Any] = {"manifest": np.array(json.dumps(manifest)), "decision": classifier.decision}
    for member, (model, fit) in enumerate(zip(learner.models, classifier.fits, strict=True)):
        arrays[f"{member}/calibration"] = fit.calibration
        arrays |= {f"{member}/corpus/{name}": values for name, values in model.corpus.items()}
        arrays |= {f"{member}/learned/{name}": values for name, values in fit.learned.items()}
    np.savez_compressed(path, allow_pickle=False, **arrays)


def load_classifier(path: Path, cache: Path | None = None) -> Classifier:
    try:
        with np.load(path, allow_pickle=False) as file:
            arrays = dict(file)
        manifest = json.loads(str(arrays["manifest"]))
        if manifest["format"] > FORMAT:
            raise InputError(f"{path} has format {manifest['format']}, from a newer Tallyloop. Upgrade to open it.")
        return _restore(manifest, arrays, cache)
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is damaged, or is not a model that Tallyloop saved.") from error


def _restore(manifest: dict[str, Any], arrays: Arrays, cache: Path | None) -> Classifier:
    def under(prefix: str) -> Arrays:
        return {name.removeprefix(prefix): values for name, values in arrays.items() if name.startswith(prefix)}

    learner = Learner(manifest["classes"], Context(TextSettings(**manifest["settings"]), cache=cache))
    fits = []
    for member, (model, f1) in enumerate(zip(learner.models, manifest["f1"], strict=True)):
        model.corpus = under(f"{member}/corpus/")
        fits.append(Fit(under(f"{member}/learned/"), arrays[f"{member}/calibration"], f1))
    return Classifier(learner, fits, arrays["decision"])
