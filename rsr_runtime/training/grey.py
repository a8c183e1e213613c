"""Grey that stays grey, by construction.

On a grey frame the three colour channels are equal. Channels of a convolution are then equal too, if they have the same
bias and slope, and the same sum of weights over each class of equal inputs. When that reaches the picture's red, green
and blue, no grey frame can take a tint. Such channels still differ on colour, and their difference carries it.
"""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..model import Model, Node

Classes = Sequence[int]  # for each channel, the first channel that equals it on grey
ROUNDING = 1e-5  # of a layer's largest weight


class Ties(NamedTuple):
    """Matrices that average over each class of a convolution's inputs, and of its outputs."""

    inputs: Tensor
    outputs: Tensor

    def hold(self, weights: dict[str, Tensor], transposed: bool) -> dict[str, Tensor]:
        """The nearest weights that keep the outputs' classes."""
        inputs, outputs = (matrix.to(weights["weight"]) for matrix in self)
        kernel = weights["weight"].transpose(0, int(transposed))
        with torch.autocast(kernel.device.type, enabled=False):
            on_grey = torch.einsum("oihw,ij->ojhw", kernel, inputs)
            kernel = kernel - on_grey + torch.einsum("po,oihw->pihw", outputs, on_grey)
            others = {key: outputs @ values for key, values in weights.items() if key != "weight"}
        return others | {"weight": kernel.transpose(0, int(transposed))}


def grey_ties(model: Model) -> dict[str, Ties]:
    """By node, for each convolution that has channels in one class. A model that can tint grey has none."""
    classes = grey_classes(model)
    if len(set(classes[model.nodes[-1].name])) > 1:
        return {}
    return {
        node.name: Ties(averaging(classes[node.inputs[0]]), averaging(classes[node.name]))
        for node in model.nodes
        if node.op in ("conv", "conv_transpose") and len(set(classes[node.name])) < len(classes[node.name])
    }


def grey_classes(model: Model) -> dict[str, Classes]:
    classes: dict[str, Classes] = {name: range(model.shapes[name].channels) for name in model.inputs}
    classes["colour"] = [0, 0, 0]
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
