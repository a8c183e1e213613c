"""The examples, run in a window, with their pictures checked against supersampled renders of the same frame."""

import sys

import numpy as np
import pytest
from rsr_runtime.demo.examples.with_moderngl import Game
from support import ROOT, run

from rsr_runtime.data.images import read_rgb
from rsr_runtime.data.storing import average_down
from rsr_runtime.quality.metrics import psnr

FRAMES = 24
PANDA_TRUTH = f"""
import sys
from demo.examples.with_panda3d import Game, core

game, picture = Game(), core.Texture()
game.move_camera({FRAMES - 1})
game.win.make_texture_buffer("large", 2880, 1620, picture, True).make_display_region().camera = game.cam
game.task_mgr.step()
picture.write(core.Filename.from_os_specific(sys.argv[1]))
"""


def screenshot(name, display, folder, frames, *model):
    path = folder / "screenshot.png"
    result = run(sys.executable, "-m", f"demo.examples.with_{name}", frames, path, *model, env=display, cwd=ROOT)
    assert float(result.stdout.split()[-2]) > 0 and b"display:gsg" not in result.stderr
    return read_rgb(path)


def scores(name, display, folder, truth):
    return (psnr(screenshot(name, display, folder, FRAMES, *model), truth) for model in ([], ["balanced"]))


def test_moderngl_with_a_velocity_buffer(ctx, display, tmp_path):
    game = Game(ctx)
    ctx.gc_mode = None
    game.draw((2880, 1620), FRAMES - 1, (0, 0), 0)
    large = np.frombuffer(game.target.read(), np.uint8).reshape(1620, 2880, 3)[::-1]
    temporal, single = scores("moderngl", display, tmp_path, average_down(large, 3))
    assert single > 23 and temporal > single + 1


def test_panda3d_with_a_reprojection_matrix(display, tmp_path):
    pytest.importorskip("panda3d")
    run(sys.executable, "-c", PANDA_TRUTH, tmp_path / "large.bmp", env=display, cwd=ROOT)
    temporal, single = scores("panda3d", display, tmp_path, average_down(read_rgb(tmp_path / "large.bmp"), 3))
    assert single > 23 and temporal > single + 1


def test_pyglet_with_raw_texture_names(display, tmp_path):
    picture = screenshot("pyglet", display, tmp_path, 2)
    assert picture[260, 480].tolist() == [255, 196, 60] and picture[-30:, :300].max() > 200
