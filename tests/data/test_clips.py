"""Recording clips and reading them back."""

import json
import shutil
import tracemalloc

import numpy as np
import OpenImageIO as oiio
import pytest
from support import ROOT, noise, noise_bytes, shared

from rsr_runtime import Clip, ClipRecorder, DepthConvention, InputError, Recorder
from rsr_runtime.data import clip_recorder
from rsr_runtime.data.clips import find_clips
from rsr_runtime.data.images import read_colour, read_depth, write_picture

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
    first, second = (ClipRecorder(tmp_path / "started", DISPLAY) for _ in range(2))
    first.add(**frame())
    with pytest.raises(InputError, match="never overwritten"):
        second.add(**frame(1))
    assert np.array_equal(Clip(tmp_path / "started")[0].colour, frame()["colour"])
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


def test_a_frame_that_a_killed_recorder_left_unlisted_is_not_part_of_the_clip(tmp_path):
    recorder = ClipRecorder(tmp_path, DISPLAY)
    recorder.add(**frame())
    notes = (tmp_path / "clip.json").read_text()
    recorder.add(**frame(1), truth=noise_bytes(6, 9, 3), reactive=np.eye(4, 6), pre_exposure=2)
    (tmp_path / "clip.json").write_text(notes)
    for last_written in ("hr", "lr", "reactive", "motion", "depth"):
        clip = Clip(tmp_path)
        assert len(list(clip)) == 1 and clip.frames_with("hr") == []
        next((tmp_path / last_written).glob("0001.*")).unlink()


