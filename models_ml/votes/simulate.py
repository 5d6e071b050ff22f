"""Simulated crowds with known truth. The consensus model's and the router's constants were chosen on these."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from models_ml.votes.table import Votes, softmax


@dataclass(frozen=True)
class Crowd:
    """Skill, lean and the items' effects are all in log odds."""

    items: int = 1000
    workers: int = 60
    classes: int = 2
    overlap: int = 5
    imbalance: float = 0.0  # log of the ratio between one class's share and the next one's
    skill: float = 1.8
    lean: float = 0.5  # spread of a worker's taste for each class
    spammers: float = 0.15
    difficulty: float = 0.4  # spread of the log of an item's clarity
    ambiguity: float = 0.5  # spread of an item's pull towards each class, which everybody feels alike
    schools: float = 0.0  # spread of a pull that one half of the workers feels, and the other half in reverse
    inequality: float = 1.0  # Zipf exponent of the workers' loads


def random_crowd(seed: int) -> Crowd:
    """A crowd from a wide range: few or many workers, even or skewed classes, tidy or correlated errors."""
    random = np.random.default_rng(seed)
    overlap = int(random.choice([3, 5, 10, 20]))
    classes = int(random.choice([2, 2, 2, 3, 4, 5]))
    return Crowd(
        items=int(random.choice([200, 800, 2000])),
        workers=overlap * int(random.choice([2, 8, 25])),
        classes=classes,
        overlap=overlap,
        imbalance=random.choice([0, 1, 2]) / (classes - 1),
        skill=random.uniform(1.0, 2.2) + np.log(classes - 1),
        lean=random.uniform(0.1, 1.2),
        spammers=random.uniform(0, 0.35),
        difficulty=random.uniform(0, 0.7),
        ambiguity=random.uniform(0, 0.9),
        schools=random.choice([0, 0.4, 0.8]),
        inequality=random.uniform(0.3, 1.3),
    )


def simulate_votes(crowd: Crowd, seed: int = 0) -> tuple[Votes, np.ndarray]:
    """The crowd's votes, and each item's true class code."""
    random = np.random.default_rng(seed)
    truth = random.choice(crowd.classes, crowd.items, p=softmax(-crowd.imbalance * np.arange(crowd.classes)))
    load = -crowd.inequality * np.log(np.arange(1, crowd.workers + 1))
    draws = load + random.gumbel(size=(crowd.items, crowd.workers))
    worker = np.sort(np.argsort(-draws, axis=1)[:, : crowd.overlap], axis=1).ravel()
    item = np.repeat(np.arange(crowd.items), crowd.overlap)

    is_careful = random.random(crowd.workers) >= crowd.spammers
    skill = crowd.skill * random.gamma(8, 1 / 8, crowd.workers)
    lean = random.normal(size=(crowd.workers, crowd.classes)) * np.where(is_careful, crowd.lean / 1.5, 1.2)[:, None]
    school = random.choice([-crowd.schools, crowd.schools], crowd.workers)
    clarity = random.lognormal(0, crowd.difficulty, crowd.items)
    pull, split = random.normal(size=(2, crowd.items, crowd.classes))
    # Some classes look alike, to everybody.
    likeness = np.maximum(np.eye(crowd.classes), random.beta(0.5, 3, (crowd.classes, crowd.classes)) * 0.8)

    seen = (skill[worker] * clarity[item])[:, None] * likeness[truth[item]]
    seen += crowd.ambiguity * pull[item] + school[worker, None] * split[item]
    label = (seen * is_careful[worker, None] + lean[worker] + random.gumbel(size=seen.shape)).argmax(axis=1)
    classes = pd.Index([f"class {code}" for code in range(crowd.classes)])
    return Votes(item, worker, label, pd.RangeIndex(crowd.items), pd.RangeIndex(crowd.workers), classes), truth
