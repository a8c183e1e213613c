"""`rsr evaluate` with several models, other upscalers' pictures, clips, any ratio and HDR."""

import json
import shutil

import numpy as np
import pytest
from support import refusal, rsr, sample_frame

from rsr_runtime import Clip, ClipRecorder, Recorder, Upscaler
from rsr_runtime.data.images import read_rgb, write_picture
from rsr_runtime.frames.colour import tone_map
from rsr_runtime.quality.metrics import bicubic, flicker, flip, psnr, shifted

TRUTH = sample_frame()[:60, :90]


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def evaluate(capsys, *arguments):
    assert rsr("evaluate", "--json", *arguments) == 0
    return json.loads(capsys.readouterr().out)


def record_pan(folder, baselines=True, **options):
    """Four frames at 2x that move two display pixels to the left in each. The last three are scored."""
    recorder = ClipRecorder(folder, (80, 60), **options)
    for number, jitter in enumerate([(0.25, 0.25), (-0.5, 0.5), (0.5, -0.5), (0.5, 0.5)]):
        truth = TRUTH[:, 2 * number : 2 * number + 80]
        jittered, plain = (bicubic(shifted(truth, np.multiply(by, 2)), 40, 30) for by in (jitter, (0, 0)))
        pictures = {"truth": truth} | ({"plain": plain, "native": truth | 1} if baselines else {})
        pictures = (pictures if number else {}) | {"colour": jittered}
        if options.get("hdr"):
            pictures = {name: (picture / np.float32(20)) ** 2 for name, picture in pictures.items()}
        recorder.add(**pictures, depth=np.ones((30, 40)), motion=np.tile((1.0, 0), (30, 40, 1)), jitter=jitter)
    return Clip(folder)


def test_several_models_and_another_upscaler_share_one_table(capsys, tmp_path):
    small = bicubic(TRUTH, 60, 40)
    name = Recorder("set", (90, 60)).add(small, TRUTH)
    write_picture(tmp_path / "theirs" / f"{name}.tga", TRUTH ^ 2)
    command = "set", "-m", "fast", "-m", "balanced", "--against", "theirs"
    methods = evaluate(capsys, *command, "--crops", "crops")["methods"]
    assert list(methods) == ["bicubic", "fast", "balanced", "theirs/"]
    for model in ("fast", "balanced"):
        with Upscaler(model, output_size=(90, 60)) as upscale:
            assert methods[model]["psnr"] == psnr(upscale(small), TRUTH)
            assert methods[model]["device_bytes"] == upscale.device_bytes and methods[model]["milliseconds"] > 0
    assert methods["theirs/"]["psnr"] == pytest.approx(20 * np.log10(255 / 2))
    assert read_rgb(next((tmp_path / "crops").iterdir())).shape[1] == 5 * 292 - 4
    assert rsr("evaluate", *command) == 0
    heading, *rows, _ = capsys.readouterr().out.splitlines()
    assert "device MB" in heading and [row.split()[2] for row in rows] == [
        f"{m['gain_db']:+.2f}" for m in methods.values()
    ]

    assert "different jobs" in refusal(capsys, "evaluate", "set", "-m", "fast", "-m", "syenet-x4")
    write_picture(tmp_path / "theirs" / f"{name}.tga", small)
    assert "must be 90x60" in refusal(capsys, "evaluate", *command)
    (tmp_path / "theirs" / f"{name}.tga").unlink()
    assert "no picture named" in refusal(capsys, "evaluate", *command)


def test_a_command_for_one_model_refuses_a_second(capsys):
    with pytest.raises(SystemExit):
        rsr("upscale", "a.png", "-o", "b.png", "-m", "balanced", "-m", "fast")
    assert "twice" in capsys.readouterr().err


