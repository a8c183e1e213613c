"""The network of the game tiers: a chain of convolutions that corrects a bilinear enlargement."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..model import GraphBuilder, Model
from .convrep import convolution_maker, kernel_of
from .network import Network, bilinear, to_array, trim
from .prelu import Prelu

# Edges are a few hundredths high; this brings them to the unit scale that the optimiser expects.
CONTRAST = 8


class ResidualNet(Network):
    """No biases, and first kernels that sum to zero: flat colour gets no correction, and contrast scales it."""

    def __init__(self, widths: Sequence[int], last_size: int = 3, depth: bool = False, form: str = "plain") -> None:
        super().__init__()
        self.depth = depth
        self.reach = len(widths) + last_size // 2
        make = convolution_maker(form, padded=False, bias=False)
        self.hidden = nn.ModuleList(make(a, b, 3) for a, b in zip((3 + depth, *widths), widths, strict=False))
        self.activations = nn.ModuleList(Prelu(width) for width in widths)
        self.last = make(widths[-1], 12, last_size)

    def _first_kernel(self) -> Tensor:
        weight, _ = kernel_of(self.hidden[0])
        colour = weight[:, :3] - weight[:, :3].mean(dim=(2, 3), keepdim=True)
        return torch.cat([colour * CONTRAST, weight[:, 3:]], 1)

    def interior(self, pixels: Tensor) -> Tensor:
        with torch.autocast(pixels.device.type, enabled=False):  # differences of 8-bit values need all their bits
            features = functional.conv2d(pixels, self._first_kernel())
        for activation, conv in zip(self.activations, [*self.hidden[1:], self.last], strict=True):
            features = conv(activation(features))
        skip = trim(bilinear(trim(pixels[:, :3], self.reach - 1), 2), 2)
        return skip + functional.pixel_shuffle(features, 2) / CONTRAST

    def to_model(self) -> Model:
        graph = GraphBuilder()
        name = graph.add("inputs", "concat", "colour", "depth") if self.depth else "colour"
        kernels = [self._first_kernel(), *(kernel_of(conv)[0] for conv in self.hidden[1:])]
        for number, (kernel, slope) in enumerate(zip(kernels, self.activations.parameters(), strict=True), 1):
            name = graph.add(
                f"conv{number}", "conv", name, activation="prelu", weight=to_array(kernel), slope=to_array(slope)
            )
        graph.add("subpixels", "conv", name, weight=to_array(kernel_of(self.last)[0]) / CONTRAST)
        graph.add("shuffle", "shuffle", "subpixels")
        graph.add("picture", "add", "shuffle", graph.add("skip", "resize", "colour", factor=2))
        return Model(("colour", "depth") if self.depth else ("colour",), graph.nodes)
