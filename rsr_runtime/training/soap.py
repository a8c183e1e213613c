"""SOAP (Vyas et al., 2024): Adam in the eigenbasis of each layer's gradient statistics.

Neighbouring pixels are so alike that plain Adam crawls along most directions of a kernel. Our layers are tiny, so
finding the eigenbasis costs next to nothing.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95
MEMORY = 0.99
REFRESH_STEPS = 20


class Soap(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[Tensor], lr: float) -> None:
        super().__init__(parameters, {"lr": lr})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is not None:
                    rows = len(parameter) if parameter.ndim > 1 else 1
                    direction = _direction(self.state[parameter], parameter.grad.reshape(rows, -1))
                    parameter.add_(direction.reshape(parameter.shape), alpha=-group["lr"])


def _direction(state: dict[str, Any], gradient: Tensor) -> Tensor:
    if not state:
        state.update(count=0, mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
        for side, size in zip(("rows", "columns"), gradient.shape, strict=True):
            state[side] = gradient.new_zeros(size, size)
            state[f"{side}_basis"] = torch.eye(size, dtype=gradient.dtype, device=gradient.device)
    count = state["count"] = state["count"] + 1
    left, right = state["rows_basis"], state["columns_basis"]
    state["mean"].lerp_(gradient, 1 - MOMENTUM)
    state["square"].lerp_((left.T @ gradient @ right).square_(), 1 - MEMORY)
    rotated = (left.T @ state["mean"] @ right) / state["square"].sqrt().add_(1e-12)
    correction = (1 - MEMORY**count) ** 0.5 / (1 - MOMENTUM**count)
    direction = left @ rotated.mul_(correction).clamp_(-2, 2) @ right.T

    state["rows"].addmm_(gradient, gradient.T, beta=MEMORY)
    state["columns"].addmm_(gradient.T, gradient, beta=MEMORY)
    if count % REFRESH_STEPS == 1:
        for axis, side in enumerate(("rows", "columns")):
            # One step of subspace iteration; Adam's second moments follow their directions through the sort.
            basis = state[f"{side}_basis"]
            moved = state[side] @ basis
            order = (basis * moved).sum(0).argsort(descending=True)
            moved = moved + 1e-6 * moved.norm() * basis
            columns = torch.nn.functional.normalize(moved[:, order], dim=0, eps=1e-30)
            state[f"{side}_basis"] = _orthonormal(columns)
            state["square"] = state["square"].index_select(axis, order)
    return direction


def _orthonormal(columns: Tensor) -> Tensor:
    """Of the accelerators, only CUDA is sure to have the factorisation. There, a trip to the host would stall it."""
    return torch.linalg.qr(columns if columns.is_cuda else columns.cpu()).Q.to(columns.device)
