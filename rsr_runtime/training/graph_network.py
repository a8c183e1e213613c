"""Any model file as a PyTorch network: the reference for parity, and the start of fine-tuning."""

import dataclasses

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..errors import ModelError
from ..model import Model, Node
from .grey import Ties, grey_ties
from .network import Network, bilinear, trim
from .prelu import prelu


class GraphNetwork(Network):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model, self.margin = model, model.margin
        ties, padded = grey_ties(model), model.border == "zero"
        self.layers = nn.ModuleList(_Layer(node, padded, ties.get(node.name)) for node in model.nodes)

    def interior(self, pixels: Tensor) -> Tensor:
        height, width = (side - 2 * self.margin for side in pixels.shape[2:])
        first = self.model.inputs[0]
        results = {"colour": pixels[:, :3], "depth": pixels[:, 3:]} if first == "colour" else {first: pixels}
        last_reader = {name: node for node in self.model.nodes for name in node.inputs}
        for node, layer in zip(self.model.nodes, self.layers, strict=True):
            times, per = self.model.shapes[node.name].scale.as_integer_ratio()  # whole numbers, which a trace follows
            size = ((height * times + per - 1) // per, (width * times + per - 1) // per)
            results[node.name] = layer([results[name] for name in node.inputs], size)
            results = {name: value for name, value in results.items() if last_reader.get(name) is not node}
        picture = results[node.name]
        return trim(picture, int(picture.shape[2] - size[0]) // 2)

    def frozen(self) -> "GraphNetwork":
        """For inference alone: the weights are worked out once, and laid out channels-last."""
        for layer in self.requires_grad_(False).node_layers:
            for key, value in layer.weights().items():
                layer.fixed[key] = nn.Parameter(
                    value.contiguous(memory_format=torch.channels_last) if value.ndim == 4 else value, False
                )
        return self

    def to_model(self) -> Model:
        """What the first weights were safe in says nothing of these."""
        return dataclasses.replace(
            self.model, nodes=tuple(layer.to_node() for layer in self.node_layers), precisions=()
        )

    @property
    def node_layers(self) -> list["_Layer"]:
        return [layer for layer in self.layers if isinstance(layer, _Layer)]


class _Layer(nn.Module):
    """One node. Without padding, maps shrink about their centre, and an operation on two crops the larger."""

    centred: Tensor

    def __init__(self, node: Node, padded: bool, ties: Ties | None) -> None:
        super().__init__()
        self.node, self.padded, self.ties = node, padded, ties
        # Each array trains in units of its own size, so that one rate suits layers with constants folded in.
        self.units = {key: _unit(array) if array.ndim == 4 else 1.0 for key, array in node.weights.items()}
        self.arrays = nn.ParameterDict({key: torch.tensor(a / self.units[key]) for key, a in node.weights.items()})
        self.fixed = nn.ParameterDict()
        if node.op == "conv":
            weight = node.weights["weight"]
            zero_sum = np.abs(weight.sum(axis=(2, 3))).max(axis=0) < 1e-5 * np.abs(weight).max(axis=(0, 2, 3))
            self.register_buffer("centred", torch.tensor(zero_sum)[:, None, None], persistent=False)

    def weights(self) -> dict[str, Tensor]:
        if self.fixed:
            return dict(self.fixed)
        weights = {key: array * self.units[key] for key, array in self.arrays.items()}
        if self.node.op == "conv":  # kernels that sum to zero keep doing so, and flat colour keeps passing through
            weights["weight"] = weights["weight"] - weights["weight"].mean(dim=(2, 3), keepdim=True) * self.centred
        return {key: self.ties(value) for key, value in weights.items()} if self.ties else weights

    def to_node(self) -> Node:
        weights = {key: value.detach().float().cpu().numpy().copy() for key, value in self.weights().items()}
        return dataclasses.replace(self.node, weights=weights)

    def forward(self, sources: list[Tensor], size: tuple[int, int]) -> Tensor:
        node, weights = self.node, self.weights()
        smallest = min(int(source.shape[2]) for source in sources)
        first, *others = (trim(source, (int(source.shape[2]) - smallest) // 2) for source in sources)
        bias = weights.get("bias")
        match node.op:
            case "conv":
                result = functional.conv2d(first, weights["weight"], bias, padding=self.padded * node.kernel_size // 2)
                if node.activation == "prelu":
                    return prelu(result, weights["slope"])
                return result.relu_() if node.activation == "relu" else result
            case "conv_transpose":
                result = functional.conv_transpose2d(first, weights["weight"], bias, 2, 1, 1)
                return result[..., : size[0], : size[1]] if self.padded else trim(result, 2)
            case "add" | "qcu":
                result = first * others[0] if node.op == "qcu" else sum(others, first)
                return result if bias is None else result + bias[:, None, None]
            case "concat":
                return torch.cat([first, *others], 1)
            case "pool":
                return functional.max_pool2d(first, 3, 2, 1)
            case "shuffle":
                result = functional.pixel_shuffle(first, 2)
                return result[..., : size[0], : size[1]] if self.padded else result
            case "resize":
                if self.padded:
                    return functional.interpolate(first, size, mode="bilinear")
                return trim(bilinear(first, node.factor), node.factor)
            case "se_gate":
                hidden = functional.linear(first.mean(dim=(2, 3)), weights["squeeze_weight"], weights["squeeze_bias"])
                hidden = functional.prelu(hidden, weights["slope"])
                gate = functional.linear(hidden, weights["excite_weight"], weights["excite_bias"]).sigmoid()
                return first * gate[..., None, None]
            case _:
                raise ModelError(f"the operation {node.op!r} has no PyTorch form")


def _unit(weight: np.ndarray) -> float:
    """A power of two, so that dividing by it loses nothing."""
    return 2.0 ** round(float(np.log2(max(float(weight.std()), 1e-6) / 0.125)))


def with_depth_input(model: Model) -> Model:
    """The same model with a depth input whose weights are zero, so it starts by giving the same picture."""
    if model.needs_depth:
        return model
    first, *rest = model.nodes
    if model.task != "game" or first.op != "conv":
        raise ModelError("only a game model can take depth; leave out --depth, or start from 'balanced'")
    weight = np.pad(first.weights["weight"], ((0, 0), (0, 1), (0, 0), (0, 0)))
    widened = dataclasses.replace(first, inputs=("inputs",), weights={**first.weights, "weight": weight})
    nodes = (Node("inputs", "concat", ("colour", "depth")), widened, *rest)
    return dataclasses.replace(model, inputs=("colour", "depth"), nodes=nodes)
