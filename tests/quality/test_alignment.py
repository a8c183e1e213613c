"""The guard on training pairs."""

import numpy as np
import pytest
from rsr_runtime.demo.scene import Scene
from support import ROOT, shared

from rsr_runtime.backends.glsl.context import headless_context
from rsr_runtime.data.images import read_rgb
from rsr_runtime.data.storing import average_down
from rsr_runtime.quality.alignment import misalignment


@pytest.fixture(scope="module")
def renders():
    """An aliased input, and the scene at four times its size."""
    ctx = headless_context()
    scene = Scene(ctx)
    yield scene.read(320, 180, 10)[0][..., :3], scene.read(1280, 720, 10)[0][..., :3]
    ctx.release()


@pytest.mark.parametrize("shift", [(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1)])
def test_half_an_output_pixel_is_found(renders, shift):
    small, large = renders
    assert misalignment(small, average_down(large, 2)) is None
    assert "shifted" in misalignment(small, average_down(np.roll(large, shift, (0, 1)), 2))


@pytest.mark.parametrize("order", [(2, 1, 0), (1, 2, 0), (0, 2, 1)])
def test_swapped_channels_are_found(renders, order):
    small, truth = renders[0], average_down(renders[1], 2)
    assert "channels" in misalignment(small[..., order], truth)
    assert "channels" in misalignment(small, truth[..., order])
    assert misalignment(small[..., [1, 1, 1]], truth[..., [1, 1, 1]]) is None


def test_another_encoding_is_found(renders):
    linear = ((renders[0] / 255) ** 2.2 * 255).astype(np.uint8)
    assert misalignment(linear, average_down(renders[1], 2))


@pytest.mark.parametrize("name", ["00000.png", "00001.png", "00002.png", "00003.png"])
def test_aliasing_in_a_small_frame_is_no_shift(name):
    folder = ROOT / "tests" / "stored" / "frames1"
    assert misalignment(read_rgb(folder / "lr" / name), read_rgb(folder / "hr" / name)) is None


@pytest.mark.parametrize("game", ["openarena", "neverball", "supertuxkart"])
def test_frames_of_real_games(game):
    folder = shared("data", "games", game, "train")
    small, truth = read_rgb(folder / "lr" / "0000.png"), read_rgb(folder / "hr" / "0000.png")
    assert misalignment(small, truth) is None
    assert "channels" in misalignment(small, truth[..., ::-1])
    assert "shifted" in misalignment(small, (truth / 2 + np.roll(truth, 1, 1) / 2).round())
