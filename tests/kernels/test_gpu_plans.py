"""What every GPU path promises: little scratch, room for many waves, cheap resampling, and no compiler warnings."""

import ctypes

import pytest
from parity_support import TOLERANCE, error, upscaler
from support import need, random_model, run
from temporal_support import random_temporal_model

from rsr_runtime.backends.glsl import enums
from rsr_runtime.backends.glsl.api import Gl
from rsr_runtime.export.glsl import PHONE
from rsr_runtime.model import load_model, shipped_models
from rsr_runtime.plan import PixelFormat, Request, Traits, Variant, make_plan
from rsr_runtime.plan.frame import Geometry
from rsr_runtime.plan.fusion import fused_groups
from rsr_runtime.plan.lowering import lower
from rsr_runtime.plan.request import resampling
from rsr_runtime.plan.schedule import make_schedule
from rsr_runtime.plan.source import glsl_source, opencl_source
from rsr_runtime.plan.tiles import launch_halos, store_maps

LARGE_GPU = Traits(shared_memory=48 << 10, constant_memory=60 << 10, buffer_limit=512 << 20, largest_buffer=2 << 30)
TEXTURE = PixelFormat(channels=4, rgba_target=True)


@pytest.mark.parametrize("name", shipped_models())
def test_scratch_stays_under_64_mib_up_to_4k(name):
    model, display = load_model(name), (3840, 2160)
    native = display[0] // model.scale, display[1] // model.scale
    for traits, precision in [(LARGE_GPU, "float"), (PHONE, "half")]:
        for size in [native, display if model.scale < 4 else (2560, 1440)]:
            request = Request(TEXTURE, sharpen=True, resample=resampling(model, size, display))
            plan = make_plan(model, request, traits, Variant(precision=precision))
            assert make_schedule(plan, Geometry(*size, *display)).total_bytes("scratch") < 64 << 20


@pytest.mark.parametrize("name", ["fast", "balanced", "quality", "temporal-fast"])
def test_shared_memory_leaves_room_for_eight_waves_on_a_deck(name):
    plan = make_plan(load_model(name), Request(), LARGE_GPU, Variant(precision="half"))
    assert all(step.shared_bytes <= 129 * step.group_size for step in plan.steps)  # 128 KB for 32 waves of 32


@pytest.mark.parametrize("name", ["fast", "balanced", "rendersr"])
@pytest.mark.parametrize("resample", ["none", "enlarge"])
def test_no_fp32_picture_passes_through_memory(name, resample):
    model = load_model(name)
    stages = lower(model, Request(sharpen=True, resample=resample))
    groups = fused_groups(stages, Traits(), Variant())
    pictures = {stage.inputs[0] for stage in stages if stage.op in ("stretch", "cas", "pack")}
    stored = store_maps(groups, launch_halos(groups), Variant())
    assert all(stored[picture].fixed_point for picture in pictures & stored.keys())
    assert len(pictures & stored.keys()) <= 1, "resampling, sharpening and packing share a launch"


@pytest.mark.parametrize("backend, kind", [("opencl", "tier"), ("glsl", "everything")])
def test_stretching_matches_from_the_inputs_size_to_many_times_that(backend, kind):
    with upscaler(random_model(kind), backend, "tiles") as upscale:
        for size in [(45, 70), (46, 139), (77, 105), (301, 71), (200, 333)]:
            assert error(upscale, 70, 45, size) < TOLERANCE, size
        assert error(upscale, 1, 1, (3, 2)) < TOLERANCE


def plans_with_every_kernel(precision):
    variant = Variant(precision=precision)
    yield make_plan(random_model("everything"), Request(TEXTURE, sharpen=True, resample="enlarge"), Traits(), variant)
    yield make_plan(random_model("rendersr"), Request(TEXTURE, resample="shrink"), Traits(), variant)
    yield make_plan(random_model("tier"), Request(TEXTURE, resample="thumbnail"), Traits(), variant)
    yield make_plan(random_temporal_model("graph"), Request(TEXTURE, resample="shrink"), Traits(), variant)
    hdr = PixelFormat("FLOAT16", 4, hdr=True)
    yield make_plan(load_model("temporal-balanced"), Request(hdr, sharpen=True), Traits(), variant)


@pytest.mark.parametrize("version, precision", [("430", "float"), ("310 es", "half-storage")])
def test_opengl_has_no_warning(version, precision, ctx):
    gl, log = Gl(ctx), ctypes.create_string_buffer(4096)
    for plan in plans_with_every_kernel(precision):
        for step in plan.steps:
            shader = gl.CreateShader(enums.COMPUTE_SHADER)
            gl.ShaderSource(shader, 1, (ctypes.c_char_p * 1)(glsl_source(plan, step, version).encode()), None)
            gl.CompileShader(shader)
            gl.GetShaderInfoLog(shader, len(log), None, log)
            gl.DeleteShader(shader)
            assert log.value.decode() == "", step.name


def test_vulkan_and_opencl_have_no_warning_in_half_arithmetic(tmp_path):
    need("glslangValidator", "clang-15")
    clang = "clang-15", "-cl-std=CL1.2", "-target", "spir64", "-fsyntax-only", "-Werror"
    for plan in plans_with_every_kernel("half"):
        for step in plan.steps:
            (tmp_path / "step.comp").write_text(glsl_source(plan, step, "450"))
            (tmp_path / "step.cl").write_text(opencl_source(plan, step))
            listing = run("glslangValidator", "-V", "-H", "step.comp", cwd=tmp_path, text=True).stdout
            assert "WARNING" not in listing, step.name
            # All that a host must enable.
            assert {line.split()[1] for line in listing.splitlines() if "Capability" in line} <= {"Shader", "Float16"}
            run(*clang, "step.cl", cwd=tmp_path)


def test_glslang_takes_opengls_half_shaders_as_they_ship(tmp_path):
    """Also with the functions that only NVIDIA's driver gets."""
    need("glslangValidator")
    for plan in plans_with_every_kernel("half"):
        for step in plan.steps:
            (tmp_path / "step.comp").write_text(glsl_source(plan, step))
            for defines in ([], ["-DBUILT_INS_WIDEN_HALVES"]):
                run("glslangValidator", "-l", *defines, "step.comp", cwd=tmp_path)


@pytest.mark.parametrize("name", [*shipped_models(), "graph"])
def test_plans_keep_to_the_limits_that_vulkan_and_es_guarantee(name):
    model = random_temporal_model(name) if name == "graph" else load_model(name)
    raw = model.task == "isp"
    request = Request(
        PixelFormat("FLOAT16", 4, hdr=not raw, raw=raw), sharpen=True, resample="enlarge", open_options=True
    )
    for precision in ("float", "half"):
        plan = make_plan(model, request, PHONE, Variant(precision=precision))
        for step in plan.steps:
            outputs = [each for each in step.resources if each.kind in ("storage", "image")]
            assert len(outputs) <= 4 and all(plan.bindings[each].opengl < 4 for each in outputs), step.name
            assert step.shared_bytes <= 16384 and step.group_size <= 128, step.name
