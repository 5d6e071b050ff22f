"""A region's result on disk. Weights are safetensors, so reading them runs no code."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save_file

from models_ml.errors import InputError
from models_ml.graph.models.region import RegionResult

FORMAT = 1


def save_result(result: RegionResult, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    result.urls.to_parquet(folder / "scores.parquet", index=False)
    weights = {name: np.ascontiguousarray(values) for name, values in result.weights.items()}
    save_file(weights, folder / "weights.safetensors", metadata={"format": str(FORMAT)})
    # Written last and in one step, so that its presence means a whole result.
    draft = folder / "summary.draft"
    draft.write_text(json.dumps({"format": FORMAT, "summary": result.summary}))
    draft.replace(folder / "summary.json")


def has_result(folder: Path) -> bool:
    return (folder / "summary.json").exists()


def load_result(folder: Path) -> RegionResult:
    about = json.loads((folder / "summary.json").read_text())
    if about["format"] != FORMAT:
        raise InputError(f"{folder} holds a model of format {about['format']}; this version reads {FORMAT}.")
    urls = pd.read_parquet(folder / "scores.parquet")
    return RegionResult(about["summary"], urls, load_file(folder / "weights.safetensors"))
