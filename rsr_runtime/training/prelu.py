"""PReLU with a vectorised backward pass. PyTorch's own takes a third of a small network's step on a CPU."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


class _Prelu(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: Tensor, slope: Tensor) -> Tensor:
        ctx.save_for_backward(features, slope)
        return functional.prelu(features, slope)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        features, slope = ctx.saved_tensors
        passed = torch.ops.aten.threshold_backward(gradient, features, 0)
        leaked = gradient - passed
        passed.addcmul_(leaked, slope[:, None, None])
        return passed, leaked.mul_(features).sum(0).sum((1, 2))


def prelu(features: Tensor, slope: Tensor) -> Tensor:
    return (_Prelu.apply if slope.requires_grad else functional.prelu)(features, slope.to(features.dtype))


class Prelu(nn.PReLU):
    def forward(self, input: Tensor) -> Tensor:
        return prelu(input, self.weight)
