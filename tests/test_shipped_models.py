"""The shipped weights keep their promises on the test sets."""

import json

import pytest
from support import ROOT, rsr, shared

from rsr_runtime.model import load_model, shipped_models

GAMES = ("neverball", "openarena", "supertuxkart")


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
        ("syenet-lowlight", "lowlight/LOL/eval15", (7.77, 0.195), 20.0),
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
