"""The graph, and the checks that make any `Model` safe to plan and run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from ..errors import ModelError
from .temporal import CONTROLS, FEATURES, FORMAT_2_CONTROLS, FORMAT_2_FEATURES, total_width

MAX_NODES = 64
MAX_CHANNELS = 256
MAX_SCALE = 4
MAX_WEIGHT = 1e6
INPUT_CHANNELS = {"colour": 3, "depth": 1, "raw": 4}
REDUCED_PRECISIONS = ("half-storage", "half", "tensor")
INPUT_SETS = (("colour",), ("colour", "depth"), ("raw",), ("features",))
TASKS = ("game", "sr", "lowlight", "isp", "temporal")
INPUT_COUNTS = {
    "conv": (1,),
    "conv_transpose": (1,),
    "add": (1, 2),
    "qcu": (2,),
    "concat": (2,),
    "pool": (1,),
    "shuffle": (1,),
    "resize": (1,),
    "se_gate": (1,),
}


@dataclass(frozen=True)
class Shape:
    """A feature map. Each of its sides is the input's times `scale`, rounded up."""

    channels: int
    scale: Fraction


@dataclass(frozen=True, eq=False)
class Node:
    """One operation. Its result goes by its name. docs/model-file.md defines every `op`."""

    name: str
    op: str
    inputs: tuple[str, ...]
    weights: Mapping[str, np.ndarray] = field(default_factory=dict)
    activation: str = "none"
    factor: int = 1

    @property
    def kernel_size(self) -> int:
        return int(self.weights["weight"].shape[-1])


