"""Exports, each run by the program that it is meant for."""

import json
import re

import numpy as np
import onnx
import onnxruntime
import pytest
from manifest_host import ManifestHost
from support import levels_apart, need, noise, random_model, rsr, run, sample_frame

from rsr_runtime import Recorder, Upscaler
from rsr_runtime.data.images import read_rgb, write_picture
from rsr_runtime.export.onnx_graph import export_onnx
from rsr_runtime.model import load_model, shipped_models
from rsr_runtime.model.subpixel import with_subpixel_convolutions
from rsr_runtime.quality.metrics import psnr
from rsr_runtime.runtime.probe import probe_frame
from rsr_runtime.training.reference import reference_picture


def engine(model, frame, depth=None, **options):
    with Upscaler(model, **options) as upscale:
        return upscale(frame, depth)


def in_onnx_runtime(graph, *planes):
    session = onnxruntime.InferenceSession(graph)
    feeds = {
        given.name: np.atleast_3d(plane).transpose(2, 0, 1)[None]
        for given, plane in zip(session.get_inputs(), planes, strict=False)
    }
    return session.run(None, feeds)[0][0].transpose(1, 2, 0)


@pytest.mark.parametrize("name", [name for name in shipped_models() if not load_model(name).temporal])
def test_onnx_matches_at_any_size(name, tmp_path):
    assert rsr("export", name, "--to", "onnx", "-o", tmp_path / "m.onnx") == 0
    onnx.checker.check_model(tmp_path / "m.onnx", full_check=True)
    with Upscaler(name) as upscale:
        for size in [(1, 1), (37, 21), (24, 50)]:
            frame, depth = probe_frame(upscale.model, *size)
            frame = frame / np.float32(255)
            assert levels_apart(in_onnx_runtime(tmp_path / "m.onnx", frame, depth), upscale(frame, depth)) < 1e-4


@pytest.mark.parametrize("kind", ["rendersr", "everything"])
def test_onnx_holds_every_operation_and_sharpening(kind):
    frame, depth, model = noise(13, 17), noise(13, 17, 1)[..., 0], random_model(kind)
    for sharpness, tolerance in ((0, 1e-4), (0.7, 1e-3)):
        expected = reference_picture(model, frame, depth, sharpness)
        for form in (model, with_subpixel_convolutions(model)):
            assert (
                levels_apart(in_onnx_runtime(export_onnx(form, sharpness).SerializeToString(), frame, depth), expected)
                < tolerance
            )


def int8_export(name, frame, folder):
    Recorder(folder / "set").add(frame, engine("fast", frame))
    assert rsr("export", name, "--to", "onnx-int8", "--calibrate", folder / "set", "-o", folder / "m.onnx") == 0
    return folder / "m.onnx"


@pytest.mark.parametrize("name, convolutions", [("balanced", 7), ("rendersr", 3)])
def test_int8_runs_every_convolution_in_8_bits(name, convolutions, tmp_path):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(tmp_path / "optimised.onnx")
    onnxruntime.InferenceSession(int8_export(name, sample_frame()[:40, :40], tmp_path), options)
    graph = onnx.load(tmp_path / "optimised.onnx").graph
    assert [node.op_type for node in graph.node if "Conv" in node.op_type] == ["QLinearConv"] * convolutions
    kernels = [onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer if len(tensor.dims) == 4]
    assert 2 * 255 * max(np.abs(kernel.astype(int)).max() for kernel in kernels) < 2**15  # as x86 adds products


def test_int8_stays_close_and_keeps_flat_colour(tmp_path):
    frame = sample_frame()
    path = int8_export("balanced", frame, tmp_path)
    assert psnr(255 * in_onnx_runtime(path, frame / np.float32(255)), engine("balanced", frame)) > 42
    for level in (0, 128, 255):
        flat = 255 * in_onnx_runtime(path, np.full((9, 9, 3), level / 255, np.float32))
        assert levels_apart(flat, np.full((18, 18, 3), level)) < 0.01


