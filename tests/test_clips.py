"""Recording clips and reading them back."""

import json
import shutil

import numpy as np
import pytest
from support import ROOT, noise, noise_bytes, shared

from rsr_runtime import Clip, ClipRecorder, DepthConvention, InputError
from rsr_runtime.data import clip_recorder
from rsr_runtime.data.clips import find_clips
from rsr_runtime.data.images import write_picture

STORED = ROOT / "tests" / "stored" / "format1-clip"
DISPLAY = 9, 6


def frame(seed=0):
    return {
        "colour": noise_bytes(4, 6, 3, seed=seed),
        "depth": noise(4, 6, 1, seed)[..., 0],
        "motion": (noise(4, 6, 2, seed) - 0.5).astype(np.float16),
        "jitter": (0.25, seed / 100 - 0.125),
    }


def listing(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_clip_comes_back_as_it_was_recorded(tmp_path):
    convention, truth = DepthConvention("reversed", np.float32(0.5)), noise_bytes(6, 9, 3)
    recorder = ClipRecorder(tmp_path, DISPLAY, depth_convention=convention, motion_scale=(2, -4), notes={"level": 3})
    recorder.add(**frame())
    recorder.add(**frame(1), reset=True, reactive=np.eye(4, 6), truth=truth.repeat(3, 0).repeat(3, 1), native=truth)
    clip = Clip(tmp_path)
    assert (len(clip), clip.render_size, clip.display_size, clip.hdr) == (2, (6, 4), DISPLAY, False)
    assert clip.depth_convention == convention and clip.notes["level"] == 3
    for seed, read in enumerate(clip):
        given = frame(seed)
        assert np.array_equal(read.colour, given["colour"]) and np.array_equal(read.depth, given["depth"])
        assert np.array_equal(read.motion, given["motion"] * (2, -4))
        assert (read.jitter, read.reset) == (given["jitter"], seed == 1)
    assert clip[0].reactive is None and np.array_equal(clip[-1].reactive, np.eye(4, 6))
    assert clip.frames_with("hr") == [1] and clip.picture("hr", 0) is None and clip.picture("plain", 1) is None
    assert np.array_equal(clip.picture("hr", 1), truth) and np.array_equal(clip.picture("native", 1), truth)


def test_frames_read_back_from_opengl_are_turned_over(tmp_path):
    given = frame()
    ClipRecorder(tmp_path, DISPLAY, top_row_first=False).add(**given)
    read = Clip(tmp_path)[0]
    assert np.array_equal(read.colour, given["colour"][::-1]) and np.array_equal(read.depth, given["depth"][::-1])
    assert np.array_equal(read.motion, given["motion"][::-1] * (1, -1)) and read.jitter == (0.25, 0.125)


def test_a_clip_is_never_overwritten_or_mixed(tmp_path):
    ClipRecorder(tmp_path / "started", DISPLAY)
    (tmp_path / "file").write_text("mine")
    for folder in (tmp_path / "started", tmp_path / "file", tmp_path):
        with pytest.raises(InputError, match="never overwritten"):
            ClipRecorder(folder, DISPLAY)


@pytest.mark.parametrize(
    "change",
    [
        {"colour": noise_bytes(4, 5, 3)},
        {"colour": np.zeros((4, 6, 3), int)},
        {"depth": np.zeros((4, 6), np.uint8)},
        {"motion": None},
        {"motion": np.zeros((4, 6, 3))},
        {"jitter": (np.nan, 0)},
        {"truth": noise_bytes(8, 12, 3)},
        {"plain": noise_bytes(6, 9, 3)},
        {"reactive": np.zeros((2, 2))},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_refused_frame_leaves_the_clip_as_it_was(change, tmp_path):
    recorder = ClipRecorder(tmp_path, DISPLAY)
    recorder.add(**frame())
    before = listing(tmp_path)
    with pytest.raises(InputError, match=next(iter(change))):
        recorder.add(**frame() | change)
    assert listing(tmp_path) == before and len(recorder) == 1


def test_an_interrupted_recording_keeps_its_whole_frames(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    recorder = ClipRecorder(tmp_path, DISPLAY)
    recorder.add(**frame())
    monkeypatch.setattr(clip_recorder, "write_file", interrupt)
    with pytest.raises(KeyboardInterrupt):
        recorder.add(**frame(1), truth=noise_bytes(6, 9, 3), reactive=np.eye(4, 6))
    assert len(list(Clip(tmp_path))) == 1


def test_the_stored_clip_of_format_1_opens():
    clip = Clip(STORED)
    assert [(read.jitter, read.reset) for read in clip] == [((0.25, -0.125), False), ((0.25, -0.115), True)]
    assert clip.depth_convention == DepthConvention("reversed") and clip.picture("hr", 1).shape == (6, 9, 3)
    assert np.array_equal(clip[1].motion, frame(1)["motion"] * (2, -4))
    assert np.array_equal(clip[1].colour, frame(1)["colour"])


def test_clips_with_no_format_number_open():
    folders = find_clips(shared("data", "clips"))
    assert len(folders) == 4
    clip = Clip(folders[0])
    assert (len(clip), clip.render_size, clip.display_size) == (32, (320, 180), (640, 360))
    assert clip.frames_with("plain") == list(range(24, 32)) and clip[31].motion.shape == (180, 320, 2)


def test_unpadded_numbers_and_a_byte_order_mark_change_nothing(tmp_path):
    recorder = ClipRecorder(tmp_path, DISPLAY)
    for seed in range(11):
        recorder.add(**frame(seed))
    for path in list(tmp_path.glob("*/*")):
        path.rename(path.with_stem(f"frame{int(path.stem)}"))
    (tmp_path / "clip.json").write_text((tmp_path / "clip.json").read_text(), encoding="utf-8-sig")
    assert all(np.array_equal(read.colour, frame(seed)["colour"]) for seed, read in enumerate(Clip(tmp_path)))


def note(**changes):
    def spoil(folder):
        (folder / "clip.json").write_text(json.dumps(json.loads((folder / "clip.json").read_text()) | changes))

    return spoil


@pytest.mark.parametrize(
    "spoil, cause",
    [
        (lambda folder: (folder / "clip.json").unlink(), "no clip.json"),
        (lambda folder: (folder / "clip.json").write_text("{"), "cannot read"),
        (note(format=2), "upgrade"),
        (note(jitter=[[0, 0]]), "each of the 2 frames"),
        (note(jitter="none"), "'jitter'"),
        (note(resets=[2]), "'resets'"),
        (note(depth={"kind": "upside down"}), "'depth'"),
        (lambda folder: shutil.rmtree(folder / "lr"), "no frames"),
        (lambda folder: (folder / "depth" / "0001.npy").unlink(), "no depth"),
        (lambda folder: (folder / "motion" / "0001.npy").unlink(), "no motion"),
        (lambda folder: (folder / "motion" / "0001.npy").write_text("text"), "cannot read"),
        (lambda folder: np.save(folder / "motion" / "0001.npy", np.zeros((2, 4, 6))), "HxWx2"),
        (lambda folder: np.save(folder / "motion" / "0001.npy", np.zeros((6, 9, 2))), "must be 6x4"),
        (lambda folder: write_picture(folder / "hr" / "0007.png", noise_bytes(6, 9, 3)), "belongs to no frame"),
    ],
)
def test_a_bad_clip_is_refused_with_its_cause(spoil, cause, tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "clip")
    spoil(folder)
    with pytest.raises(InputError, match=cause):
        list(Clip(folder))
