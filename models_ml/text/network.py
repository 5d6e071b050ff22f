"""What the CNN and the fine-tuned transformer share: a training loop, and prediction in batches."""

import math
from abc import abstractmethod
from typing import Any

import numpy as np
import torch
from torch import nn

from models_ml.text.model import Arrays, Examples, Features, TextModel

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


class NetworkModel(TextModel):
    """A model whose one feature block, `token_ids`, is padded on the right with `padding`."""

    is_slow = True
    epochs: int
    batch_size: int
    # A few hundred labels make so few batches that the usual epochs would end before anything is learned.
    fewest_steps: int

    @property
    def padding(self) -> int:
        return 0

    @abstractmethod
    def network(self, class_count: int) -> nn.Module:
        """An untrained network from token ids to scores."""

    @abstractmethod
    def optimizer(self, network: nn.Module, steps: int) -> tuple[Any, Any]:
        """The optimizer, and the function from a step to the factor on its learning rate."""

    def fit(self, examples: Examples, class_count: int) -> Arrays:
        torch.manual_seed(self.context.seed)
        network = self.network(class_count).to(DEVICE).train()
        batches = self._batches(len(examples.targets))
        optimizer, rate = self.optimizer(network, len(batches))
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, rate)
        targets = torch.as_tensor(examples.targets, dtype=torch.long, device=DEVICE)
        weights = torch.as_tensor(examples.balanced_weights(), device=DEVICE)
        for step, rows in enumerate(batches):
            scores = network(self._tensor(examples.features["token_ids"][rows]))
            losses = nn.functional.cross_entropy(scores, targets[rows], reduction="none")
            optimizer.zero_grad()
            (losses * weights[rows]).mean().backward()
            optimizer.step()
            schedule.step()
            self.context.tick(step / len(batches), "Training")
        learned = {name: values.cpu().numpy() for name, values in network.state_dict().items()}
        return {**learned, "class_count": np.array(class_count)}

    def scores(self, learned: Arrays, features: Features) -> np.ndarray:
        network = self.network(int(learned["class_count"]))
        network.load_state_dict({name: torch.tensor(learned[name]) for name in network.state_dict()})
        network.to(DEVICE).eval()
        ids = features["token_ids"]
        scores = np.empty((len(ids), int(learned["class_count"])))
        by_length = np.argsort((ids != self.padding).sum(axis=1), kind="stable")
        with torch.inference_mode():
            for start in range(0, len(ids), 128):
                rows = by_length[start : start + 128]
                scores[rows] = network(self._tensor(ids[rows])).cpu().numpy()
        return scores

    def _batches(self, count: int) -> list[np.ndarray]:
        rng = np.random.default_rng(self.context.seed)
        per_epoch = math.ceil(count / self.batch_size)
        epochs = self.context.settings.epochs or max(self.epochs, math.ceil(self.fewest_steps / per_epoch))
        return [rows for _ in range(epochs) for rows in np.array_split(rng.permutation(count), per_epoch)]

    def _tensor(self, ids: np.ndarray) -> torch.Tensor:
        """The batch without the columns that are all padding."""
        longest = max(1, (ids != self.padding).sum(axis=1).max())
        return torch.as_tensor(ids[:, :longest], dtype=torch.long, device=DEVICE)
