"""An ONNX model with 8-bit convolutions, calibrated on real frames by ONNX Runtime's quantiser."""

import dataclasses
import logging
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
from onnxruntime import quantization

from ..frames.depth import DepthConvention, unit_depth
from ..frames.raw import RAW_WHITE
from ..model import Model
from ..quality.pairs import PairSpec, find_scenes
from .onnx_graph import export_onnx

MAX_SCENES = 24
CROP = 192
PERCENTILE = 99.999  # a few strong edges are clipped, so that all else gets finer steps


class _Frames(quantization.CalibrationDataReader):
    def __init__(self, feeds: Iterator[dict[str, np.ndarray]]) -> None:
        self._feeds = feeds

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def export_int8(model: Model, folders: Sequence[Path], sharpness: float, depth: DepthConvention) -> bytes:
    """The skip connection stays in float, so only the network's correction is rounded."""
    graph = export_onnx(_with_balanced_rounding(model), sharpness, depth)
    frames = _Frames(_feeds(model, folders, depth))
    extras = {"CalibPercentile": PERCENTILE, "OpTypesToExcludeOutputQuantization": ["Conv", "ConvTranspose"]}
    quieted = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with tempfile.TemporaryDirectory() as folder, redirect_stdout(None):
            path = Path(folder) / "int8.onnx"
            quantization.quantize_static(
                graph,
                path,
                frames,
                op_types_to_quantize=["Conv", "ConvTranspose"],
                per_channel=True,
                activation_type=quantization.QuantType.QUInt8,
                calibrate_method=quantization.CalibrationMethod.Percentile,
                extra_options=extras,
            )
            return path.read_bytes()
    finally:
        logging.disable(quieted)


def _with_balanced_rounding(model: Model) -> Model:
    """Puts kernels that sum to zero on the int8 grid so that they still do. Otherwise flat colour would shift."""
    nodes = []
    for node in model.nodes:
        weight = node.weights.get("weight")
        if (
            node.op == "conv"
            and weight is not None
            and np.abs(weight.sum(axis=(2, 3))).max() < 1e-5 * np.abs(weight).max()
        ):
            unit = np.abs(weight).max(axis=(1, 2, 3))[:, None, None] / 127 + 1e-30
            exact = weight.reshape(*weight.shape[:2], -1) / unit
            floor = np.floor(exact + 1e-3)
            # Rounding down leaves each sum short. The weights that lost most make that up, but none at the grid's end.
            shortfall = -floor.sum(axis=2, keepdims=True)
            lost = np.where(np.abs(exact) > 126.999, -np.inf, exact - floor)
            most_lost_first = np.argsort(-lost)
            rank = np.argsort(most_lost_first)
            levels = floor + (rank < shortfall)
            node = dataclasses.replace(node, weights={**node.weights, "weight": (levels * unit).reshape(weight.shape)})
        nodes.append(node)
    return dataclasses.replace(model, nodes=tuple(nodes))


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
