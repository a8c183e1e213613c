"""Frame sets: what is recorded can be read, at any ratio and in HDR."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image
from support import noise, noise_bytes, rsr, sample_frame

from rsr_runtime import PRESETS, InputError, Recorder, record, render_settings
from rsr_runtime.data import recorder
from rsr_runtime.data.images import read_picture, write_picture
from rsr_runtime.data.storing import average_down
from rsr_runtime.frames.colour import tone_map
from rsr_runtime.quality.pairs import PairSpec, find_scenes

SMALL, TRUTH = noise_bytes(4, 6, 3), noise_bytes(8, 12, 3)


def pairs(folder, **spec):
    return [pair for scene in find_scenes(folder, PairSpec(**spec)) for pair in scene()]


def levels(folder):
    """Of frames that have one level in all their parts."""
    found = pairs(folder, with_depth=True)
    assert all(pair.source.max() == pair.target.max() == pair.depth.max() for pair in found)
    assert not list(folder.glob(".*"))
    return sorted(pair.source.max() for pair in found)


def test_recorders_in_one_process_share_a_folder(tmp_path):
    recorders = [Recorder(tmp_path) for _ in range(2)]

    def add(level):
        return recorders[level % 2].add(0 * SMALL + level, 0 * TRUTH + level, np.full((4, 6), float(level)))

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(add, range(40)))) == 40
    assert levels(tmp_path) == list(range(40))


def test_recorders_in_two_processes_share_a_folder(tmp_path):
    program = """import sys, numpy, rsr_runtime
recorder = rsr_runtime.Recorder(sys.argv[1])
print(flush=True), input()
for level in range(int(sys.argv[2]), 60, 2):
    small, truth = (numpy.full(shape, level, "u1") for shape in ((4, 6, 3), (8, 12, 3)))
    recorder.add(small, truth, numpy.full((4, 6), level * 1.0))
"""
    commands = ([sys.executable, "-c", program, tmp_path, first] for first in "01")
    games = [
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) for command in commands
    ]
    for game in games:
        game.stdout.readline()
    for game in games:
        game.stdin.write(b"\n")
    assert [(game.communicate(), game.returncode)[1] for game in games] == [0, 0]
    assert levels(tmp_path) == list(range(60))


@pytest.mark.parametrize(
    "arguments, message",
    [
        ((SMALL / 32, TRUTH / 32), "hdr=True"),
        ((SMALL, TRUTH.astype(np.float32)), "divide"),
        ((SMALL, TRUTH, None, SMALL.astype(np.float16)), "lr_aa has values"),
        ((SMALL, TRUTH, np.zeros((4, 6), np.uint8)), "not a depth buffer"),
        ((SMALL, TRUTH, np.zeros((4, 6), np.int32)), "not a depth buffer"),
        ((SMALL, TRUTH, np.zeros((8, 12))), "size of lr"),
        ((SMALL, noise_bytes(6, 9, 3)), "display_size"),
        ((noise_bytes(1, 9000, 3), noise_bytes(2, 18000, 3)), "over the limit"),
    ],
)
def test_what_would_be_spoilt_or_unreadable_is_refused(arguments, message, tmp_path):
    with pytest.raises(InputError, match=message):
        Recorder(tmp_path).add(*arguments)
    assert not list(tmp_path.iterdir())


def test_a_failed_frame_leaves_nothing(tmp_path, monkeypatch):
    def write(path, picture):
        if path.parent.name == "lr":
            raise OSError("the disk is full")
        write_picture(path, picture)

    monkeypatch.setattr(recorder, "write_picture", write)
    with pytest.raises(OSError, match="full"):
        Recorder(tmp_path).add(SMALL, TRUTH, np.zeros((4, 6)), SMALL)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_hdr_is_kept(dtype, tmp_path):
    small, truth = (noise(4, 6) * 60000).astype(dtype), (noise(8, 12) * 60000).astype(dtype)
    Recorder(tmp_path, hdr=True).add(small, truth.repeat(2, 0).repeat(2, 1))
    (pair,) = pairs(tmp_path)
    assert np.array_equal(pair.light, small) and np.array_equal(pair.target, tone_map(truth))
    assert np.allclose(read_picture(tmp_path / "hr" / "00000.exr").pixels, truth, rtol=1e-6)
    write_picture(tmp_path / "hr" / "00000.png", TRUTH)
    with pytest.raises(InputError, match="only one"):
        pairs(tmp_path)


def test_an_hdr_set_trains(tmp_path, capsys):
    light = (sample_frame()[:120, :200] / 100) ** 4
    for left in (0, 60, 120):
        truth = light[:, left : left + 80]
        Recorder(tmp_path, hdr=True).add(average_down(truth, 2), truth)
    assert rsr("train", tmp_path, "--network", "fast", "--steps", 40, "-o", tmp_path / "m.safetensors") == 0
    assert "gained nothing" not in capsys.readouterr().out


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_is_recorded_and_read(preset, tmp_path):
    display = 100, 56
    size, _ = render_settings(display, preset)
    record(tmp_path, lambda *at: np.asarray(Image.fromarray(sample_frame()).resize(at[:2])), [0], size, display)
    assert [(pair.source.shape[1::-1], pair.target.shape[1::-1]) for pair in pairs(tmp_path, any_ratio=True)] == [
        (size, display)
    ] * 2


@pytest.mark.parametrize("display", [(12, 16), (3, 2)])
def test_a_display_of_another_shape_is_refused(display, tmp_path):
    truth = noise_bytes(*display[::-1], 3)
    with pytest.raises(InputError, match="does not enlarge"):
        Recorder(tmp_path, display).add(SMALL, truth)
    write_picture(tmp_path / "lr" / "a.png", SMALL)
    write_picture(tmp_path / "hr" / "a.png", truth)
    with pytest.raises(InputError, match="same shape"):
        pairs(tmp_path, any_ratio=True)
