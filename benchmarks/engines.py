"""The general inference engines, each in several set-ups so that its best can be taken. All use our weights."""

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import helper

from rsr_runtime.export.onnx_graph import OnnxBuilder, export_onnx
from rsr_runtime.model import Model
from rsr_runtime.model.subpixel import with_subpixel_convolutions
from rsr_runtime.training.cudnn import ByteNetwork, network_input
from rsr_runtime.training.temporal.to_onnx import export_temporal_onnx

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
import openvino

Runner = Callable[[], np.ndarray]
ENGINES = ("ONNX Runtime", "OpenVINO", "PyTorch")


def cpu_runners(model: Model, frame: np.ndarray, inputs: dict[str, Any], threads: int) -> Iterator[tuple[str, Runner]]:
    """(engine, runner) in fp32, from an 8-bit frame to an 8-bit frame. `inputs` are the other arguments of our call."""
    forms = [model, *[with_subpixel_convolutions(model)] * any(node.op == "conv_transpose" for node in model.nodes)]
    feeds = [frame[None], *_other_feeds(model, frame, inputs)]
    for form in forms:
        floats = _fixed_size(export_temporal_onnx(form) if model.temporal else export_onnx(form), feeds)
        graph = _with_bytes(floats, frame).SerializeToString()
        yield "ONNX Runtime", _onnx_runtime(graph, feeds, threads)
        yield "OpenVINO", _openvino(graph, feeds, threads)
        yield "OpenVINO", _openvino_preprocessed(floats.SerializeToString(), feeds, threads)
        # Our temporal reference is made for small crops. On a whole frame it would be a needlessly slow peer.
        for frozen in () if model.temporal else (False, True):
            yield "PyTorch", _pytorch(form, network_input(frame, inputs), threads, frozen)


def _other_feeds(model: Model, frame: np.ndarray, inputs: dict[str, Any]) -> list[np.ndarray]:
    """In the graph's order, and converted beforehand. The state is not fed back, which spares the peers a copy."""
    height, width = frame.shape[:2]
    planes = [np.atleast_3d(inputs[name]).transpose(2, 0, 1)[None] for name in ("depth", "motion") if name in inputs]
    if model.temporal:
        planes += [np.zeros((1, 1, height, width)), np.array(inputs["jitter"]), np.full(2, 2), np.ones(1)]
        planes += [np.zeros((1, 3, 2 * height, 2 * width)), np.zeros((1, 6, height, width))]
    return [np.ascontiguousarray(plane, np.float32) for plane in planes]


def _fixed_size(graph: onnx.ModelProto, feeds: list[np.ndarray]) -> onnx.ModelProto:
    shapes = [feeds[0].transpose(0, 3, 1, 2).shape, *(feed.shape for feed in feeds[1:])]
    for given, shape in zip(graph.graph.input, shapes, strict=True):
        for axis, side in zip(given.type.tensor_type.shape.dim, shape, strict=True):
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
        [helper.make_tensor_value_info("frame", onnx.TensorProto.UINT8, (1, *frame.shape)), *floats.graph.input[1:]],
        [helper.make_tensor_value_info(result, onnx.TensorProto.UINT8, None), *floats.graph.output[1:]],
        [*before.constants, *floats.graph.initializer, *after.constants],
    )
    return helper.make_model(graph, opset_imports=floats.opset_import, ir_version=floats.ir_version)


def _onnx_runtime(graph: bytes, feeds: list[np.ndarray], threads: int) -> Runner:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")  # it spins within a run, but not on our time
    session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    named = {given.name: feed for given, feed in zip(session.get_inputs(), feeds, strict=True)}
    return lambda: session.run(None, named)[0][0]


def _compile_openvino(network: openvino.Model, feeds: list[np.ndarray], threads: int) -> Runner:
    settings = {
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": "f32",
        "PERFORMANCE_HINT": "LATENCY",
        "ENABLE_HYPER_THREADING": True,
    }
    request = (
        openvino.Core().compile_model(network, "CPU", settings | {"ENABLE_CPU_PINNING": False}).create_infer_request()
    )
    return lambda: request.infer(feeds, share_inputs=True, share_outputs=True)[0][0]


def _openvino(graph: bytes, feeds: list[np.ndarray], threads: int) -> Runner:
    return _compile_openvino(openvino.Core().read_model(graph), feeds, threads)


def _openvino_preprocessed(graph: bytes, feeds: list[np.ndarray], threads: int) -> Runner:
    """With the conversions left to OpenVINO's own pre- and post-processing."""
    steps, constant = openvino.preprocess.PrePostProcessor(openvino.Core().read_model(graph)), np.float32
    for end in (steps.input(0), steps.output(0)):
        end.tensor().set_element_type(openvino.Type.u8).set_layout(openvino.Layout("NHWC"))
        end.model().set_layout(openvino.Layout("NCHW"))
    steps.input(0).preprocess().convert_element_type(openvino.Type.f32).scale(255.0)
    ops = openvino.opset13
    steps.output(0).postprocess().custom(
        lambda picture: ops.add(ops.multiply(picture, constant(255)), constant(0.5)).output(0)
    )
    return _compile_openvino(steps.build(), feeds, threads)


def _pytorch(model: Model, frame: np.ndarray, threads: int, frozen: bool) -> Runner:
    torch.set_num_threads(threads)
    network: torch.nn.Module = ByteNetwork(model, torch.float32).eval()
    pixels = torch.from_numpy(frame)
    if frozen:
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            network = traced = torch.jit.trace(network, pixels, check_trace=False)
            with suppress(RuntimeError):  # it fails on some SYENets, which then stay merely traced
                network = torch.jit.optimize_for_inference(traced)
    return torch.inference_mode()(lambda: network(pixels).numpy())
