"""Three graph convolutions and a linear output, for many trials side by side."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import nn
from torch.nn import functional

WIDTH = 16


class Hop:
    """Weighted sums over neighbours: a sparse matrix product that is fast in both directions on any device."""

    def __init__(self, matrix: sparse.csr_array, device: torch.device) -> None:
        self.forwards, self.backwards = (
            (
                torch.as_tensor(rows.indices, dtype=torch.long, device=device),
                torch.as_tensor(rows.indptr[:-1], dtype=torch.long, device=device),
                torch.as_tensor(rows.data, dtype=torch.float32, device=device),
            )
            for rows in (matrix, matrix.T.tocsr())
        )

    def __call__(self, values: torch.Tensor) -> torch.Tensor:
        return _Product.apply(values.flatten(1), self).unflatten(1, values.shape[1:])


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: torch.Tensor, hop: Hop) -> torch.Tensor:
        context.hop = hop
        return _multiply(values, *hop.forwards)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        return _multiply(gradient, *context.hop.backwards), None


def _multiply(values: torch.Tensor, columns: torch.Tensor, starts: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    return functional.embedding_bag(
        columns, values.detach().contiguous(), starts, mode="sum", per_sample_weights=weights
    )


@dataclass(frozen=True)
class Cone:
    """Just the rows that each layer needs in order to score some nodes."""

    inputs: torch.Tensor
    steps: list[tuple[torch.Tensor, Hop]]  # for layers two and three: the nodes' own rows, and their neighbours'

    @classmethod
    def around(cls, places: np.ndarray, walk: sparse.csr_array, inputs: torch.Tensor) -> "Cone":
        steps: list[tuple[torch.Tensor, Hop]] = []
        for _ in range(2):
            rows = walk[places]
            wider = np.union1d(places, rows.indices)
            own = torch.as_tensor(np.searchsorted(wider, places), device=inputs.device)
            steps.insert(0, (own, Hop(rows[:, wider], inputs.device)))
            places = wider
        return cls(inputs[torch.as_tensor(places, device=inputs.device)], steps)


def first_layer_inputs(features: np.ndarray, walk: sparse.csr_array, device: torch.device) -> torch.Tensor:
    """Each node's features beside its neighbours' mean. No weight comes before this, so trials share it."""
    return torch.as_tensor(np.hstack([features / 2, walk @ features]), dtype=torch.float32, device=device)


class GraphLayers(nn.Module):
    """Every parameter's first axis is the trial, and no trial's output depends on another's parameters."""

    def __init__(self, trials: int, inputs: int) -> None:
        super().__init__()
        self.first = _small(trials, WIDTH, inputs)
        self.own = _small(trials, 2, WIDTH, WIDTH)
        self.around = _small(trials, 2, WIDTH, WIDTH)
        self.biases = nn.Parameter(torch.zeros(trials, 3, WIDTH))
        self.output = _small(trials, WIDTH)
        self.offset = nn.Parameter(torch.zeros(trials))

    def forward(self, cone: Cone) -> torch.Tensor:
        """(nodes, trials)"""
        hidden = functional.linear(cone.inputs, self.first.flatten(0, 1), self.biases[:, 0].flatten()).relu_()
        hidden = hidden.unflatten(1, (-1, WIDTH))
        for layer, (own_rows, hop) in enumerate(cone.steps):
            own, around = hidden.index_select(0, own_rows), hop(hidden)
            change = _each_trial(own, self.own[:, layer]) + _each_trial(around, self.around[:, layer])
            # Starting from a plain average lets a few labels go a long way.
            hidden = (torch.lerp(own, around, 0.7) + change + self.biases[:, layer + 1]).relu_()
        return (hidden * self.output).sum(dim=2) + self.offset


def _small(*shape: int) -> nn.Parameter:
    return nn.Parameter(0.3 * torch.randn(shape) / shape[-1] ** 0.5)


def _each_trial(hidden: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    return torch.einsum("ntw,twv->ntv", hidden, weights)
