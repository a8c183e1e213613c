"""A model as an ONNX graph: NCHW floats in 0..1, of any height and width."""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ..errors import ModelError
from ..frames.depth import STANDARD_DEPTH, DepthConvention
from ..frames.sharpening import sharpening_share
from ..model import Model
from ..plan import Request
from ..plan.lowering import lower
from ..plan.stages import SOURCES, Stage, find_halos

OPSET, IR_VERSION = 17, 8
FAR = 2**31 - 1


class OnnxBuilder:
    def __init__(self, prefix: str = "") -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self._prefix = prefix

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """An input that is not a name becomes a constant: int64 if it holds integers, otherwise float32."""
        name = f"{self._prefix}{kind}_{len(self.nodes)}"
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self.nodes.append(helper.make_node(kind, names, [name], name, **attributes))
        return name

    def pad(self, name: str, margin: int) -> str:
        return self.op("Pad", name, [0, 0, margin, margin] * 2, mode="edge") if margin else name

    def crop(self, name: str, top: int, left: int, bottom: int, right: int) -> str:
        if not any((top, left, bottom, right)):
            return name
        return self.op("Slice", name, [top, left], [-bottom or FAR, -right or FAR], [2, 3])

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        name = f"{self._prefix}constant_{len(self.constants)}"
        self.constants.append(
            numpy_helper.from_array(array.astype(np.int64 if array.dtype.kind == "i" else np.float32), name)
        )
        return name


