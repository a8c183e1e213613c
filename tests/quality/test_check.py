"""`rsr check` on right clips, and on copies with the mistakes that integrations make."""

import json
import shutil
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from rsr_runtime.demo.scene import Look, Scene, Shot
from rsr_runtime.demo.scene.clips import Take, film
from spoiled_clips import faults, misjudged, spoiled_copy
from support import refusal, rsr, shared

from rsr_runtime import Clip, ClipRecorder, DepthConvention, jitter_offset
from rsr_runtime.backends.glsl.context import headless_context
from rsr_runtime.data.clips import ClipFrame, find_clips
from rsr_runtime.quality.diagnosis import diagnose

DISPLAY = 320, 180
WALK = Shot(speed=3, pan=(0.008, 0.012))


def record(folder, frames, change=lambda frame: {}, **options):
    recorder = ClipRecorder(folder, DISPLAY, **options)
    for frame in frames:
        recorder.add(**vars(frame) | change(frame))
    return Clip(folder)


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    ctx, folder = headless_context(), tmp_path_factory.mktemp("clips")
    scene = Scene(ctx, look=Look(texture_size=128), lively=True)
    walk, rest = (list(islice(film(scene, Take(shot, DISPLAY)), 9)) for shot in (WALK, Shot(speed=0, frozen=True)))
    plain = {id(frame): scene.read(160, 90, moment)[0] for moment, frame in walk}
    ctx.release()
    walk, rest = ([frame for _, frame in pairs] for pairs in (walk, rest))
    return {
        "walk": record(folder / "walk", walk),
        "rest": record(folder / "rest", rest),
        "not jittered": record(folder / "plain", walk, lambda frame: {"colour": plain[id(frame)]}),
    }


def verdicts(clip):
    return [finding.verdict for finding in diagnose(clip)]


def test_every_fault_is_named_with_its_remedy(clips, tmp_path):
    assert verdicts(clips["walk"]) == ["ok"] * 3
    for name, (change, subject, words) in faults(clips["walk"]).items():
        findings = diagnose(spoiled_copy(clips["walk"], tmp_path / name, **change))
        assert not misjudged(findings, subject, words), (name, findings)


def test_a_frame_drawn_with_no_jitter_is_told_from_vectors_that_hold_it(clips, tmp_path):
    plain, rest = clips["not jittered"], clips["rest"]
    assert not misjudged(diagnose(plain), "jitter", ["not jittered"])
    assert not misjudged(diagnose(spoiled_copy(plain, tmp_path / "a", jitter=plain.jitter * 0)), "jitter", ["is none"])
    change, subject, words = faults(rest)["motion with jitter"]
    assert not misjudged(diagnose(spoiled_copy(rest, tmp_path / "b", **change)), subject, words)


def test_several_faults_are_named_at_once_and_their_remedies_mend_them(clips, tmp_path):
    def engine(frame):
        return {"motion": frame.motion / (-160, 90), "depth": 1 - frame.depth}

    wrong = record(
        tmp_path / "wrong", clips["walk"], lambda frame: engine(frame) | {"jitter": np.negative(frame.jitter)}
    )
    jitter, motion, depth = (finding.remedy for finding in diagnose(wrong))
    assert "by (-1, -1)" in jitter and "motion_scale=(-160, 90)" in motion
    settings = {"motion_scale": (-160, 90), "depth_convention": DepthConvention("reversed")}
    assert (
        '"reversed"' in depth and verdicts(record(tmp_path / "mended", clips["walk"], engine, **settings)) == ["ok"] * 3
    )


def test_the_status_is_0_only_for_a_clip_shown_to_be_right(clips, tmp_path, capsys):
    assert [rsr("check", clips[name].folder) for name in ("walk", "not jittered", "rest")] == [0, 1, 3]
    assert "record while the camera turns" in capsys.readouterr().out
    dark = record(tmp_path / "dark", clips["walk"], lambda frame: {"colour": frame.colour * 0})
    assert rsr("check", dark.folder, "--json") == 3 and json.loads(capsys.readouterr().out)[0]["subject"] == "colour"
    broken = record(tmp_path / "nan", clips["walk"], lambda frame: {"motion": frame.motion * np.nan})
    assert rsr("check", broken.folder) == 1 and "NaN" in capsys.readouterr().out
    assert "6 or more frames" in refusal(capsys, "check", record(tmp_path / "short", list(clips["walk"])[:3]).folder)


def test_a_picture_of_the_wrong_way_up_or_of_another_frame_is_named(clips, tmp_path):
    frames = list(clips["walk"])
    earlier = {id(frame): last for frame, last in zip(frames, frames[:1] + frames, strict=False)}
    for subject, words, change in (
        ("depth", "upside down", lambda frame: frame.depth[::-1]),
        ("depth", "mirrored", lambda frame: frame.depth[:, ::-1]),
        ("depth", "the last frame's", lambda frame: earlier[id(frame)].depth),
        ("depth", "stays the same", lambda frame: frames[4].depth),
        ("depth", "turns round", lambda frame: 1 - frame.depth if frame is frames[-1] else frame.depth),
    ):
        clip = record(tmp_path / words, [replace(frame, **{subject: change(frame)}) for frame in frames])
        assert not misjudged(diagnose(clip), subject, [words]), words