def test_a_recording_that_never_began_leaves_the_folder_free(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError("the disk is full")

    with pytest.raises(InputError):
        ClipRecorder(tmp_path, DISPLAY).add(**frame() | {"motion": None})
    with monkeypatch.context() as patch, pytest.raises(OSError, match="full"):
        patch.setattr(clip_recorder, "write_file", fail)
        ClipRecorder(tmp_path, DISPLAY).add(**frame())
    ClipRecorder(tmp_path, DISPLAY).add(**frame())
    assert len(Clip(tmp_path)) == 1


def test_exposures_and_sizes_may_change_between_frames(tmp_path):
    recorder = ClipRecorder(tmp_path, (12, 8), hdr=True)
    recorder.add(**frame() | {"colour": noise(4, 6, 3)})
    large = {"colour": noise(6, 9, 3), "depth": noise(6, 9, 1), "motion": np.ones((8, 12, 2)), "jitter": (0, 0)}
    recorder.add(**large, pre_exposure=4, exposure=0.5, plain=large["colour"])
    clip = Clip(tmp_path)
    assert [(read.size, read.pre_exposure, read.exposure) for read in clip] == [((6, 4), 1, None), ((9, 6), 4, 0.5)]
    assert clip[1].inputs["pre_exposure"] == 4 and clip.picture("plain", 1).shape == (6, 9, 3)
    assert clip[1].motion.shape == (8, 12, 2) and np.array_equal(clip[1].render_motion, np.full((6, 9, 2), 0.75))


@pytest.mark.parametrize("top_row_first", [True, False])
@pytest.mark.parametrize("ratio", [1, 2])
def test_the_change_of_jitter_is_taken_out_of_jittered_vectors(ratio, top_row_first, tmp_path):
    recorder = ClipRecorder(tmp_path, (12, 8), jittered_motion=True, motion_scale=(2, -4), top_row_first=top_row_first)
    jitters = np.array([(0.25, -0.125), (-0.25, 0.375)])
    for jitter in jitters:
        at_rest = np.full((4 * ratio, 6 * ratio, 2), (jitters[0] - jitter) * ratio / (2, -4))
        recorder.add(**frame() | {"jitter": jitter, "motion": at_rest})
    recorder.add(**frame() | {"motion": None}, reprojection=np.eye(4))
    assert max(np.abs(read.motion).max() for read in Clip(tmp_path)) < 1e-6


def test_bright_light_does_not_swallow_a_dark_bar_in_the_truth(tmp_path):
    bars = np.zeros((16, 24, 3), np.float32)
    bars[:, ::2] = 1000
    ClipRecorder(tmp_path / "clip", (12, 8), hdr=True).add(**frame() | {"colour": bars[:4, :6]}, truth=bars)
    Recorder(tmp_path / "set", hdr=True).add(bars[:4, :6], bars)
    for truth in (Clip(tmp_path / "clip").picture("hr", 0), read_colour(tmp_path / "set/hr/00000.exr")):
        assert truth / (1 + truth) == pytest.approx(0.5, abs=1e-3)


def test_bits_and_alpha_are_kept(tmp_path):
    colour = noise_bytes(4, 6, 4).astype(np.uint16) * 4
    with pytest.raises(InputError, match="bits=10"):
        ClipRecorder(tmp_path / "clip", DISPLAY).add(**frame() | {"colour": colour})
    with pytest.raises(InputError, match="bits=10"):
        Recorder(tmp_path / "set").add(colour, colour.repeat(2, 0).repeat(2, 1))
    ClipRecorder(tmp_path / "clip", DISPLAY, bits=10, alpha="straight").add(**frame() | {"colour": colour})
    clip = Clip(tmp_path / "clip")
    assert clip.alpha == "straight" and clip[0].colour / 65535 == pytest.approx(colour / 1023, abs=1e-5)
    assert clip[0].rgb / 255 == pytest.approx(colour[..., :3] / 1023, abs=0.002)


@pytest.mark.parametrize(
    "stored, expected",
    [
        (np.array(0x04010203, [("bgra8", "<u4")]), np.uint8([1, 2, 3, 4])),
        (np.array(1023 | 341 << 20 | 3 << 30, [("rgb10_a2", "<u4")]), np.uint16([65535, 0, 21845, 65535])),
        (np.array(0x3C0 | 0x400 << 11 | 0x1C0 << 22, [("rg11_b10", "<u4")]), np.float32([1, 2, 0.5])),
        (np.array([1, 2, 3, 0.5], ">f2"), np.float32([1, 2, 3, 0.5])),
    ],
)
def test_an_engine_may_write_its_render_targets_as_they_are(stored, expected, tmp_path):
    given = frame()
    parts = {"depth": given["depth"], "motion": given["motion"], "reactive": given["depth"]}
    parts |= {"lr": np.full((4, 6, *stored.shape), stored), "hr": np.full((12, 18, *stored.shape), stored)}
    for part, array in parts.items():
        (tmp_path / part).mkdir()
        with (tmp_path / part / "0000.NPY").open("wb") as file:
            np.save(file, array)
    notes = {"format": 2, "jitter": [[0.25, 0.5]], "display_size": DISPLAY, "top_row_first": False}
    (tmp_path / "clip.json").write_text(json.dumps(notes))
    clip = Clip(tmp_path)
    read = clip[0]
    assert read.colour.dtype == expected.dtype and (read.colour == expected).all()
    assert clip.picture("hr", 0) == pytest.approx(np.full((6, 9, 3), read.rgb[0, 0]))
    assert read.jitter == (0.25, -0.5) and np.array_equal(read.motion, given["motion"][::-1] * (1, -1))
    assert np.array_equal(read.depth, given["depth"][::-1]) and np.array_equal(read.reactive, read.depth)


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
        (lambda folder: (folder / "clip.json").write_text("// mine\n{}"), "line 1 is not JSON near '// mine"),
        (note(format=3), "upgrade"),
        (note(jitter=[[0, 0]]), "each of the 2 frames"),
        (note(jitter="none"), "'jitter'"),
        (note(jitter=[[True, 0], [0, 0]]), "'jitter'"),
        (note(resets=[2]), "'resets'"),
        (note(resets=[False, True]), "'resets'"),
        (note(resets=[0, 0]), "'resets'"),
        (note(format=True), "'format'"),
        (note(motion_scale=[0, 0]), "'motion_scale'"),
        (note(pre_exposure=[1, 0]), "'pre_exposure'"),
        (note(pre_exposure=[1]), "'pre_exposure'"),
        (note(format=2, exposure="auto"), "'exposure'"),
        (note(format=2, display_size=[9.5, 6]), "'display_size'"),
        (note(jittered_motion="false"), "'jittered_motion'"),
        (note(depth={"infinite_far": "false"}), "'depth'"),
        (note(motion_scales=[3, 3]), "looks like 'motion_scale'"),
        (note(preExposure=2), "looks like 'pre_exposure'"),
        (note(resest=[0]), "looks like 'resets'"),
        (note(depth_convention={}), "looks like 'depth'"),
        (lambda folder: (folder / "clip.json").write_text('{"resets": [], "resets": [1]}'), "two values"),
        (note(depth={"kind": "upside down"}), "'depth'"),
        (lambda folder: shutil.rmtree(folder / "lr"), "no frames"),
        (lambda folder: (folder / "depth" / "0001.npy").unlink(), "no depth"),
        (lambda folder: (folder / "motion" / "0001.npy").unlink(), "no motion"),
        (lambda folder: (folder / "motion" / "0001.npy").write_text("text"), "cannot read"),
        (lambda folder: np.save(folder / "motion" / "0001.npy", np.zeros((4, 6, 3))), "HxWx2"),
        (lambda folder: np.save(folder / "motion" / "0001.npy", np.zeros((6, 8, 2))), "must be 6x4"),
        (lambda folder: write_picture(folder / "hr" / "0007.png", noise_bytes(6, 9, 3)), "belongs to no frame"),
    ],
)
def test_a_bad_clip_is_refused_with_its_cause(spoil, cause, tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "clip")
    spoil(folder)
    with pytest.raises(InputError, match=cause):
        clip = Clip(folder)
        assert list(clip) and clip.display_size