def test_clips_are_scored_beside_the_baselines_that_they_hold(capsys, tmp_path):
    clip = record_pan("clips/a")
    full = evaluate(capsys, "clips", "-m", "fast")
    inner = np.s_[4:-4, 4:-4]
    scores = [psnr(bicubic(clip.picture("plain", i), 80, 60)[inner], clip.picture("hr", i)[inner]) for i in (1, 2, 3)]
    assert list(full["methods"]) == ["bicubic", "fast", "native"] and full["baseline"]["psnr"] == np.mean(scores)
    assert full["methods"]["native"]["flicker"] == 0, "its error moves with the picture"

    record_pan("clips/b", baselines=False)
    for name in "ab":
        shutil.copytree(clip.folder / "hr", tmp_path / "theirs" / name)
    both = evaluate(capsys, "clips", "-m", "fast", "--against", "theirs")
    assert list(both["methods"]) == ["bicubic", "fast", "theirs/"] and both["methods"]["theirs/"]["psnr"] == 100
    plain, jittered = (scores["bicubic"] for scores in both["sets"].values())
    assert jittered["psnr"] == pytest.approx(plain["psnr"], abs=0.2), "jitter must not count against the baseline"
    assert jittered["flicker"] > plain["flicker"] + 0.5
    Recorder("set").add(bicubic(TRUTH, 45, 30), TRUTH)
    assert "no clip" in refusal(capsys, "evaluate", "clips", "set")


def test_hdr_is_upscaled_as_light_and_scored_tone_mapped(capsys):
    clip = record_pan("clip", hdr=True)
    light, truth = clip.picture("plain", 1), clip.picture("hr", 1)
    assert clip.hdr and np.array_equal(truth, (TRUTH[:, 2:82] / np.float32(20)) ** 2) and truth.max() > 100
    Recorder("set", hdr=True).add(light, truth)
    with Upscaler("fast", hdr=True) as upscale:
        picture, truth = tone_map(upscale(light)), tone_map(truth)
    assert evaluate(capsys, "set", "-m", "fast")["model"]["psnr"] == psnr(picture, truth)
    first = evaluate(capsys, "clip", "-m", "fast")["frames"][0]
    assert first["model"]["psnr"] == psnr(picture[4:-4, 4:-4], truth[4:-4, 4:-4])


def test_flip_has_its_known_values():
    assert flip(TRUTH, TRUTH) == 0 < flip(TRUTH ^ 2, TRUTH) < flip(TRUTH ^ 16, TRUTH)
    assert flip(np.zeros((9, 9, 3), np.uint8), np.full((9, 9, 3), 255, np.uint8)) == pytest.approx(0.967, abs=0.001)


def test_a_change_of_size_does_not_feed_a_frame_twice(capsys):
    recorder = ClipRecorder("clip", (80, 60))
    for size, jitter in (((40, 30), (0.25, 0)), ((48, 36), (0, 0.25))):
        planes = {"depth": np.ones(size[::-1]), "motion": np.ones((60, 80, 2))}
        recorder.add(bicubic(TRUTH[:, :80], *size), **planes, jitter=jitter, truth=TRUTH[:, :80])
    with Upscaler("temporal-fast", output_size=(80, 60)) as upscale:
        _, picture = (upscale(frame.colour, **frame.inputs)[4:-4, 4:-4] for frame in Clip("clip"))
    scores = evaluate(capsys, "clip", "-m", "temporal-fast")["frames"][1]["model"]
    assert (scores["psnr"], scores["flip"]) == (psnr(picture, TRUTH[4:-4, 4:76]), flip(picture, TRUTH[4:-4, 4:76]))


def test_flicker_is_the_change_of_error_along_the_motion():
    error, motion = np.random.default_rng(0).normal(0, 5, (20, 30)), np.tile((1.0, -0.5), (10, 15, 1))
    assert flicker(error + 3, np.roll(error, (-1, 2), axis=(0, 1)), motion) == pytest.approx(3)
    assert flicker(error, error, motion * 100) is None
