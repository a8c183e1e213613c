"""Grey that stays grey, by construction.

On a grey frame the three colour channels are equal. Channels of a convolution are then equal too, if they have the same
bias and slope, and the same sum of weights over each class of equal inputs. When that reaches the picture's red, green
and blue, no grey frame can take a tint. Such channels still differ on colour, and their difference carries it.
"""

from collections.abc import Hashable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.parametrize import register_parametrization

from ..model import Model, Node

Classes = Sequence[int]  # for each channel, the first channel that equals it on grey
ALIKE = (0, 0, 0)  # red, green and blue
ROUNDING = 1e-5  # of a layer's largest weight


class Ties(nn.Module):
    """Called on a layer's kernel, bias or slopes, it gives the nearest ones that keep the outputs' classes."""

    inputs: Tensor
    outputs: Tensor

    def __init__(self, inputs: Classes, outputs: Classes, transposed: bool = False) -> None:
        super().__init__()
        self.register_buffer("inputs", averaging(inputs), persistent=False)
        self.register_buffer("outputs", averaging(outputs), persistent=False)
        self.output_axis = int(transposed)

    def forward(self, weight: Tensor) -> Tensor:
        with torch.autocast(weight.device.type, enabled=False):
            if weight.ndim == 1:
                return self.outputs @ weight
            kernel = weight.transpose(0, self.output_axis)
            on_grey = self.inputs @ kernel.flatten(2)
            moved = (self.outputs @ on_grey.flatten(1)).view_as(on_grey) - on_grey
            return (kernel + moved.view(kernel.shape)).transpose(0, self.output_axis)


def tie(layer: nn.Module, inputs: Classes, outputs: Classes) -> None:
    """Holds the layer's own parameters to these classes from now on."""
    if len(set(outputs)) < len(outputs):
        for name, _ in list(layer.named_parameters(recurse=False)):
            register_parametrization(layer, name, Ties(inputs, outputs, isinstance(layer, nn.ConvTranspose2d)))


def hidden_classes(width: int, triples: int) -> Classes:
    """The first channels go in threes, and can carry colour to the picture. The others only reach its brightness."""
    return [channel - channel % 3 if channel < 3 * triples else channel for channel in range(width)]


def grey_ties(model: Model) -> dict[str, Ties]:
    """By node, for each convolution that has channels in one class. A model that can tint grey has none."""
    classes = grey_classes(model)
    if len(set(classes[model.nodes[-1].name])) > 1:
        return {}
    return {
        node.name: Ties(classes[node.inputs[0]], classes[node.name], node.op == "conv_transpose")
        for node in model.nodes
        if node.op in ("conv", "conv_transpose") and len(set(classes[node.name])) < len(classes[node.name])
    }


def grey_classes(model: Model) -> dict[str, Classes]:
    classes: dict[str, Classes] = {name: range(model.shapes[name].channels) for name in model.inputs}
    classes["colour"] = ALIKE
    for node in model.nodes:
        sources = [classes[name] for name in node.inputs]
        match node.op:
            case "conv" | "conv_transpose":
                classes[node.name] = _convolution_classes(node, sources[0])
            case "add" | "qcu" | "pool" | "resize":
                biases = [node.weights["bias"].tolist()] if "bias" in node.weights else []
                classes[node.name] = _firsts(list(zip(*sources, *biases, strict=True)))
            case "concat":
                classes[node.name] = _firsts([(part, each) for part, source in enumerate(sources) for each in source])
            case "shuffle":
                classes[node.name] = _firsts([tuple(four) for four in np.reshape(sources[0], (-1, 4))])
            case _:
                classes[node.name] = range(model.shapes[node.name].channels)
    return classes


def averaging(classes: Classes) -> Tensor:
    same = torch.tensor(np.equal.outer(classes, classes)).float()
    return same / same.sum(1, keepdim=True)


def _convolution_classes(node: Node, inputs: Classes) -> Classes:
    kernel = node.weights["weight"].swapaxes(0, int(node.op == "conv_transpose"))
    on_grey = np.einsum("oihw,ij->ojhw", kernel, averaging(inputs).numpy()).reshape(len(kernel), -1)
    rows = np.column_stack([on_grey, *(values for key, values in node.weights.items() if key != "weight")])
    limit = ROUNDING * np.abs(kernel).max()
    return [int(np.argmax(np.abs(rows - row).max(axis=1) <= limit)) for row in rows]


def _firsts(signatures: list[Hashable]) -> Classes:
    return [signatures.index(signature) for signature in signatures]
