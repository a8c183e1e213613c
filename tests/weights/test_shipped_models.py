"""The shipped weights keep their promises on the test sets."""

import json

import numpy as np
import pytest
from support import ROOT, noise, rsr, shared

from demo.scene.lettering import text_page
from rsr_runtime import Upscaler
from rsr_runtime.model import load_model, shipped_models
from rsr_runtime.quality.metrics import bicubic, psnr
from rsr_runtime.training.grey import grey_ties

GAMES = ("neverball", "openarena", "supertuxkart")
GAME_MODELS = ("fast", "balanced", "quality", "rendersr", "rendersr-depth")


@pytest.fixture(autouse=True)
def no_flip(monkeypatch):
    monkeypatch.setattr("rsr_runtime.quality.evaluation.flip", lambda *_: 0)  # slow, and not asked for


def evaluate(capsys, *arguments):
    assert rsr("evaluate", "--json", *arguments) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    "name, most_macs, floors",
    [
        ("fast", 2000, (0.45, 0.8)),
        ("balanced", 6000, (0.7, 1.2)),
        ("quality", 41000, (1.1, 1.7)),
        ("rendersr", 41000, (0.6, 1.1)),
        ("rendersr-depth", 41000, (0.6, 1.1)),
    ],
)
def test_game_models_beat_bicubic(name, most_macs, floors, capsys, monkeypatch):
    assert load_model(name).macs_per_pixel <= most_macs
    monkeypatch.setattr("rsr_runtime.quality.evaluation.ssim", lambda *_: 0)  # slow, and not asked for
    folders = [shared("data", "games", game, "test") for game in GAMES]
    for source, floor in zip(("lr", "lr_aa"), floors, strict=True):
        assert evaluate(capsys, *folders, "-m", name, "--input", source, "--sharpness", 0)["gain_db"] >= floor


@pytest.mark.parametrize(
    "name, folder, baseline, floor",
    [
        ("syenet-x2", "photos/Set5", (33.67, 0.9303), 36.3),
        ("syenet-x4", "photos/Set5", (28.43, 0.8111), 30.0),
        ("syenet-lowlight", "lowlight/LOL/eval15", (7.77, 0.195), 20.5),
    ],
)
def test_photo_models_reach_their_floors_by_the_published_protocol(name, folder, baseline, floor, capsys):
    result = evaluate(capsys, shared("data", folder), "-m", name)
    assert result["baseline"]["psnr"] == pytest.approx(baseline[0], abs=0.02)
    assert result["baseline"]["ssim"] == pytest.approx(baseline[1], abs=1e-3)
    assert result["model"]["psnr"] >= floor


def test_the_raw_model_beats_bilinear_demosaicing(capsys):
    assert evaluate(capsys, shared("data", "photos", "Set14"), "-m", "syenet-isp")["gain_db"] >= 3


def test_every_model_has_a_page():
    assert len(shipped_models()) == 11
    assert all(
        "rsr train" in (ROOT / "weights" / f"{name}.md").read_text(encoding="utf-8") for name in shipped_models()
    )


@pytest.mark.parametrize("name", GAME_MODELS)
def test_strokes_end_where_they_end(name):
    page = np.full((32, 32, 3), 255, np.uint8)
    page[10:16, 10:21:2] = 0
    assert in_levels(name, page)[36:].min() > 255 - 16
    assert in_levels(name, 255 - page)[36:].max() < 16


@pytest.mark.parametrize("name", [*GAME_MODELS, "syenet-x2", "syenet-x4"])
def test_any_grey_frame_stays_grey(name):
    dither = np.repeat(noise(48, 48, 1) > 0.5, 3, 2) * np.uint8(255)
    assert grey_ties(load_model(name)) and np.ptp(in_levels(name, dither), axis=2).max() <= 1


@pytest.mark.parametrize("height", [9, 14])
def test_small_text_gains_a_decibel(height):
    """Pillow's own font, which the shipped weights did not train on."""
    page = text_page((200, 80), 4, [height], None, np.random.default_rng(0))
    small, truth = np.asarray(page.reduce(4)), np.asarray(page.reduce(2))
    assert psnr(in_levels("balanced", small), truth) > psnr(bicubic(small, 400, 160), truth) + 1


def in_levels(name, frame):
    with Upscaler(name) as upscale:
        return upscale(frame, np.full(frame.shape[:2], 60000, np.uint16))
