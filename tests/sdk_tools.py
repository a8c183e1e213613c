"""The ways that tests call the C library."""

import ctypes
import dataclasses
import os
import re
from contextlib import contextmanager
from ctypes import POINTER, c_bool, c_char, c_char_p, c_float, c_size_t, c_uint32, c_uint64
from functools import cache

import numpy as np
import pytest
from support import ROOT, RandomGraph, need, rsr, run
from temporal_support import random_temporal_model

from rsr_runtime.model import Model, write_model

SDK = ROOT / "sdk"
SAMPLE_BUNDLE = ROOT / "tests" / "stored" / "format1.rsr"
APIS = ["vulkan", "opengl", "opengl-es", "d3d12"]
HALVES = ("half-storage", "half")
STRESS_FRAMES = int(os.environ.get("RSR_STRESS_FRAMES", 60))
OK, ARGUMENT, DAMAGED_BUNDLE, NEWER_BUNDLE, SIZE, DEVICE, OUT_OF_MEMORY, FILE = range(8)


def exported(folder, model, *options):
    need("glslangValidator", "spirv-opt", "spirv-cross")
    if not isinstance(model, str):
        write_model(model, folder / "model.safetensors")
        model = folder / "model.safetensors"
    assert rsr("export", model, "--to", "bundle", "-o", folder / "model.rsr", *options) == 0
    return folder / "model.rsr"


def opaque(frame):
    return np.dstack([frame, np.full(frame.shape[:2], 255 if frame.dtype == np.uint8 else 1, frame.dtype)])


def run_checked(folder, *command, **options):
    """Runs a program of the library under Khronos's validation layer, which must report nothing."""
    log, checks = folder / "validation.log", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT"
    settings = {"log_filename": log, "report_flags": "error,warn,perf", "debug_action": "VK_DBG_LAYER_ACTION_LOG_MSG"}
    settings["enables"] = f"{checks},VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT"
    lines = (f"khronos_validation.{name} = {value}\n" for name, value in settings.items())
    (folder / "vk_layer_settings.txt").write_text("".join(lines))
    # The layer leaks, and so does lavapipe, by 48 bytes a pipeline. The layer reports any Vulkan object that we leak.
    (folder / "leaks.txt").write_text("leak:libVkLayer_khronos_validation\nleak:libvulkan_lvp\n")
    environment = {
        "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
        "VK_LAYER_SETTINGS_PATH": str(folder),
        "LSAN_OPTIONS": f"suppressions={folder / 'leaks.txt'}:print_suppressions=0",
        "GALLIVM_PERF": "nopt",  # on frames this small, compiling takes longer than running
    }
    log.unlink(missing_ok=True)
    result = run(*command, env=environment | os.environ, **options)
    if "vulkan" in command or "d3d12" in command:
        assert log.read_text() == ""  # only the layer makes this file
    return result


@dataclasses.dataclass
class Runner:
    """rsr-run, or a program like it."""

    program: object
    folder: object
    hlsl_tools: object  # called only for Direct3D

    def arguments(self, api):
        return ["--cache", self.hlsl_tools(), "--compiler", self.hlsl_tools() / "compile"] if api == "d3d12" else []

    def frames(self, api, bundle, stream, size, output_size, *options, dtype=np.uint8, channels=4):
        """Afterwards `precision` tells what ran."""
        sizes = ["{}x{}".format(*each) for each in (size, output_size)]
        command = self.program, api, bundle, sizes[0], "--size", sizes[1], "--time", *self.arguments(api), *options
        result = run_checked(self.folder, *command, input=stream)
        self.precision = re.search(r"MB, in ([a-z ]+)", result.stderr.decode())[1]
        return np.frombuffer(result.stdout, dtype).reshape(-1, *output_size[::-1], channels)


def temporal_stream(calls, *more):
    """For rsr-run, from a Python upscaler's arguments. `more` names those that follow the motion."""

    def parts(call):
        colour = call["frame"] if call["frame"].shape[2] == 4 else opaque(call["frame"])
        yield from (np.float32([*call["jitter"], call.get("reset", False)]), colour, np.float32(call["depth"]))
        yield np.float32(call["reprojection"] if call.get("motion") is None else call["motion"])
        yield from (np.float32(call[name]) if np.isscalar(call[name]) else call[name] for name in more)

    return b"".join(part.tobytes() for call in calls for part in parts(call))


def page_block(language):
    return re.search(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / "sdk.md").read_text(), re.S | re.M)[1]


def small_model():
    """Quick to compile, and unlike itself when flipped."""
    graph = RandomGraph()
    graph.conv("subpixels", graph.conv("features", "colour", 3, 4, 3, "prelu"), 4, 12, 1, gain=0.1)
    graph.add(
        "picture", "add", graph.add("shuffle", "shuffle", "subpixels"), graph.add("skip", "resize", "colour", factor=2)
    )
    return Model(("colour",), graph.nodes)


