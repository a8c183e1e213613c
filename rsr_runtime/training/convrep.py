"""ConvRep: a convolution that trains as many parallel branches and fuses back into one."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .network import to_array

EXPANSION = 4
BRANCHES = {
    5: {"conv": (5, 5), "conv1": (1, 1), "conv2": (3, 3), "conv_crossh": (3, 1), "conv_crossv": (1, 3)},
    3: {"conv": (3, 3), "conv1": (1, 1), "conv_crossh": (3, 1), "conv_crossv": (1, 3)},
    1: {"conv": (1, 1)},
}


class ConvRep(nn.Module):
    """Parameter names are those of SYENet's official checkpoints.

    Branches without batch norm are merged before the forward pass, so they cost one plain convolution together.
    """

    def __init__(self, inputs: int, outputs: int, size: int, padding: int, bias: bool, batch_norm: bool) -> None:
        super().__init__()
        self.size, self.padding = size, padding
        self._plain: list[nn.Conv2d] = []
        self._normed: list[tuple[nn.Conv2d, nn.BatchNorm2d]] = []
        wide = EXPANSION * outputs
        for name, shape in BRANCHES[size].items():
            self._plain.append(nn.Conv2d(inputs, wide, shape, bias=bias))
            self.add_module(name, self._plain[-1])
            if batch_norm:
                self._normed.append((nn.Conv2d(inputs, wide, shape), nn.BatchNorm2d(wide)))
                self.add_module(f"{name}_bn", nn.Sequential(*self._normed[-1]))
        self.conv_out = nn.Conv2d(wide * (len(self._plain) + len(self._normed)), outputs, 1, bias=bias)

    def forward(self, features: Tensor) -> Tensor:
        if not (self.training and self._normed):
            return functional.conv2d(features, *self.fused(), padding=self.padding)
        weight, bias = self._mix([(conv.weight, conv.bias) for conv in self._plain])
        padded = functional.pad(features, [self.padding] * 4)
        branches = []
        for conv, norm in self._normed:
            top, left = ((self.size - side) // 2 for side in conv.kernel_size)
            branches.append(norm(conv(padded[..., top : padded.shape[2] - top, left : padded.shape[3] - left])))
        normed = torch.cat(branches, 1)
        mixed = functional.conv2d(normed, self.conv_out.weight[:, -normed.shape[1] :])
        return functional.conv2d(padded, weight, bias) + mixed

    def fused(self) -> tuple[Tensor, Tensor | None]:
        """The one convolution that equals all branches, with batch norm's running statistics."""
        branches = [(conv.weight, conv.bias) for conv in self._plain]
        folded: list[tuple[Tensor, Tensor | None]] = []
        for conv, norm in self._normed:
            assert norm.running_var is not None and norm.running_mean is not None and conv.bias is not None
            gain = norm.weight / torch.sqrt(norm.running_var + norm.eps)
            folded.append((conv.weight * gain[:, None, None, None], gain * (conv.bias - norm.running_mean) + norm.bias))
        return self._mix([*branches, *folded])

    def _mix(self, branches: list[tuple[Tensor, Tensor | None]]) -> tuple[Tensor, Tensor | None]:
        kernels = []
        for kernel, _ in branches:
            top, left = ((self.size - side) // 2 for side in kernel.shape[2:])
            kernels.append(functional.pad(kernel, [left, left, top, top]))
        stacked = torch.cat(kernels)
        mixer = self.conv_out.weight[:, : len(stacked), 0, 0]
        weight = torch.einsum("on,nihw->oihw", mixer, stacked)
        if self.conv_out.bias is None:
            return weight, None
        return weight, mixer @ torch.cat([bias for _, bias in branches if bias is not None]) + self.conv_out.bias


Convolution = nn.Conv2d | ConvRep
ConvolutionMaker = Callable[[int, int, int], Convolution]


def convolution_maker(form: str, *, padded: bool, bias: bool = True) -> ConvolutionMaker:
    """Makes convolutions of this form from (inputs, outputs, size). Batch norm is a bias, so it needs `bias`."""

    def make(inputs: int, outputs: int, size: int) -> Convolution:
        padding = size // 2 if padded else 0
        if form == "plain":
            return nn.Conv2d(inputs, outputs, size, padding=padding, bias=bias)
        return ConvRep(inputs, outputs, size, padding, bias, batch_norm=bias and form == "convrep")

    return make


def kernel_of(conv: nn.Module) -> tuple[Tensor, Tensor | None]:
    if isinstance(conv, ConvRep):
        return conv.fused()
    assert isinstance(conv, nn.Conv2d | nn.ConvTranspose2d)
    return conv.weight, conv.bias


def arrays_of(conv: nn.Module) -> tuple[np.ndarray, np.ndarray]:
    """Weight and bias in float64, ready for folding constants in."""
    weight, bias = kernel_of(conv)
    return to_array(weight), np.zeros(len(weight)) if bias is None else to_array(bias)