def slide(count, size=(64, 64), paint=None):
    """A wall slides by, behind a nearer and faster block. `paint` gives its brightness at (x, y) in 64ths."""
    rng, frames = np.random.default_rng(1), []
    waves = list(zip(rng.uniform(-0.9, 0.9, (24, 2)), rng.uniform(0, 6, 24), strict=True))
    paint = paint or (lambda x, y: np.exp(0.2 * sum(np.sin(a * x + b * y + phase) for (a, b), phase in waves)))
    for number in range(count):
        width, height = size(number) if callable(size) else size
        jitter, zoom = jitter_offset(number, (64, 64), (128, 128)), width / 64
        y, x = (np.mgrid[:height, :width] + 0.5 - np.reshape(jitter[::-1], (2, 1, 1))) / zoom
        camera, last = (np.array([7 * np.sin(n * 0.23), 5 * np.cos(n * 0.31)]) for n in (number, number - 1))
        near = (abs(x + 2 * camera[0] - 36) < 9) & (abs(y + 2 * camera[1] - 20) < 7)
        speed = np.where(near, 2, 1)
        light = np.float32(np.dstack([paint(x + speed * camera[0] + 500 * near, y + speed * camera[1])] * 3))
        motion = np.float32(speed[..., None] * (camera - last) * zoom)
        frames.append(ClipFrame(light, np.float32(np.where(near, 0.9, 0.95)), motion, jitter))
    return frames


def judged(folder, frames, **options):
    recorder = ClipRecorder(folder, (192, 192), hdr=True, **options)
    for frame in frames:
        recorder.add(**vars(frame))
    return diagnose(Clip(folder))


def all_ok(findings):
    return [finding.verdict for finding in findings] == ["ok"] * 3


@pytest.mark.parametrize(
    "subject, spoiled, change",
    [
        ("motion", range(34, 40), lambda frame: {"motion": -frame.motion}),
        ("motion", range(9, 12), lambda frame: {"motion": 0 * frame.motion}),
        ("motion", range(40), lambda frame: {"motion": frame.motion[::-1]}),
        ("jitter", range(34, 40), lambda frame: {"jitter": np.negative(frame.jitter)}),
        ("depth", range(34, 40), lambda frame: {"depth": frame.depth[::-1]}),
    ],
)
def test_a_fault_is_found_wherever_it_begins(subject, spoiled, change, tmp_path):
    frames = slide(40, (96, 96))
    frames = [replace(frame, **change(frame)) if number in spoiled else frame for number, frame in enumerate(frames)]
    assert not misjudged(judged(tmp_path, frames), subject, ["in frames"] * (len(spoiled) < 40))


def test_exposure_render_size_and_kinds_of_vectors_are_judged_as_declared(tmp_path):
    frames = slide(12, (96, 96))
    factors = 4.0 ** (np.arange(12) % 3)
    lit = [replace(f, colour=f.colour * k, pre_exposure=k) for f, k in zip(frames, factors.tolist(), strict=True)]
    assert all_ok(judged(tmp_path / "lit", lit))
    inverse = [replace(frame, pre_exposure=1 / frame.pre_exposure) for frame in lit]
    assert not misjudged(judged(tmp_path / "inverse", inverse), "exposure", ["inverse"])
    assert all_ok(judged(tmp_path / "sizes", slide(12, lambda number: (96 + 8 * (number % 3),) * 2)))

    large = [replace(frame, motion=2 * frame.motion.repeat(2, 0).repeat(2, 1)) for frame in frames]
    assert all_ok(judged(tmp_path / "large", large))
    findings = judged(tmp_path / "halved", large, motion_scale=(0.5, 0.5))
    assert not misjudged(findings, "motion", ["render pixels", "motion_scale=(1, 1)"])

    steps = [np.subtract(last.jitter, frame.jitter) for frame, last in zip(frames, frames[:1] + frames, strict=False)]
    jittered = [replace(frame, motion=frame.motion + step) for frame, step in zip(frames, steps, strict=True)]
    assert all_ok(judged(tmp_path / "declared", jittered, jittered_motion=True))
    assert not misjudged(judged(tmp_path / "undeclared", jittered), "motion", ["jittered_motion=True"])
    assert not misjudged(judged(tmp_path / "none", frames, jittered_motion=True), "motion", ["leave out"])


@pytest.mark.parametrize("radius", [0.15, 0.25, 0.4])
def test_a_night_of_small_lights_is_never_called_wrong(radius, tmp_path):
    lights = np.random.default_rng(2).uniform(-10, 74, (150, 2))

    def night(x, y):
        lit = (np.hypot(x[..., None] - lights[:, 0], y[..., None] - lights[:, 1]) < radius).any(axis=2)
        return 0.002 + 20 * lit + 2 * (x > 400) * (np.sin(3 * x + 2 * y) > 0.9)

    assert "wrong" not in [finding.verdict for finding in judged(tmp_path, slide(20, (128, 128), night))]


def test_a_folder_of_clips_gets_its_worst_status(clips, tmp_path, capsys):
    for name, status in (("walk", 0), ("rest", 3), ("not jittered", 1)):
        shutil.copytree(clips[name].folder, tmp_path / name)
        assert rsr("check", tmp_path) == status and name in capsys.readouterr().out


def test_the_clips_of_real_games_pass():
    folders = [*find_clips(shared("data", "clips")), *find_clips(shared("data", "modern"))]
    assert [verdicts(Clip(folder)) for folder in folders] == [["ok"] * 3] * 7
