"""Temporal models in ONNX, and the exports that cannot hold them."""

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from support import levels_apart, noise, refusal, rsr
from temporal_support import played, random_temporal_model, rough_frames

from rsr_runtime.model import load_model, write_model
from rsr_runtime.training.reference import sharpen


def in_onnx_runtime(path, display, calls):
    """As docs/exports.md says."""
    session, (width, height) = onnxruntime.InferenceSession(path), display
    cells = (height + 1) // 2, (width + 1) // 2
    state = {"history": np.zeros((1, 3, 2 * cells[0], 2 * cells[1])), "memory": np.zeros((1, 6, *cells))}
    for call in calls:
        rows, columns = call["depth"].shape
        planes = {"colour": call["frame"], "reactive": call.get("reactive", np.zeros((rows, columns)))}
        planes |= {name: call[name] for name in ("depth", "motion")}
        feeds = {name: np.atleast_3d(plane).transpose(2, 0, 1)[None] for name, plane in planes.items()}
        feeds |= {"jitter": call["jitter"], "ratio": (width / columns, height / rows), "reset": [call is calls[0]]}
        picture, *kept = session.run(None, {name: np.float32(each) for name, each in (feeds | state).items()})
        state = dict(zip(state, kept, strict=True))
    return picture[0, :, :height, :width].transpose(1, 2, 0)


@pytest.mark.parametrize("name", ["temporal-fast", "temporal-balanced", "random"])
def test_onnx_matches_pytorch_at_any_size(name, tmp_path):
    model = random_temporal_model() if name == "random" else load_model(name)
    write_model(model, tmp_path / "m.safetensors")
    assert rsr("export", tmp_path / "m.safetensors", "--to", "onnx", "-o", tmp_path / "m.onnx") == 0
    onnx.checker.check_model(tmp_path / "m.onnx", full_check=True)
    for size, display in [((1, 1), (1, 1)), ((20, 14), (40, 28)), ((31, 20), (47, 57))]:
        calls = rough_frames(size, 4)
        assert (
            levels_apart(in_onnx_runtime(tmp_path / "m.onnx", display, calls), played(model, display, calls)[0]) < 2e-4
        )


def test_onnx_takes_a_mask_bad_values_reversed_depth_and_sharpening(tmp_path):
    options = "--depth-kind", "reversed", "--sharpness", 0.6
    assert rsr("export", "temporal-fast", "--to", "onnx", *options, "-o", tmp_path / "m.onnx") == 0
    calls = [call | {"reactive": noise(14, 20, 1)[..., 0] ** 4} for call in rough_frames((20, 14))]
    for place, name in enumerate(("frame", "depth", "motion", "reactive")):
        calls[1][name][3 * place, 4] = np.nan
    calls[1]["motion"][5, 15] = np.inf
    plain = torch.from_numpy(played(load_model("temporal-fast"), (30, 22), calls)[0])
    expected = sharpen(plain.permute(2, 0, 1)[None], 0.6)[0].permute(1, 2, 0).numpy()
    reversed_calls = [call | {"depth": 1 - call["depth"]} for call in calls]
    assert levels_apart(in_onnx_runtime(tmp_path / "m.onnx", (30, 22), reversed_calls), expected) < 1e-3


@pytest.mark.parametrize("kind, reason", [("mpv", "no jitter, depth or motion"), ("onnx-int8", "single-frame")])
def test_the_other_formats_refuse_with_the_reason(kind, reason, tmp_path, capsys):
    assert reason in refusal(capsys, "export", "temporal-fast", "--to", kind, "-o", tmp_path / "m")
    assert not (tmp_path / "m").exists()
