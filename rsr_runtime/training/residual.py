"""The network of the game tiers: a chain of convolutions that corrects a bilinear enlargement."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..model import GraphBuilder, Model
from .convrep import convolution_maker, kernel_of
from .grey import ALIKE, Classes, hidden_classes, tie
from .network import Network, bilinear, to_array, trim
from .prelu import Prelu

# Edges are a few hundredths high; this brings them to the unit scale that the optimiser expects.
CONTRAST = 8
LINEAR_GAIN = 2
CHANNELS_FOR_EACH_TRIPLE = 16  # a narrower chain has no channels to spare for colour, and corrects all three alike
SUBPIXELS = (0, 1, 2, 3) * 3


class ResidualNet(Network):
    """No biases, and first kernels that sum to zero: flat colour gets no correction, and contrast scales it.

    A linear filter beside the chain does the plain sharpening, which would otherwise use up its few channels.
    """

    def __init__(self, widths: Sequence[int], depth: bool = False, form: str = "plain") -> None:
        super().__init__()
        self.depth, self.margin = depth, len(widths)
        make = convolution_maker(form, padded=False, bias=False)
        self.hidden = nn.ModuleList(make(a, b, 3) for a, b in zip((3 + depth, *widths), widths, strict=False))
        self.activations = nn.ModuleList(Prelu(width) for width in widths)
        self.last = make(widths[-1], 12, 1)
        self.linear = nn.Parameter(torch.zeros(12, 3, 3, 3))

    def keep_grey(self) -> None:
        classes: Classes = [*ALIKE, *[3] * self.depth]
        for conv, activation in zip(self.hidden, self.activations, strict=True):
            width = len(kernel_of(conv)[0])
            inputs, classes = classes, hidden_classes(width, width // CHANNELS_FOR_EACH_TRIPLE)
            tie(conv, inputs, classes)
            tie(activation, inputs, classes)
        tie(self.last, classes, SUBPIXELS)
        tie(self, ALIKE, SUBPIXELS)  # the linear filter

    def _first_kernels(self) -> tuple[Tensor, Tensor]:
        """The chain's and the linear filter's."""
        weight, _ = kernel_of(self.hidden[0])
        return torch.cat([_centred(weight[:, :3]) * CONTRAST, weight[:, 3:]], 1), _centred(self.linear) * LINEAR_GAIN

    def interior(self, pixels: Tensor) -> Tensor:
        colour = trim(pixels[:, :3], self.margin - 1).contiguous(memory_format=torch.channels_last)
        with torch.autocast(pixels.device.type, enabled=False):  # differences of 8-bit values need all their bits
            first, linear = self._first_kernels()
            features, sharpening = functional.conv2d(pixels, first), functional.conv2d(colour, linear)
        for activation, conv in zip(self.activations, [*self.hidden[1:], self.last], strict=True):
            features = conv(activation(features))
        return trim(bilinear(colour, 2), 2) + functional.pixel_shuffle((features + sharpening) / CONTRAST, 2)

    def to_model(self) -> Model:
        graph, (first, linear) = GraphBuilder(), self._first_kernels()
        name = graph.add("inputs", "concat", "colour", "depth") if self.depth else "colour"
        kernels = [first, *(kernel_of(conv)[0] for conv in self.hidden[1:])]
        slopes = [activation.weight for activation in self.activations if isinstance(activation, Prelu)]
        for number, (kernel, slope) in enumerate(zip(kernels, slopes, strict=True), 1):
            name = graph.add(
                f"conv{number}", "conv", name, activation="prelu", weight=to_array(kernel), slope=to_array(slope)
            )
        graph.add("detail", "conv", name, weight=to_array(kernel_of(self.last)[0]) / CONTRAST)
        graph.add("linear", "conv", "colour", weight=to_array(linear) / CONTRAST)
        graph.add("shuffle", "shuffle", graph.add("subpixels", "add", "detail", "linear"))
        graph.add("picture", "add", "shuffle", graph.add("skip", "resize", "colour", factor=2))
        return Model(("colour", "depth") if self.depth else ("colour",), graph.nodes)


def _centred(kernel: Tensor) -> Tensor:
    return kernel - kernel.mean(dim=(2, 3), keepdim=True)
