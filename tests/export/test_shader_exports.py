"""The very text and SPIR-V that exports ship, before compilers that are stricter than Mesa's."""

import json

import numpy as np
import pytest
from manifest_host import ManifestHost
from sdk_tools import temporal_model
from support import levels_apart, need, rsr, run
from temporal_support import last_picture, rough_frames

from rsr_runtime import Upscaler
from rsr_runtime.export.bundle_plans import bundled_plans
from rsr_runtime.export.bundle_shaders import CHOICES, FORMATS, shader_pieces
from rsr_runtime.model import load_model, shipped_models, write_model


def manifest_of(folder, model, *options, to="glsl"):
    assert rsr("export", model, "--to", to, "-o", folder, *options) == 0
    return json.loads((folder / "manifest.json").read_text())


def joined(pieces, **choices):
    chosen = dict.fromkeys(CHOICES, 0) | choices
    return b"".join(piece.content for piece in pieces if not piece.values or chosen[piece.choice] in piece.values)


def half_launches(model, api):
    plans = [plan for plan in bundled_plans(model, [api]) if plan.like.variant.precision == "half"]
    return list({launch.glsl: launch for plan in plans for launch in plan.launches}.values())


@pytest.mark.parametrize("name", shipped_models())
def test_glsl_has_halves_exactly_where_the_file_vouches_and_glslang_takes_it(name, tmp_path):
    need("glslangValidator")
    vouched = [each for each in ("half-storage", "half") if each in load_model(name).precisions]
    assert manifest_of(tmp_path, name, "--half")["precision"] == [*vouched, "float"][0]
    assert manifest_of(tmp_path, name, "--float")["glsl_version"] == "430"
    manifest = manifest_of(tmp_path, name, "--sharpness", 0.5)
    assert manifest["precision"] == ["float", *vouched][-1]
    trees = [run("glslangValidator", "-i", tmp_path / step["file"]).stdout for step in manifest["steps"]]
    assert any(b"float16_t" in tree for tree in trees) == ("half" in vouched)


@pytest.mark.parametrize("name", shipped_models())
def test_glsl_es_keeps_within_what_is_guaranteed(name, tmp_path):
    light = [] if load_model(name).task in ("isp", "lowlight") else ["--hdr"]
    manifest = manifest_of(tmp_path, name, "--any-size", "--sharpness", 0.5, *light, to="glsl-es")
    outputs = {each["name"]: each["binding"] for each in manifest["resources"] if each["kind"] in ("storage", "image")}
    assert max(outputs.values()) < 4
    for step in manifest["steps"]:
        assert step["shared_bytes"] <= 16384 and step["group_size"] <= 128
        assert len(outputs.keys() & {*step["reads"], *step["writes"]}) <= 4


def test_glslang_takes_a_bundles_half_shaders_for_opengl(tmp_path):
    need("glslangValidator")
    for model in (temporal_model(), load_model("fast")):
        for launch in half_launches(model, "opengl"):
            (tmp_path / "step.comp").write_bytes(joined(shader_pieces(launch, "opengl"), HDR=1, FORMAT=5))
            run("glslangValidator", tmp_path / "step.comp")


def test_spirv_is_valid_in_every_format_and_may_ask_to_round_to_nearest(tmp_path):
    need("glslangValidator", "spirv-val", "spirv-dis")
    pieces = shader_pieces(half_launches(temporal_model(), "vulkan")[1], "vulkan")
    names = "Rgba8", "Rgba16f", "Rgba32f", "Rgba16", "Rgb10A2", "R11fG11fB10f"
    for number, (_, name) in enumerate(zip(FORMATS, names, strict=True)):
        (tmp_path / "cells.spv").write_bytes(joined(pieces, FORMAT=number, ROUNDING=number % 2))
        run("spirv-val", "--target-env", "vulkan1.0", tmp_path / "cells.spv")
        text = run("spirv-dis", tmp_path / "cells.spv", text=True).stdout
        assert f"2D 2 0 0 2 {name}\n" in text and ("RoundingModeRTE 16" in text) == number % 2


def test_a_host_with_no_half_arithmetic_runs_the_default_text_and_its_views(ctx, tmp_path):
    write_model(temporal_model(), tmp_path / "m.safetensors")
    manifest = manifest_of(tmp_path / "shaders", tmp_path / "m.safetensors", "--sharpness", 0.5)
    assert manifest["precision"] == "half" and any("view_of" in each for each in manifest["resources"])
    calls, host = rough_frames((21, 15)), ManifestHost(ctx, tmp_path / "shaders", (21, 15), (33, 27))
    for call in calls:
        constants = dict(zip(("jitter_x", "jitter_y"), call["jitter"], strict=True))
        picture = host.run(call | {"source": call["frame"]}, reset=call is calls[0], **constants)
    with Upscaler(temporal_model(), output_size=(33, 27), sharpness=0.5) as upscale:
        assert levels_apart(picture[..., :3], 255 * np.clip(last_picture(upscale, calls), 0, 1)) < 1