def test_numbers_in_quotes_are_numbers(tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "clip")
    note(format="1", resets=["1"], motion_scale=["2", "-4"], pre_exposure="2", depth={"near": "0.5"})(folder)
    clip = Clip(folder)
    assert (clip.resets, clip.pre_exposure, clip.depth_convention.near) == ({1}, [2, 2], 0.5)
    assert np.array_equal(clip[1].motion, Clip(STORED)[1].motion)


def test_the_own_notes_of_a_format_1_clip_stay_notes(tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "clip")
    note(exposure="auto", top_row_first=False, alpha=0.5, preset="quality", motion_blur=[0, 1], formats="png")(folder)
    assert np.array_equal(Clip(folder)[1].colour, frame(1)["colour"])


def save_exr(path, channels):
    spec = oiio.ImageSpec(6, 4, len(channels), "float")
    spec.channelnames = tuple(channels)
    file = oiio.ImageOutput.create(str(path))
    assert file.open(str(path), spec) and file.write_image(np.full((4, 6, len(channels)), [*channels.values()], "f4"))
    file.close()
    return path


BEAUTY = {"view.Combined.R": 1, "view.Combined.G": 2, "view.Combined.B": 3}
NORMAL = {"view.Normal.X": 4, "view.Normal.Y": 5, "view.Normal.Z": 6}


@pytest.mark.parametrize(
    "channels, colour, depth",
    [
        (BEAUTY | NORMAL | {"view.Depth.Z": 0.5}, 1, 0.5),
        (BEAUTY | {"SceneDepth.R": 0.5, "SceneDepth.G": 0, "SceneDepth.B": 0}, None, 0.5),
        ({"R": 1, "G": 2, "B": 3, "depth": 0.5}, 1, 0.5),
        ({"R": 1, "G": 2, "B": 3, "Z": 0.5} | NORMAL, 1, 0.5),
        (BEAUTY | NORMAL, 1, None),
        (BEAUTY | {"X": 4, "Y": 5, "Z": 6}, 1, None),
        (BEAUTY | {"Y": 5, "left.Z": 0.5, "right.Z": 0.6}, None, None),
    ],
)
def test_an_exr_of_several_layers_gives_the_right_one_or_is_refused(channels, colour, depth, tmp_path):
    path = save_exr(tmp_path / "a.exr", channels)
    for read, expected in ((read_colour, colour), (read_depth, depth)):
        if expected is None:
            with pytest.raises(InputError, match="has the channels"):
                read(path)
        else:
            assert read(path).flat[0] == expected


def test_a_float_mask_is_data(tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "clip")
    save_exr(folder / "reactive" / "0000.EXR", {"R": 0.2})
    assert Clip(folder)[0].reactive == pytest.approx(np.full((4, 6), 0.2))


@pytest.mark.parametrize("part", ["depth", "motion"])
def test_no_damage_to_an_arrays_header_gives_a_traceback(part, tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "clip")
    path, clip = folder / part / "0001.npy", Clip(folder)
    whole, right = path.read_bytes(), getattr(clip[1], part)
    np.savez(tmp_path / "archive.npz", right)
    damaged = [b"", whole[:-1], whole + whole, (tmp_path / "archive.npz").read_bytes()]
    for content in damaged + [whole[:at] + bytes([byte]) + whole[at + 1 :] for at in range(80) for byte in b"(9\0O'"]:
        path.write_bytes(content)
        try:
            assert np.array_equal(getattr(clip[1], part), right) and content not in damaged
        except InputError as error:
            assert "0001.npy" in str(error)


HUGE = np.broadcast_to(np.float16(0), (4400, 7700, 3))


@pytest.mark.parametrize("part", ["colour", "depth", "motion", "reactive", "truth", "plain", "native", "lr_aa", "file"])
def test_input_past_the_limit_is_refused_before_it_is_copied(part, tmp_path):
    huge = {"depth": HUGE[..., 0], "reactive": HUGE[..., 0], "motion": HUGE[..., :2]}.get(part, HUGE)
    ways = []
    if part == "file":
        folder = shutil.copytree(STORED, tmp_path / "clip")
        np.lib.format.open_memmap(folder / "motion/0000.npy", "w+", np.float16, (4400, 7700, 2))
        ways.append(lambda: Clip(folder)[0])
    elif part != "lr_aa":
        ways.append(lambda: ClipRecorder(tmp_path, DISPLAY).add(**frame() | {part: huge}))
    if part in ("colour", "depth", "truth", "lr_aa"):
        pair = {"lr": noise(4, 6), "truth": noise(8, 12), part.replace("colour", "lr"): huge}
        ways.append(lambda: Recorder(tmp_path).add(**pair))
    tracemalloc.start()
    try:
        for way in ways:
            with pytest.raises(InputError):
                way()
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()