def test_int8_sees_highlights_that_calibration_lacked(tmp_path):
    frame = sample_frame() // 4
    path = int8_export("balanced", frame, tmp_path)
    dark, bright = (255 * in_onnx_runtime(path, (frame + lift) / np.float32(255)) - lift for lift in (32, 160))
    assert levels_apart(dark, bright) < 0.01


@pytest.mark.parametrize(
    "name, target, options, engine_options",
    [
        ("balanced", "glsl", [], {}),
        ("syenet-x2", "glsl", ["--sharpness", 0], {}),
        (
            "fast",
            "glsl",
            ["--any-size", "--sharpness", 0.6, "--alpha", "straight"],
            {"output_size": (302, 182), "sharpness": 0.6, "alpha": "straight"},
        ),
        ("fast", "glsl-es", ["--half"], {}),
        ("balanced", "glsl-es", [], {}),
        ("rendersr-depth", "glsl", [], {}),
    ],
)
def test_an_export_runs_from_its_manifest_alone(name, target, options, engine_options, tmp_path, ctx):
    assert rsr("export", name, "--to", target, "-o", tmp_path, *options) == 0
    frame = np.dstack([sample_frame(), np.full((121, 201), 255, np.uint8)])
    frame[:30, :, 3] = 0 if "--alpha" in options else 255
    depth = noise(121, 201, 1)
    expected = engine(name, frame, depth, **engine_options)
    for scratch_limit in (None, 200_000):
        host = ManifestHost(ctx, tmp_path, (201, 121), expected.shape[1::-1], scratch_limit)
        assert levels_apart(host.run({"source": frame, "depth": depth}), expected) <= 1
    assert len(host.bands) > 1 or len(host.manifest["steps"]) == 1


@pytest.mark.parametrize(
    "name, options",
    [
        ("balanced", []),
        ("rendersr-depth", ["--hdr", "--alpha", "premultiplied", "--any-size", "--depth-kind", "reversed"]),
        ("syenet-x4", ["--half", "--srgb"]),
    ],
)
def test_shaders_compile_for_vulkan_metal_and_direct3d(name, options, tmp_path):
    need("glslangValidator", "spirv-cross")
    assert rsr("export", name, "--to", "glsl", "-o", tmp_path, *options) == 0
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    assert ("depth" in [resource["name"] for resource in manifest["resources"]]) == load_model(name).needs_depth
    for entry in manifest["steps"]:
        assert b"WARNING" not in run("glslangValidator", "-V", entry["file"], "-o", "pass.spv", cwd=tmp_path).stdout
        assert b"kernel void" in run("spirv-cross", "--msl", "pass.spv", cwd=tmp_path).stdout
        run("spirv-cross", "--hlsl", "--shader-model", 50, "pass.spv", "--output", "pass.hlsl", cwd=tmp_path)
        run("glslangValidator", "-D", "-V", "-S", "comp", "-e", "main", "pass.hlsl", "-o", "hlsl.spv", cwd=tmp_path)


@pytest.mark.parametrize("name, sharpness", [("fast", 0.5), ("balanced", 0), ("quality", 0), ("rendersr", 0)])
def test_the_mpv_shader_in_ffmpeg(name, sharpness, tmp_path):
    need("ffmpeg")
    frame = sample_frame()[:60, :80]
    write_picture(tmp_path / "in.png", frame)
    assert rsr("export", name, "--to", "mpv", "--sharpness", sharpness, "-o", tmp_path / "m.glsl") == 0
    assert max(len(re.findall("//!BIND", each)) for each in (tmp_path / "m.glsl").read_text().split("//!DESC")) <= 15
    scaling = "format=rgba,hwupload,libplacebo=w=iw*2:h=ih*2:custom_shader_path=m.glsl,hwdownload,format=rgba"
    run("ffmpeg", "-init_hw_device", "vulkan", "-i", "in.png", "-update", 1, "-vf", scaling, "out.png", cwd=tmp_path)
    inner = np.s_[12:-12, 12:-12]
    assert levels_apart(read_rgb(tmp_path / "out.png")[inner], engine(name, frame, sharpness=sharpness)[inner]) <= 2