def export_onnx(model: Model, sharpness: float = 0, depth: DepthConvention = STANDARD_DEPTH) -> onnx.ModelProto:
    """For a single-frame model. training/temporal/to_onnx.py has the others."""
    graph = OnnxBuilder()
    picture = graph.op("Clip", _Translation(model, graph, depth).result, 0.0, 1.0)
    if sharpness:
        _sharpen(graph, picture, sharpness)
    graph.nodes[-1].output[0] = "picture"
    inputs = [_floats(name, model.shapes[name].channels, "height", "width") for name in model.inputs]
    outputs = [_floats("picture", 3, "out_height", "out_width")]
    return helper.make_model(
        helper.make_graph(graph.nodes, "rsr", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="rsr-runtime",
    )


def with_terms(file: bytes, terms: str) -> bytes:
    graph = onnx.load_from_string(file)
    graph.metadata_props.add(key="model_license", value=terms)  # the key that ONNX sets aside for it
    return bytes(graph.SerializeToString())


def _floats(name: str, *shape: int | str) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", *shape])


class _Translation:
    """Under the border "clamp" the input is padded once, and each map has just the margin that its readers need."""

    def __init__(self, model: Model, graph: OnnxBuilder, depth: DepthConvention) -> None:
        self._graph, self._padded, self._input = graph, model.border == "zero", model.inputs[0]
        stages = [stage for stage in lower(model, Request()) if stage.node or stage.op in SOURCES]
        self._margins = dict.fromkeys(stages, 0) if self._padded else find_halos(stages)
        self._names: dict[Stage, str] = {}
        for stage in stages:
            if not stage.node:
                self._names[stage] = _encode_depth(graph, depth) if stage.op == "depth" else self._input
            else:
                self._names[stage] = self._translate(stage, self._margins[stage])
        self.result = self._names[stages[-1]]

    def _read(self, stage: Stage, margin: int) -> str:
        if stage.op in SOURCES:
            return self._graph.pad(self._names[stage], margin)
        return self._graph.crop(self._names[stage], *[self._margins[stage] - margin] * 4)

    def _translate(self, stage: Stage, margin: int) -> str:
        assert stage.node
        op, weights, source = self._graph.op, stage.node.weights, stage.inputs[0]
        # Resize clamps at the border by itself.
        needed = (
            0
            if self._padded or (stage.op == "resize" and source.op in SOURCES and not margin)
            else stage.input_halo(margin)
        )
        first, *others = (self._read(read, needed) for read in stage.inputs)
        bias = [weights["bias"]] if "bias" in weights else []
        match stage.op:
            case "conv":
                result = op("Conv", first, weights["weight"], *bias, pads=[self._padded * stage.kernel_size // 2] * 4)
                if stage.node.activation == "prelu":
                    slope = weights["slope"]
                    return (
                        op("LeakyRelu", result, alpha=float(slope[0]))
                        if np.ptp(slope) == 0
                        else op("PRelu", result, slope[:, None, None])
                    )
                return op("Relu", result) if stage.node.activation == "relu" else result
            case "conv_transpose":
                spare = 2 * needed - margin
                result = op(
                    "ConvTranspose", first, weights["weight"], *bias, strides=[2, 2], pads=[spare + 1] * 2 + [spare] * 2
                )
            case "add" | "qcu":
                result = op("Mul" if stage.op == "qcu" else "Add", first, *others) if others else first
                return op("Add", result, bias[0][:, None, None]) if bias else result
            case "concat":
                return op("Concat", first, *others, axis=1)
            case "pool":
                return op("MaxPool", first, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
            case "shuffle":
                result = self._graph.crop(
                    op("DepthToSpace", first, blocksize=2, mode="CRD"), *[2 * needed - margin] * 4
                )
            case "resize":
                if source.scale2 == 1:
                    return op(
                        "Resize",
                        first,
                        "",
                        "",
                        op("Concat", op("Shape", first, end=2), self._size(stage), axis=0),
                        mode="linear",
                    )
                result = op("Resize", first, "", [1.0, 1.0, stage.factor, stage.factor], mode="linear")
                return self._graph.crop(result, *[stage.factor * needed - margin] * 4)
            case "se_gate":
                hidden = op(
                    "Conv",
                    op("GlobalAveragePool", first),
                    weights["squeeze_weight"][..., None, None],
                    weights["squeeze_bias"],
                )
                hidden = op("PRelu", hidden, weights["slope"][:, None, None])
                return op(
                    "Mul",
                    first,
                    op(
                        "Sigmoid", op("Conv", hidden, weights["excite_weight"][..., None, None], weights["excite_bias"])
                    ),
                )
            case _:
                raise ModelError(f"the operation {stage.op!r} has no ONNX form")
        # An odd side that was halved comes back one longer.
        return op("Slice", result, [0, 0], self._size(stage), [2, 3]) if source.scale2 == 1 else result

    def _size(self, stage: Stage) -> str:
        return self._graph.op("Mul", self._graph.op("Shape", self._input, start=2), stage.scale2 // 2)


def _encode_depth(graph: OnnxBuilder, convention: DepthConvention) -> str:
    op, (gain, offset) = graph.op, convention.nearness_terms
    raw = "depth"
    if convention.kind != "reversed":
        raw = op("Sub" if convention.kind == "standard" else "Div", 1.0, raw)
    level = op("Log", op("Add", op("Clip", op("Add", op("Mul", raw, gain), offset), 0.0, 1.0), 1e-4))
    return op("Tanh", op("Mul", op("Sub", level, op("AveragePool", graph.pad(level, 1), kernel_shape=[3, 3])), 8.0))


def _sharpen(graph: OnnxBuilder, picture: str, sharpness: float) -> str:
    op, around = graph.op, graph.pad(picture, 1)
    ring = [graph.crop(around, top, left, 2 - top, 2 - left) for top, left in ((0, 1), (2, 1), (1, 0), (1, 2))]
    greens = [op("Slice", name, [1], [2], [1]) for name in (picture, *ring)]
    darkest, brightest = op("Min", *greens), op("Max", *greens)
    amount = op("Sqrt", op("Div", op("Min", darkest, op("Sub", 1.0, brightest)), op("Add", brightest, 1e-30)))
    weight = op(
        "Div",
        op("Mul", amount, float(sharpening_share(sharpness))),
        op("Add", op("Mul", amount, 4.0), 3.0 * sharpness - 8),
    )
    detail = op("Sub", op("Sum", *ring), op("Mul", picture, 4.0))
    return op("Clip", op("Add", picture, op("Mul", weight, detail)), 0.0, 1.0)
