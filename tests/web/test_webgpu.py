"""The export for WebGPU and the package in web/, in Dawn on lavapipe and in Chromium."""

import dataclasses
import json
import re
import shutil

import numpy as np
import pytest
from PIL import Image
from support import levels_apart, need, noise_bytes, refusal, run
from web_tools import Project, levels, moving_calls

from rsr_runtime import DepthConvention, Upscaler, jitter_offset, jittered_projection, render_settings
from rsr_runtime.export import webgpu
from rsr_runtime.frames.presets import PRESETS
from rsr_runtime.model import load_model, write_model

SIZE, DISPLAY = (37, 27), (73, 55)
PROJECTION = np.array([[1.2, 0, 0, 0], [0, 1.7, 0, 0], [0, 0, -1.01, -0.505], [0, 0, -1, 0]])


@pytest.fixture(scope="session")
def project(tmp_path_factory, worker_id):
    own = tmp_path_factory.getbasetemp()
    return Project(own if worker_id == "master" else own.parent)


@pytest.fixture(scope="session")
def tuned(project, tmp_path_factory):
    """The file of a model whose weights have all moved a little, and its export."""
    shipped, rng = load_model("temporal-fast"), np.random.default_rng(0)

    def moved(node):
        weights = {
            name: each * rng.normal(1, 0.02, each.shape).astype(each.dtype) for name, each in node.weights.items()
        }
        return dataclasses.replace(node, weights=weights)

    file = tmp_path_factory.mktemp("tuned") / "tuned.safetensors"
    write_model(dataclasses.replace(shipped, nodes=tuple(map(moved, shipped.nodes))), file)
    return file, project.export(file, "tuned")


@pytest.fixture(scope="session")
def single_frame(project):
    return project.export("fast", "fast")


def engine(model, calls, **options):
    with Upscaler(model, **options | {"precision": "float"}) as upscale:
        return np.stack([upscale(**call) for call in calls])


@pytest.mark.parametrize("hdr", [False, True])
def test_webgpu_in_float_and_half_matches_the_engine_over_32_moving_frames(project, tmp_path, hdr):
    calls, options = list(moving_calls(SIZE, 32, hdr)), {"hdr": hdr, "output_size": DISPLAY}
    *expected, forgetful = levels(engine("temporal-fast", [*calls, calls[-1] | {"reset": True}], **options))
    assert levels_apart(forgetful, expected[-1]) > 20, "the history must matter"
    floats, halves = (
        np.abs(levels(project.play(tmp_path, "temporal-fast", calls, precision=each, **options)) - np.float64(expected))
        for each in ("float", "half")
    )
    # A trained network is steep where it decides to forget, and there any rounding moves a few pixels further.
    for errors, share, rms in ((floats, 0.9995, 0.25), (halves, 0.998, 0.5)):
        assert (errors <= 2).mean() > share and np.sqrt(np.mean(errors**2)) < rms and errors.max() <= 30


def test_webgpu_takes_exposure_reactive_sharpening_and_the_displays_jittered_vectors(project, tmp_path):
    calls = list(moving_calls(SIZE, 6, hdr=True))
    for number, call in enumerate(calls):
        call["frame"][..., :3] *= 2.0**-number
        call["motion"] = np.resize(np.float32([0.5, -1]), (*DISPLAY[::-1], 2))
        call["reactive"] = noise_bytes(*SIZE[::-1], seed=number) // 3
        call |= {
            "pre_exposure": 2.0**-number,
            "exposure": np.float32([[0.7]]) if number > 2 else 3,
            "reset": number == 1,
        }
    options = {"output_size": DISPLAY, "hdr": True, "sharpness": 0.4, "alpha": "premultiplied"}
    options |= {"jittered_motion": True, "motion_scale": (1.5, -0.4)}
    pictures = project.play(tmp_path, "temporal-balanced", calls, precision="float", **options)
    assert levels_apart(levels(pictures), levels(engine("temporal-balanced", calls, **options))) <= 2


def test_webgpu_runs_a_tuned_model_with_a_matrix_for_motion_and_changing_viewports(project, tuned, tmp_path):
    file, folder = tuned
    step = np.eye(4) + np.outer([0.05, -0.03, 0.02, 0], [0, 0.1, 0, 1])
    calls = list(moving_calls(SIZE, 6))
    for number, call in enumerate(calls):
        del call["motion"]
        call["depth"] = 0.5 / (1 - call["depth"])
        call |= {"reprojection": PROJECTION @ step @ np.linalg.inv(PROJECTION), "viewport": (1, 2, 30 + number, 24)}
    options = {"output_size": DISPLAY, "depth_convention": DepthConvention("linear", 0.5, 50, zero_to_one=True)}
    pictures = project.play(tmp_path, folder, calls, precision="float", **options)
    assert levels_apart(pictures, engine(file, calls, **options)) <= 2


