"""Where torch computes, and how it takes a step."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn
from torch.optim.adam import adam


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@contextmanager
def one_thread() -> Iterator[None]:
    """Small steps gain little from threads and stall when cores are busy. Workers share the regions instead."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


class Adam:
    """torch's Adam without its Optimizer class, which spends longer importing the compiler than a region trains."""

    def __init__(self, model: nn.Module, decay: float = 0.0) -> None:
        self.parameters = list(model.parameters())
        self.decay = decay
        self.means = [torch.zeros_like(parameter) for parameter in self.parameters]
        self.squares = [torch.zeros_like(parameter) for parameter in self.parameters]
        self.counts = [parameter.new_zeros(()) for parameter in self.parameters]

    def step(self, loss: torch.Tensor, rate: float) -> None:
        gradients = [gradient.contiguous() for gradient in torch.autograd.grad(loss, self.parameters)]
        with torch.no_grad():
            adam(
                *(self.parameters, gradients, self.means, self.squares, [], self.counts),
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=rate,
                weight_decay=self.decay,
                eps=1e-8,
                maximize=False,
            )