@cache
def temporal_model():
    return dataclasses.replace(random_temporal_model(), precisions=HALVES)


def structure(**fields):
    return type("Structure", (ctypes.Structure,), {"_fields_": list(fields.items())})


Size, Vector = structure(width=c_uint32, height=c_uint32), structure(x=c_float, y=c_float)
Error = structure(message=c_char * 512)
Memory = structure(**dict.fromkeys(("weights", "scratch", "history", "total"), c_uint64))
PLANES = "colour", "depth", "motion_vectors", "reactive", "output", "exposure", "transparency", "truth"
Textures = structure(**dict.fromkeys(PLANES, c_uint32), reserved=c_uint32 * 8)
Options = structure(
    **dict.fromkeys(("hdr", "srgb"), c_bool),
    **dict.fromkeys(("output_format", "alpha", "depth_kind"), c_uint32),
    infinite_far=c_bool,
    **dict.fromkeys(("near_plane", "far_plane"), c_float),
    **dict.fromkeys(("display_size_motion", "jittered_motion"), c_bool),
    reserved=c_uint64 * 4,
)
MaskSettings = structure(render_size=Size, scale=c_float, threshold=c_float, most=c_float, reserved=c_uint64 * 4)
Reprojection = structure(matrix=c_float * 16, y_flipped=c_bool, zero_to_one=c_bool)
Info = structure(
    **dict.fromkeys(("temporal", "needs_depth", "hdr", "srgb"), c_bool),
    **dict.fromkeys(("depth_kind", "output_format", "scale"), c_uint32),
    sharpness=c_float,
    terms=c_char_p,
    options=Options,
    reserved=c_uint64 * 4,
)
Settings = structure(
    bundle=c_char_p,
    bundle_size=c_size_t,
    max_render_size=Size,
    display_size=Size,
    half_precision=c_bool,
    float16_enabled=c_bool,
    unused_features=c_uint32,
    scratch_limit=c_uint32,
    options=POINTER(Options),
    float_only=c_bool,
    reserved=c_uint64 * 8,
)
Frame = structure(
    render_size=Size,
    output_size=Size,
    sharpness=c_float,
    jitter_offset=Vector,
    motion_vector_scale=Vector,
    reset=c_bool,
    reprojection=POINTER(Reprojection),
    pre_exposure=c_float,
    exposure=c_float,
    reserved=c_uint64 * 8,
)


class RefusalError(Exception):
    """Its arguments are the code and the message."""


@contextmanager
def refused(code, words):
    with pytest.raises(RefusalError, match=words) as caught:
        yield
    assert caught.value.args[0] == code


def texture(ctx, picture):
    picture = np.atleast_3d(picture)
    dtype = "f1" if picture.dtype == np.uint8 else "f4"
    return ctx.texture(picture.shape[1::-1], picture.shape[2], picture[::-1].tobytes(), dtype=dtype)


def read(texture):
    return np.frombuffer(texture.read(), np.uint8).reshape(texture.height, texture.width, 4)[::-1]


class Library:
    @staticmethod
    def build(folder):
        """As an engine would without CMake, from its sources alone."""
        need("gcc")
        run("gcc", "-std=c99", "-O2", "-s", "-shared", "-fPIC", *SDK.glob("src/*.c"), "-lm", "-o", folder / "rsr.so")

    def __init__(self, folder):
        self.path = folder / "rsr.so"
        self.c = ctypes.CDLL(str(self.path))
        self.c.rsr_render_size.restype, self.c.rsr_jitter_offset.restype = Size, Vector
        self.c.rsr_mip_bias.restype = c_float
        self.loader = ctypes.CDLL("libEGL.so.1").eglGetProcAddress

    def call(self, name, *arguments):
        error = Error()
        if code := getattr(self.c, f"rsr_{name}")(*arguments, ctypes.byref(error)):
            raise RefusalError(code, error.message.decode())

    def describe(self, bundle):
        info = Info()
        self.call("describe", bundle, c_size_t(len(bundle)), ctypes.byref(info))
        return info

    def memory(self, bundle, *sizes, api=1, **options):
        memory = Memory()
        self.call(
            "memory_needed", ctypes.byref(Settings(bundle, len(bundle), *sizes, **options)), api, ctypes.byref(memory)
        )
        return memory

    def create(self, bundle, *sizes, loader=None, options=None, **settings):
        options = None if options is None else ctypes.pointer(Options(**options))
        context, settings = ctypes.c_void_p(), Settings(bundle, len(bundle), *sizes, options=options, **settings)
        self.call("create_opengl", ctypes.byref(settings), loader or self.loader, ctypes.byref(context))
        return context

    def dispatch(self, context, textures, **frame):
        names = Textures(**{name: getattr(texture, "glo", texture) for name, texture in textures.items()})
        self.call("dispatch_opengl", context, ctypes.byref(names), ctypes.byref(Frame(**frame)))