@pytest.mark.parametrize("options", [{"precision": "half"}, {"hdr": True, "output_size": (61, 45), "sharpness": 0.5}])
def test_webgpu_runs_a_single_frame_model(project, single_frame, tmp_path, options):
    calls = [{"frame": call["frame"]} for call in moving_calls(SIZE, 1, options.get("hdr"))]
    pictures = project.play(tmp_path, single_frame, calls, **{"precision": "float"} | options)
    assert levels_apart(levels(pictures), levels(engine("fast", calls, **options))) <= 2


def test_webgpu_bands_leave_no_seam(project, single_frame, tmp_path):
    folder = shutil.copytree(single_frame, tmp_path / "banded")
    manifest = json.loads((folder / "manifest.json").read_text())
    digests, _ = manifest.pop("sha256"), manifest.pop("checksum")
    for plan in manifest["plans"]:
        plan["bands"]["scratch_limit"] = 1
    (folder / "manifest.json").write_text(json.dumps(json.loads(webgpu.sealed(manifest)) | {"sha256": digests}))
    calls, options = [{"frame": noise_bytes(41, 19, 4)}], {"output_size": (29, 67), "sharpness": 0.5}
    assert (
        levels_apart(
            project.play(tmp_path, folder, calls, precision="float", **options), engine("fast", calls, **options)
        )
        <= 1
    )


def test_webgpu_helpers_give_pythons_numbers(project):
    display = (1283, 725)
    job = json.dumps({"display": display, "projection": PROJECTION.T.ravel().tolist()})
    given = json.loads(project.node("helpers.js", job))
    assert given.keys() == PRESETS.keys()
    for preset, numbers in given.items():
        size, bias = render_settings(display, preset, temporal=True)
        jitters = [jitter_offset(number, size, display) for number in range(80)]
        moved = jittered_projection(PROJECTION, jitters[5], size, top_row_first=True)
        expected = [*size, render_settings(display, preset).mip_bias, bias, *np.ravel(jitters), *moved.T.ravel()]
        np.testing.assert_allclose(numbers, expected, atol=1e-12)


def test_webgpu_failures_are_named(project, tuned):
    project.node("failures.js", tuned[1])


def test_webgpu_frames_allocate_nothing_and_resizes_leak_nothing(project, single_frame):
    project.node("memory.js", single_frame)


def test_webgpu_node_for_three_js_works_by_the_readmes_lines(project, tuned):
    lines = project.example("README.md", 0, "scenePass, renderPipeline, camera, mrt, output, velocity")
    project.node("three_node.js", lines, tuned[1])


def test_webgpu_example_in_the_manual_runs(project):
    project.node("manual.js", project.example("docs/web.md", 1, "device, display, projection, drawScene, present"))


def test_webgpu_page_in_chromium(project, tmp_path):
    need("chromium")
    run("node", "scripts/demo.js", "build", tmp_path / "site", cwd=project.source)
    project.node("page.js", shutil.which("chromium"), tmp_path / "site", tmp_path)
    upscaled, bilinear, native = (
        np.asarray(Image.open(tmp_path / f"{name}.png").convert("RGB").reduce(2), float)
        for name in ("upscaled", "bilinear", "native")
    )
    assert native.std() > 30, "the scene is there"
    upscaled_error, bilinear_error = upscaled - native, bilinear - native
    assert upscaled_error.std() < bilinear_error.std()
    assert np.ptp(upscaled_error.mean((0, 1))) < 5, "no tint"


def test_webgpu_cell_shader_indexes_no_local_array(tuned):
    """A GPU would keep such an array in memory, at many times the cost."""
    shaders = [path.read_text() for path in tuned[1].glob("*.wgsl")]
    assert any("enable f16" in shader for shader in shaders)
    assert not any(re.search(r"^var \w+: array", shader, re.M) for shader in shaders)


def test_webgpu_export_names_what_it_cannot_do(capsys, tmp_path, monkeypatch):
    export = "--to", "webgpu", "-o", tmp_path / "out"
    assert "game models" in refusal(capsys, "export", "syenet-isp", *export)
    assert "--hdr is chosen in JavaScript" in refusal(capsys, "export", "fast", *export, "--hdr")
    monkeypatch.setenv("PATH", "")
    assert "install Node.js" in refusal(capsys, "export", "fast", *export)
    assert not (tmp_path / "out").exists()
