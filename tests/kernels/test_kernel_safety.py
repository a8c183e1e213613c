"""What running on a CPU hides: invalid accesses, races, and spills on real GPUs."""

import os
import re
import sys
from importlib.resources import files

import pytest
from support import ROOT, need, random_model, run
from temporal_support import random_temporal_model

from benchmarks.shader_cost.ampere import BUILT_INS
from rsr_runtime.model import load_model
from rsr_runtime.plan import PixelFormat, Request, Traits, Variant, make_plan
from rsr_runtime.plan.source import opencl_source

TEMPORAL_KINDS = ("chain", "graph")
SCRIPT = """
import sys, dataclasses, numpy as np
from support import noise, noise_bytes, random_model
from temporal_support import random_temporal_model, rough_frames
from rsr_runtime import Upscaler
from rsr_runtime.backends.opencl.devices import Device
from rsr_runtime.plan import Variant, fusion, source, tile_steps

shape, kind, fault = sys.argv[1:]
real = source.read_source
source.read_source = lambda name: real(name).replace(fault, "")
Device.kind = "discrete GPU"
variant = Variant(shape, group_size=32, tile=(16, 8), strip_width=16, batch=1)
if kind == "fast":  # the kernels of half precision, but for the arithmetic, which Oclgrind lacks
    model, variant = kind, dataclasses.replace(variant, precision="half-storage")
    as_half = fusion.takes_winograd
    fusion.takes_winograd = tile_steps.takes_winograd = lambda stage, _: as_half(stage, Variant(precision="half"))
else:
    model = random_temporal_model(kind) if kind in ("chain", "graph") else random_model(kind)
with Upscaler(model, variant=variant, sharpness=0.5, hdr=kind == "graph") as upscale:
    assert "Oclgrind" in upscale.device.name
    vars(upscale.device)["traits"] = dataclasses.replace(upscale.device.traits, vector_width=4, workers=2)
    if upscale.model.temporal:
        for upscale.sharpness, call in zip((0.5, 0), rough_frames((13, 3), 1 if kind == "graph" else 2)):
            upscale(**call, output_size=(35, 5))
    else:
        upscale(noise_bytes(3, 19, 3), noise(3, 19, 1))
    if kind == "tier":
        upscale(noise_bytes(9, 5, 4))
        upscale(noise(3, 5, 4), output_size=(7, 5))
        upscale(noise(3, 5, 4), output_size=(3, 2))
        upscale(noise(1, 9, 4), output_size=(1, 1))
"""


def under_oclgrind(shape, kind, fault="no fault"):
    need("oclgrind")
    environment = os.environ | {"PYTHONPATH": str(ROOT / "tests")}
    result = run(
        "oclgrind",
        "--data-races",
        "--build-options",
        "-Dalways_inline=noinline" if shape == "rows" and kind in TEMPORAL_KINDS else "",  # it lacks an alias hint
        "--local-mem-size",
        32768,
        sys.executable,
        "-c",
        SCRIPT,
        shape,
        kind,
        fault,
        env=environment,
        text=True,
    )
    return re.findall(
        "Invalid read|Invalid write|data race|divergence|Unaligned|FATAL ERROR", result.stderr
    ), result.stderr[:3000]


@pytest.mark.parametrize("kind", ["rendersr", "tier", "everything", *TEMPORAL_KINDS])
@pytest.mark.parametrize("shape", ["rows", "tiles", "layered"])
def test_no_invalid_access_or_race(shape, kind):
    findings, log = under_oclgrind(shape, kind)
    assert not findings, log


def test_no_invalid_access_or_race_in_half_precision():
    findings, log = under_oclgrind("tiles", "fast")
    assert not findings, log


def test_oclgrind_sees_a_missing_barrier():
    assert "data race" in under_oclgrind("tiles", "tier", " barrier(CLK_LOCAL_MEM_FENCE)")[0]


def test_those_runs_cover_every_operations_file():
    requests = [Request(sharpen=True, resample=resample) for resample in ("none", "enlarge", "shrink", "thumbnail")]
    plans = [make_plan(load_model("fast"), Request(), Traits(), Variant(precision="half"))]
    temporal_requests = [Request(PixelFormat("FLOAT32", hdr=True), sharpen=True)]
    for model in [*map(random_model, ("rendersr", "tier", "everything")), *map(random_temporal_model, TEMPORAL_KINDS)]:
        for shape in ("rows", "tiles", "layered"):
            for request in temporal_requests if model.temporal else requests:
                plans.append(make_plan(model, request, Traits(vector_width=4), Variant(shape)))
    used = {name for plan in plans for step in plan.steps for section in step.sections for name in section.files}
    present = {
        f"{folder}/{path.name}"
        for folder in ("rows", "tiles")
        for path in files("rsr_runtime.kernels").joinpath(folder).iterdir()
        if path.name.endswith(".cl")
    }
    always_included = {
        f"{folder}/{name}.cl" for folder in ("rows", "tiles") for name in ("dialect", "entry", "memory", "geometry")
    }
    assert present - used - always_included == {"tiles/conv_tensor.cl", "tiles/mma.cl"}


def installed_file(package, ending):
    return next(line for line in run("dpkg", "-L", package, text=True).stdout.splitlines() if line.endswith(ending))


def spills(source, vendor, folder):
    """Bytes of registers that do not fit, by the open compilers' count."""
    (folder / "k.cl").write_text(source)
    compile_ = "clang-15", "-cl-std=CL1.2", "-O3", "-S", "k.cl", "-o", "k.s"
    if vendor == "amd":
        library = installed_file("rocm-device-libs", "/opencl.bc").rpartition("/")[0]
        run(*compile_, "-target", "amdgcn-amd-amdhsa", "-mcpu=gfx1030", f"--rocm-device-lib-path={library}", cwd=folder)
        counts = re.findall(r"(?:ScratchSize|vgpr_spill_count): +(\d+)", (folder / "k.s").read_text())
    else:
        library = "-Xclang", "-mlink-builtin-bitcode", "-Xclang", installed_file("libclc-15", "nvptx64--nvidiacl.bc")
        run(
            *compile_,
            "-target",
            "nvptx64--nvidiacl",
            "-march=sm_80",
            "-Xclang",
            "-target-feature",
            "-Xclang",
            "+ptx70",
            *library,
            *BUILT_INS,
            cwd=folder,
        )
        counts = re.findall(
            r"(\d+) bytes (?:spill|stack)", run("ptxas", "-v", "-arch=sm_86", "k.s", cwd=folder, text=True).stderr
        )
    assert counts
    return sum(map(int, counts))


@pytest.mark.parametrize("vendor", ["amd", "nvidia"])
@pytest.mark.parametrize(
    "name", os.environ.get("RSR_SPILL_MODELS", "balanced rendersr syenet-x4 temporal-fast").split()
)
def test_default_gpu_kernels_do_not_spill(name, vendor, tmp_path):
    need("clang-15", "dpkg")
    if vendor == "nvidia" and not any(os.access(f"{folder}/ptxas", os.X_OK) for folder in os.get_exec_path()):
        pytest.skip("needs ptxas, from the CUDA toolkit")
    request, traits = Request(sharpen=True), Traits(shared_memory=48 << 10, constant_memory=60 << 10)
    plan = make_plan(load_model(name), request, traits, Variant())
    for step in plan.steps:
        assert spills(opencl_source(plan, step), vendor, tmp_path) == 0, step.name
