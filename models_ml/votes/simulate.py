"""Simulated crowds with known truth. The consensus model's and the router's constants were chosen on these."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from models_ml.votes.table import Votes, softmax

TOPIC_SHARES = (0.5, 0.3, 0.2)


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
    likeness: float = 0.0  # how much of one class everybody sees in its twin, from 0 to 1
    slant: float = 0.0  # spread of the whole crowd's taste for each class
    quirks: float = 0.0  # spread of a worker's own way of misreading each class
    topics: float = 0.0  # spread of a worker's taste within each of a few topics, which ties their errors together
    copiers: float = 0.0  # share of workers who mostly pass on the answers of one mediocre machine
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
        skill=random.uniform(1.3, 3.0) + 1.5 * np.log(classes - 1),
        lean=random.uniform(0.1, 1.2),
        spammers=random.uniform(0, 0.35),
        difficulty=random.uniform(0, 0.7),
        ambiguity=random.uniform(0, 0.9),
        schools=random.choice([0, 0.4, 0.8]),
        inequality=random.uniform(0.3, 1.3),
        likeness=random.choice([0, 0.4, 0.7]) * (classes > 2),
        slant=random.uniform(0, 0.6),
        quirks=random.uniform(0, 0.7),
        topics=random.choice([0, 0, 0.7, 1.4]),
        copiers=random.choice([0, 0, 0.15, 0.3]),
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
    twins = np.arange(crowd.classes) // 2
    looks = np.maximum(np.eye(crowd.classes), crowd.likeness * (twins[:, None] == twins))
    quirk = random.normal(0, crowd.quirks, (crowd.workers, crowd.classes, crowd.classes))
    topic = random.choice(len(TOPIC_SHARES), crowd.items, p=TOPIC_SHARES)
    taste = random.normal(0, crowd.topics, (crowd.workers, len(TOPIC_SHARES), crowd.classes))

    seen = (skill[worker] * clarity[item])[:, None] * looks[truth[item]] + random.normal(0, crowd.slant, crowd.classes)
    seen += crowd.ambiguity * pull[item] + school[worker, None] * split[item]
    seen += quirk[worker, truth[item]] + taste[worker, topic[item]]
    label = (seen * is_careful[worker, None] + lean[worker] + random.gumbel(size=seen.shape)).argmax(axis=1)
    machine = (crowd.skill / 2 * looks[truth] + random.gumbel(size=pull.shape)).argmax(axis=1)
    is_copied = (random.random(crowd.workers) < crowd.copiers)[worker] & (random.random(len(item)) < 0.8)
    label = np.where(is_copied, machine[item], label)
    classes = pd.Index([f"class {code}" for code in range(crowd.classes)])
    return Votes(item, worker, label, pd.RangeIndex(crowd.items), pd.RangeIndex(crowd.workers), classes), truth
