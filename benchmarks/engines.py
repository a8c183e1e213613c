"""The general inference engines, each in several set-ups so that its best can be taken. All use our weights."""

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import helper

from rsr_runtime.export.onnx_graph import OnnxBuilder, export_onnx
from rsr_runtime.export.subpixel import with_subpixel_convolutions
from rsr_runtime.model import Model
from rsr_runtime.training.graph_network import GraphNetwork

from .timing import Timer

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
import openvino

Runner = Callable[[], np.ndarray]
ENGINES = ("ONNX Runtime", "OpenVINO", "PyTorch")


def cpu_runners(model: Model, frame: np.ndarray, threads: int) -> Iterator[tuple[str, Runner]]:
    """(engine, runner) in fp32, from an 8-bit frame to an 8-bit frame."""
    forms = [model, *[with_subpixel_convolutions(model)] * any(node.op == "conv_transpose" for node in model.nodes)]
    for form in forms:
        floats = _fixed_size(export_onnx(form), frame)
        graph = _with_bytes(floats, frame).SerializeToString()
        yield "ONNX Runtime", _onnx_runtime(graph, frame, threads)
        yield "OpenVINO", _openvino(graph, frame, threads)
        yield "OpenVINO", _openvino_preprocessed(floats.SerializeToString(), frame, threads)
        for frozen in (False, True):
            yield "PyTorch", _pytorch(form, frame, threads, frozen)


def _fixed_size(graph: onnx.ModelProto, frame: np.ndarray) -> onnx.ModelProto:
    for axis, side in zip(
        graph.graph.input[0].type.tensor_type.shape.dim, (1, frame.shape[2], *frame.shape[:2]), strict=True
    ):
        axis.dim_value = side
    return graph


def _with_bytes(floats: onnx.ModelProto, frame: np.ndarray) -> onnx.ModelProto:
    before, after = OnnxBuilder("before_"), OnnxBuilder("after_")
    before.op(
        "Mul", before.op("Cast", before.op("Transpose", "frame", perm=[0, 3, 1, 2]), to=onnx.TensorProto.FLOAT), 1 / 255
    )
    before.nodes[-1].output[0] = floats.graph.input[0].name
    levels = after.op("Cast", after.op("Add", after.op("Mul", "picture", 255.0), 0.5), to=onnx.TensorProto.UINT8)
    result = after.op("Transpose", levels, perm=[0, 2, 3, 1])
    graph = helper.make_graph(
        [*before.nodes, *floats.graph.node, *after.nodes],
        "bytes",
        [helper.make_tensor_value_info("frame", onnx.TensorProto.UINT8, (1, *frame.shape))],
        [helper.make_tensor_value_info(result, onnx.TensorProto.UINT8, None)],
        [*before.constants, *floats.graph.initializer, *after.constants],
    )
    return helper.make_model(graph, opset_imports=floats.opset_import, ir_version=floats.ir_version)


def _onnx_runtime(graph: bytes, frame: np.ndarray, threads: int) -> Runner:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")  # it spins within a run, but not on our time
    session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    return lambda: session.run(None, {"frame": frame[None]})[0][0]


def _compile_openvino(network: openvino.Model, frame: np.ndarray, threads: int) -> Runner:
    settings = {
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": "f32",
        "PERFORMANCE_HINT": "LATENCY",
        "ENABLE_HYPER_THREADING": True,
    }
    request = (
        openvino.Core().compile_model(network, "CPU", settings | {"ENABLE_CPU_PINNING": False}).create_infer_request()
    )
    return lambda: request.infer([frame[None]], share_inputs=True, share_outputs=True)[0][0]


def _openvino(graph: bytes, frame: np.ndarray, threads: int) -> Runner:
    return _compile_openvino(openvino.Core().read_model(graph), frame, threads)


def _openvino_preprocessed(graph: bytes, frame: np.ndarray, threads: int) -> Runner:
    """With the conversions left to OpenVINO's own pre- and post-processing."""
    steps, constant = openvino.preprocess.PrePostProcessor(openvino.Core().read_model(graph)), np.float32
    for end in (steps.input(), steps.output()):
        end.tensor().set_element_type(openvino.Type.u8).set_layout(openvino.Layout("NHWC"))
        end.model().set_layout(openvino.Layout("NCHW"))
    steps.input().preprocess().convert_element_type(openvino.Type.f32).scale(255.0)
    ops = openvino.opset13
    steps.output().postprocess().custom(
        lambda picture: ops.add(ops.multiply(picture, constant(255)), constant(0.5)).output(0)
    )
    return _compile_openvino(steps.build(), frame, threads)


class _Bytes(torch.nn.Module):
    def __init__(self, model: Model, dtype: torch.dtype) -> None:
        super().__init__()
        self.network, self.dtype = GraphNetwork(model).to(dtype).frozen(), dtype

    def forward(self, frame: torch.Tensor) -> torch.Tensor:
        picture = self.network(frame[None].permute(0, 3, 1, 2).to(self.dtype).div_(255))  # channels-last in memory
        return picture.clamp_(0, 1).mul_(255).add_(0.5).to(torch.uint8)[0].permute(1, 2, 0).contiguous()


def _pytorch(model: Model, frame: np.ndarray, threads: int, frozen: bool) -> Runner:
    torch.set_num_threads(threads)
    network: torch.nn.Module = _Bytes(model, torch.float32).eval()
    pixels = torch.from_numpy(frame)
    if frozen:
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            network = traced = torch.jit.trace(network, pixels, check_trace=False)
            with suppress(RuntimeError):  # it fails on some SYENets, which then stay merely traced
                network = torch.jit.optimize_for_inference(traced)
    return torch.inference_mode()(lambda: network(pixels).numpy())


def cuda_timer(model: Model, frame: np.ndarray, half: bool) -> Timer:
    """Device time of PyTorch with cuDNN, channels-last, in a CUDA graph, and with TF32 off."""
    torch.backends.cudnn.benchmark, torch.backends.cudnn.allow_tf32 = True, False
    network, pixels = (
        _Bytes(model, torch.float16 if half else torch.float32).cuda().eval(),
        torch.from_numpy(frame).cuda(),
    )
    graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    with torch.no_grad():
        with torch.cuda.stream(side):
            for _ in range(3):
                network(pixels)
        torch.cuda.synchronize()
        with torch.cuda.graph(graph):
            picture = network(pixels)

    def timer(keep: object = (network, pixels, picture)) -> float:
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end))

    return timer
