"""A temporal model as an ONNX graph of one frame, traced from the Python step. Its state is inputs and outputs."""

import io
import warnings

import onnx
import torch
from torch import Tensor, nn

from ...frames.depth import STANDARD_DEPTH, DepthConvention
from ...model import Model
from ...model.temporal import HIDDEN_ZERO
from ..graph_network import GraphNetwork
from .playback import Call, play
from .step import State

OPSET = 17
RENDER, VECTORS = ("height", "width"), ("motion_height", "motion_width")
PIXELS, CELLS = ("out_height", "out_width"), ("cell_rows", "cell_columns")
TRACED_SIDES = dict(zip((*RENDER, *VECTORS, *PIXELS, *CELLS), (5, 7, 5, 7, 12, 16, 6, 8), strict=True))
BYTE = 256


def export_temporal_onnx(
    model: Model, sharpness: float = 0, depth: DepthConvention = STANDARD_DEPTH, hdr: bool = False, alpha: bool = False
) -> onnx.ModelProto:
    inputs: dict[str, tuple[int | str, ...]] = {
        "colour": (1, 3 + alpha, *RENDER),
        "depth": (1, 1, *RENDER),
        "motion": (1, 2, *VECTORS),
        "reactive": (1, 1, *RENDER),
        "jitter": (2,),
        "ratio": (2,),
        "reset": (1,),
        "history": (1, 3 + alpha, *PIXELS),
        "memory": (1, 6, *CELLS),
    }
    if hdr:
        inputs |= dict.fromkeys(("gain", "pre_exposure", "exposure"), (1,))
    outputs = {"picture": inputs["history"]}
    outputs |= {f"next_{name}": inputs[name] for name in ("history", "memory", "gain") if name in inputs}
    examples = tuple(
        torch.ones([int(TRACED_SIDES.get(str(side), side)) for side in shape]) for shape in inputs.values()
    )
    axes = {
        name: {axis: side for axis, side in enumerate(shape) if isinstance(side, str)}
        for name, shape in (inputs | outputs).items()
    }
    file = io.BytesIO()
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _OneFrame(model, sharpness, depth).eval(),
            examples,
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes=axes,
            opset_version=OPSET,
            dynamo=False,  # tracing takes seconds, and needs no further library
        )
    return onnx.load_from_string(file.getvalue())


class _OneFrame(nn.Module):
    def __init__(self, model: Model, sharpness: float, convention: DepthConvention) -> None:
        super().__init__()
        self.network, self.sharpness, self.convention = GraphNetwork(model).frozen(), sharpness, convention

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        colour, depth, motion, reactive, jitter, ratio, reset, history, memory, *for_hdr = inputs
        gain, *exposures = for_hdr or [torch.ones(1)]
        call = Call(colour, self._nearness(depth), motion, reactive, jitter, ratio, reset, *exposures)
        state = State(history, memory[:, :4], _unpacked(memory[:, 4:]))
        played = play(self.network.model, self.network, call, state, gain, self.sharpness, lambda exact: exact)
        next_memory = torch.cat([played.state.memory, _packed(played.state.hidden)], 1)
        return played.picture, played.state.history, next_memory, *[played.gain] * bool(for_hdr)

    def _nearness(self, depth: Tensor) -> Tensor:
        gain, offset = self.convention.nearness_terms
        return {"standard": 1 - depth, "reversed": depth, "linear": 1 / depth}[self.convention.kind] * gain + offset


def _packed(hidden: Tensor) -> Tensor:
    """The four hidden channels have 8 bits each, so two floats hold them exactly."""
    levels = (hidden * HIDDEN_ZERO).round()
    return levels[:, :2] + BYTE * levels[:, 2:]


def _unpacked(packed: Tensor) -> Tensor:
    upper = (packed / BYTE).round()
    return torch.cat([packed - BYTE * upper, upper], 1) / HIDDEN_ZERO
