"""`rsr check` on right clips, and on copies with the mistakes that integrations make."""

import json
from itertools import islice

import numpy as np
import pytest
from rsr_runtime.demo.scene import Look, Scene, Shot
from rsr_runtime.demo.scene.clips import Take, film
from spoiled_clips import faults, misjudged, spoiled_copy
from support import refusal, rsr, shared

from rsr_runtime import Clip, ClipRecorder, DepthConvention
from rsr_runtime.backends.glsl.context import headless_context
from rsr_runtime.data.clips import find_clips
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


def test_the_clips_of_real_games_pass():
    assert [verdicts(Clip(folder)) for folder in find_clips(shared("data", "clips"))] == [["ok"] * 3] * 4
