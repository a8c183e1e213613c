"""Temporal models in ONNX, and the exports that cannot hold them."""

import numpy as np
import onnx
import onnxruntime
import pytest
from support import levels_apart, noise, refusal, rsr
from temporal_support import random_temporal_model, rough_frames

from rsr_runtime.model import load_model, write_model
from rsr_runtime.training.temporal import player
from rsr_runtime.training.temporal.step import stored


@pytest.fixture(autouse=True)
def state_in_floats(monkeypatch):
    """The graph rounds only the hidden channels."""
    monkeypatch.setattr(player, "stored", lambda state: state._replace(hidden=stored(state).hidden))


def exported(model, folder, *options):
    write_model(model, folder / "m.safetensors")
    assert rsr("export", folder / "m.safetensors", "--to", "onnx", *options, "-o", folder / "m.onnx") == 0
    onnx.checker.check_model(folder / "m.onnx", full_check=True)
    return onnxruntime.InferenceSession(folder / "m.onnx")


def in_onnx_runtime(session, display, calls):
    """As docs/exports.md says."""
    (width, height), channels = display, calls[0]["frame"].shape[2]
    cells = (height + 1) // 2, (width + 1) // 2
    state = {"history": np.zeros((1, channels, 2 * cells[0], 2 * cells[1])), "memory": np.zeros((1, 6, *cells))}
    if "pre_exposure" in calls[0]:
        state["gain"] = np.zeros(1)
    for call in calls:
        rows, columns = call["depth"].shape
        planes = {"colour": call["frame"], "reactive": call.get("reactive", np.zeros((rows, columns)))}
        planes |= {name: call[name] for name in ("depth", "motion")}
        feeds = {name: np.atleast_3d(plane).transpose(2, 0, 1)[None] for name, plane in planes.items()}
        feeds |= {"jitter": call["jitter"], "ratio": (width / columns, height / rows), "reset": [call is calls[0]]}
        feeds |= {name: [call[name]] for name in ("pre_exposure", "exposure") if name in call}
        picture, *kept = session.run(None, {name: np.float32(each) for name, each in (feeds | state).items()})
        state = dict(zip(state, kept, strict=True))
    return picture[0, :, :height, :width].transpose(1, 2, 0)


def in_pytorch(model, display, calls, **options):
    play = player.Player(model, display, **options)
    return [play(call["frame"], **{key: call[key] for key in call.keys() - {"frame"}}) for call in calls][-1]


@pytest.mark.parametrize("name", ["temporal-fast", "chain", "graph"])
def test_onnx_matches_pytorch_at_any_size(name, tmp_path):
    model = load_model(name) if name == "temporal-fast" else random_temporal_model(name)
    session = exported(model, tmp_path)
    for size, display in [((1, 1), (1, 1)), ((20, 14), (40, 28)), ((31, 20), (47, 57))]:
        calls = rough_frames(size, 4)
        calls[2]["motion"] = rough_frames(display, 1)[0]["motion"]
        assert levels_apart(in_onnx_runtime(session, display, calls), in_pytorch(model, display, calls)) < 2e-4


def test_onnx_takes_a_mask_bad_values_reversed_depth_and_sharpening(tmp_path):
    model = load_model("temporal-fast")
    session = exported(model, tmp_path, "--depth-kind", "reversed", "--sharpness", 0.6)
    calls = [call | {"reactive": noise(14, 20, 1)[..., 0] ** 4} for call in rough_frames((20, 14))]
    for place, name in enumerate(("frame", "depth", "motion", "reactive")):
        calls[1][name][3 * place, 4] = np.nan
    calls[1]["motion"][5, 15] = np.inf
    expected = in_pytorch(model, (31, 23), calls, sharpness=0.6)
    assert levels_apart(expected, in_pytorch(model, (31, 23), calls)) > 0.01
    reversed_calls = [call | {"depth": 1 - call["depth"]} for call in calls]
    assert levels_apart(in_onnx_runtime(session, (31, 23), reversed_calls), expected) < 1e-3


def test_onnx_takes_hdr_its_exposures_and_alpha(tmp_path, capsys):
    model = random_temporal_model()
    session, calls = exported(model, tmp_path, "--hdr", "--alpha", "independent"), rough_frames((20, 14), 5)
    for call, pre_exposure, exposure in zip(calls, (1, 1, 4, 4, 0.5), (0, 0, 0, 0.01, 0), strict=True):
        light = 100 * call["frame"] ** 6 * pre_exposure * (call is not calls[1])  # one is black
        call.update(frame=np.dstack([light, noise(14, 20, 1)]), pre_exposure=pre_exposure, exposure=exposure)
    expected = in_pytorch(model, (40, 28), calls, hdr=True)
    np.testing.assert_allclose(in_onnx_runtime(session, (40, 28), calls), expected, rtol=2e-3, atol=2e-3)
    straight = "export", "temporal-fast", "--to", "onnx", "--alpha", "straight", "-o", tmp_path / "other.onnx"
    assert "premultiplied" in refusal(capsys, *straight)


@pytest.mark.parametrize("kind, reason", [("mpv", "no jitter, depth or motion"), ("onnx-int8", "single-frame")])
def test_the_other_formats_refuse_with_the_reason(kind, reason, tmp_path, capsys):
    assert reason in refusal(capsys, "export", "temporal-fast", "--to", kind, "-o", tmp_path / "m")
    assert not (tmp_path / "m").exists()