@dataclass(frozen=True, eq=False)
class Model:
    """Nodes in running order; the last one is the result. Construction refuses an inconsistent graph."""

    inputs: tuple[str, ...]
    nodes: tuple[Node, ...]
    border: str = "clamp"
    task: str = "game"
    sharpness: float = 0.0
    description: str = ""
    features: tuple[str, ...] = ()  # of a temporal model: the names of its input channels in order, from temporal.py,
    controls: tuple[str, ...] = ()  # and of its outputs
    precisions: tuple[str, ...] = ()  # beside float, those in which these weights were shown to be right
    shapes: Mapping[str, Shape] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        _require(self.inputs in INPUT_SETS, "the inputs must be colour, colour and depth, raw, or features")
        _require(self.border in ("clamp", "zero"), "the border must be 'clamp' or 'zero'")
        _require(self.task in TASKS, f"the task must be one of {', '.join(TASKS)}")
        _require((self.task == "isp") == ("raw" in self.inputs), "the task 'isp' and the input 'raw' go together")
        _require(self.temporal == ("features" in self.inputs), "the task 'temporal' and 'features' go together")
        _require(0 <= self.sharpness <= 1, "the sharpness must be from 0 to 1")
        _require(1 <= len(self.nodes) <= MAX_NODES, f"a graph has 1 to {MAX_NODES} nodes")
        _require(sum(node.op == "se_gate" for node in self.nodes) <= 1, "a graph has at most one gate")
        _require(set(self.precisions) <= set(REDUCED_PRECISIONS), f"the precisions are among {REDUCED_PRECISIONS}")
        if self.temporal and not self.features and not self.controls:
            object.__setattr__(self, "features", FORMAT_2_FEATURES)
            object.__setattr__(self, "controls", FORMAT_2_CONTROLS)
        for kind, names, known in (("feature", self.features, FEATURES), ("control", self.controls, CONTROLS)):
            _require(bool(names) == self.temporal, f"a temporal model names its {kind}s, and no other model does")
            _require(len(set(names)) == len(names), f"a {kind} is named twice")
            for name in names:
                _require(name in known, f"the {kind} {name[:40]!r} is unknown; a newer release may have it")
        widths = INPUT_CHANNELS | {"features": total_width(self.features, FEATURES)}
        shapes = {name: Shape(widths[name], Fraction(1)) for name in self.inputs}
        for node in self.nodes:
            try:
                _require(node.name.isprintable() and 0 < len(node.name) <= 80, "its name is not 1 to 80 characters")
                _require(node.name not in shapes, "its name is taken")
                _require(all(name in shapes for name in node.inputs), "it reads a result that does not exist yet")
                _require(self.border == "zero" or node.op not in ("pool", "se_gate"), "it needs the border 'zero'")
                shapes[node.name] = _result_shape(node, [shapes[name] for name in node.inputs])
            except ModelError as error:
                raise ModelError(f"node {node.name[:80]!r}: {error}") from None
        *inner, last = shapes
        unused = set(inner) - {name for node in self.nodes for name in node.inputs}
        _require(not unused, f"nothing reads {sorted(unused)}")
        if self.temporal:
            _require(self.border == "zero", "a temporal model needs the border 'zero'")
            controls = Shape(total_width(self.controls, CONTROLS), Fraction(1))
            _require(shapes[last] == controls, f"the last node must give {controls.channels} controls for each cell")
            _require(all(node.op != "se_gate" for node in self.nodes), "a temporal model cannot have a gate")
        else:
            _require(shapes[last].channels == 3 and shapes[last].scale >= 1, "the last node must give an RGB picture")
        object.__setattr__(self, "shapes", shapes)

    @property
    def temporal(self) -> bool:
        """Whether it accumulates jittered frames. Its graph then runs on cells of 2x2 display pixels, at any ratio."""
        return self.task == "temporal"

    @property
    def scale(self) -> int:
        """The output's sides over the input's, unless another size is asked for."""
        return 2 if self.temporal else int(self.shapes[self.nodes[-1].name].scale)

    @property
    def needs_depth(self) -> bool:
        return "depth" in self.inputs or self.temporal

    @property
    def parameter_count(self) -> int:
        return sum(array.size for node in self.nodes for array in node.weights.values())

    @property
    def macs_per_pixel(self) -> float:
        """Multiply-adds of the convolutions for one input pixel, or one cell, counted as direct convolutions."""
        convolutions = (node for node in self.nodes if node.op in ("conv", "conv_transpose"))
        return float(sum(n.weights["weight"].size * self.shapes[n.inputs[0]].scale ** 2 for n in convolutions))

    @property
    def margin(self) -> int:
        """How many input pixels beyond the frame a 'clamp' model reads."""
        margin = dict.fromkeys(self.inputs, Fraction(0))
        for node in self.nodes:
            own = node.kernel_size // 2 if node.op == "conv" else int(node.op in ("conv_transpose", "resize"))
            margin[node.name] = max(margin[name] + own / self.shapes[name].scale for name in node.inputs)
        return -int(-margin[self.nodes[-1].name] // 1) if self.border == "clamp" else 0


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise ModelError(problem)


def _result_shape(node: Node, sources: list[Shape]) -> Shape:
    _require(node.op in INPUT_COUNTS, f"the operation {node.op[:40]!r} is unknown")
    _require(len(sources) in INPUT_COUNTS[node.op], f"{node.op} does not take {len(sources)} inputs")
    _require(node.activation in (("none", "relu", "prelu") if node.op == "conv" else ("none",)), "wrong activation")
    _require(node.factor in ((2, 4) if node.op == "resize" else (1,)), "wrong factor")
    channels, scale = sources[0].channels, sources[0].scale
    _require(all(source.scale == scale for source in sources), "its inputs differ in size")
    required: dict[str, tuple[int, ...]] = {}
    optional: dict[str, tuple[int, ...]] = {}
    match node.op:
        case "conv":
            outputs, size = _extent(node, "weight", 0), _extent(node, "weight", 3)
            _require(size in (1, 3, 5), "a kernel is 1x1, 3x3 or 5x5")
            required, optional = {"weight": (outputs, channels, size, size)}, {"bias": (outputs,)}
            if node.activation == "prelu":
                required["slope"] = (outputs,)
            channels = outputs
        case "conv_transpose":
            outputs = _extent(node, "weight", 1)
            required, optional = {"weight": (channels, outputs, 3, 3)}, {"bias": (outputs,)}
            channels, scale = outputs, scale * 2
        case "add" | "qcu":
            _require(sources[-1].channels == channels, "its inputs differ in channels")
            optional = {"bias": (channels,)}
        case "concat":
            channels += sources[1].channels
        case "pool":
            scale /= 2
        case "shuffle":
            _require(channels % 4 == 0, "its channels are not a multiple of 4")
            channels, scale = channels // 4, scale * 2
        case "resize":
            scale *= node.factor
        case "se_gate":
            hidden = _extent(node, "squeeze_weight", 0)
            _require(1 <= hidden <= MAX_CHANNELS and scale == 1, "a gate works at the input's size")
            required = {
                "squeeze_weight": (hidden, channels),
                "squeeze_bias": (hidden,),
                "slope": (hidden,),
                "excite_weight": (channels, hidden),
                "excite_bias": (channels,),
            }
    _require(1 <= channels <= MAX_CHANNELS, f"a feature map has 1 to {MAX_CHANNELS} channels, not {channels}")
    _require(Fraction(1, 2) <= scale <= MAX_SCALE, f"a feature map is 1/2 to {MAX_SCALE} times the input's size")
    _check_weights(node, required, optional)
    return Shape(channels, scale)


def _extent(node: Node, key: str, axis: int) -> int:
    _require(key in node.weights and node.weights[key].ndim > axis, f"'{key}' is missing or has too few axes")
    return int(node.weights[key].shape[axis])


def _check_weights(node: Node, required: dict[str, tuple[int, ...]], optional: dict[str, tuple[int, ...]]) -> None:
    for key in required:
        _require(key in node.weights, f"'{key}' is missing")
    for key, array in node.weights.items():
        shape = (required | optional).get(key)
        _require(shape is not None, f"{node.op} takes no {key[:40]!r}")
        _require(array.shape == shape, f"'{key}' has shape {array.shape}, not {shape}")
        _require(array.dtype == np.float32, f"'{key}' is not float32")
        _require(bool((np.abs(array) <= MAX_WEIGHT).all()), f"'{key}' holds values that are not finite or absurd")
