"""An ONNX model with 8-bit convolutions, calibrated on real frames by ONNX Runtime's quantiser."""

import dataclasses
import logging
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnxruntime import quantization

from ..frames.depth import DepthConvention, unit_depth
from ..frames.raw import RAW_WHITE
from ..model import Model
from ..model.subpixel import with_subpixel_convolutions
from ..quality.pairs import PairSpec, find_scenes
from .onnx_graph import export_onnx

MAX_SCENES = 24
CROP = 192
# Of a weight. Without VNNI, x86 adds pairs of products in 16 bits, which larger weights would overflow.
TOP_LEVEL = 64
PERCENTILE = 99.99  # a few strong edges are clipped, so that all else gets finer steps


class _Frames(quantization.CalibrationDataReader):
    def __init__(self, feeds: Iterator[dict[str, np.ndarray]]) -> None:
        self._feeds = feeds

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def export_int8(model: Model, folders: Sequence[Path], sharpness: float, depth: DepthConvention) -> bytes:
    """The skip connection stays in float, so only the network's correction is rounded."""
    # ONNX Runtime has no 8-bit transposed convolution.
    graph = export_onnx(_with_balanced_rounding(with_subpixel_convolutions(model)), sharpness, depth)
    frames = _Frames(_feeds(model, folders, depth))
    extras = {"CalibPercentile": PERCENTILE, "TensorQuantOverrides": _input_ranges(graph, model)}
    quieted = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with tempfile.TemporaryDirectory() as folder, redirect_stdout(None):
            path = Path(folder) / "int8.onnx"
            quantization.quantize_static(
                graph,
                path,
                frames,
                op_types_to_quantize=["Conv"],
                reduce_range=True,
                per_channel=True,
                activation_type=quantization.QuantType.QUInt8,
                calibrate_method=quantization.CalibrationMethod.Percentile,
                extra_options=extras,
            )
            return path.read_bytes()
    finally:
        logging.disable(quieted)


def _input_ranges(graph: onnx.ModelProto, model: Model) -> dict[str, Any]:
    """A frame keeps its own 256 levels, however dark the frames that calibrate."""
    name = model.inputs[0]
    padded = [node.output[0] for node in graph.graph.node if node.op_type == "Pad" and node.input[0] == name]
    read = {node.input[0] for node in graph.graph.node if node.op_type == "Conv"}
    whole = {"scale": np.array(1 / 255, np.float32), "zero_point": np.array(0, np.uint8)}
    return {tensor: [whole] for tensor in (name, *padded) if tensor in read}


def _with_balanced_rounding(model: Model) -> Model:
    nodes = [
        dataclasses.replace(node, weights={**node.weights, "weight": _rounded(node.weights["weight"])})
        if node.op == "conv"
        else node
        for node in model.nodes
    ]
    return dataclasses.replace(model, nodes=tuple(nodes))


def _rounded(weight: np.ndarray) -> np.ndarray:
    """On the quantiser's grid, with each kernel's sum kept. Otherwise smooth areas and flat colour would shift."""
    unit = np.abs(weight).max(axis=(1, 2, 3))[:, None, None] / TOP_LEVEL + 1e-30
    exact = weight.reshape(*weight.shape[:2], -1) / unit
    floor = np.floor(exact + 1e-3)
    # Rounding down leaves each sum short. The weights that lost most make that up, but none at the grid's end.
    shortfall = np.rint((exact - floor).sum(axis=2, keepdims=True))
    lost = np.where(np.abs(exact) > TOP_LEVEL - 1e-3, -np.inf, exact - floor)
    most_lost_first = np.argsort(-lost)
    rank = np.argsort(most_lost_first)
    levels = floor + (rank < shortfall)
    return np.asarray(levels * unit, np.float32).reshape(weight.shape)


def _feeds(model: Model, folders: Sequence[Path], convention: DepthConvention) -> Iterator[dict[str, np.ndarray]]:
    spec = PairSpec(model.task, model.scale, model.needs_depth)
    scenes = [scene for folder in folders for scene in find_scenes(folder, spec)]
    pairs = [pair for scene in scenes[:: -(-len(scenes) // MAX_SCENES)] for pair in scene()]
    side = min(CROP, *(min(pair.source.shape[:2]) for pair in pairs))  # the quantiser wants one shape
    for pair in pairs:
        top, left = ((length - side) // 2 for length in pair.source.shape[:2])
        planes = {model.inputs[0]: pair.source / (RAW_WHITE if model.task == "isp" else 255)}
        if pair.depth is not None:
            planes["depth"] = unit_depth(pair.depth, convention.low_24_bits)[..., None]
        yield {
            name: plane[None, top : top + side, left : left + side].transpose(0, 3, 1, 2).astype(np.float32)
            for name, plane in planes.items()
        }
