"""The viewer, driven by real key and mouse events, and the examples."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pytest
from support import ROOT, RSR, levels_apart, need, run, sample_frame

from rsr_runtime import Upscaler
from rsr_runtime.data.images import read_rgb, write_picture


def wait_for(condition, what):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, what
        time.sleep(0.05)
    return result


class Driver:
    def __init__(self, environment, folder):
        self.environment, self.folder, self.shots = environment, folder, 0
        self.window = wait_for(lambda: self.xdotool("search", "--name", "^rsr: "), "no window")
        self.xdotool("windowfocus", "--sync", self.window)

    def xdotool(self, *arguments):
        return subprocess.run(
            ["xdotool", *map(str, arguments)], env=self.environment, capture_output=True, text=True
        ).stdout.strip()

    def expect(self, text):
        wait_for(lambda: text in self.xdotool("getwindowname", self.window), f"the title never showed {text!r}")

    def press(self, key, expected=""):
        self.xdotool("key", key)
        self.expect(expected)

    def point(self, x, y, *then):
        self.xdotool("mousemove", "--window", self.window, x, y, *then)

    def screenshot(self):
        self.shots += 1
        path = self.folder / f"rsr-screenshot-{self.shots:03d}.png"
        self.press("s")
        wait_for(path.exists, "no screenshot")
        return read_rgb(path)


@contextmanager
def viewer(display, folder, *arguments):
    need("xdotool")
    command = [sys.executable, "-m", "demo.viewer", "--size", "640x400", *map(str, arguments)]
    with subprocess.Popen(
        command, env=display | {"PYTHONPATH": str(ROOT)}, cwd=folder, stderr=subprocess.PIPE
    ) as process:
        try:
            driver = Driver(display, folder)
            yield driver
            driver.press("Escape")
            assert (process.wait(60), process.stderr.read()) == (0, b"")
        finally:
            process.kill()


def test_every_control_on_the_live_scene(display, tmp_path):
    below_notices = np.s_[100:]
    with viewer(display, tmp_path) as driver:
        driver.expect("bicubic | rendersr-depth")
        driver.press("space", "paused")
        driver.point(100, 55, "click", 1)  # the panel's first list, then its second entry
        driver.screenshot()
        driver.point(60, 99, "click", 1)
        driver.expect("bilinear | rendersr-depth")
        driver.press("a", "none")
        driver.screenshot()
        driver.press("o")
        seen = [driver.screenshot()[below_notices]]
        assert np.array_equal(driver.screenshot()[below_notices], seen[0]), "a paused scene stands still"

        def changes():
            picture = driver.screenshot()[below_notices]
            assert not any(np.array_equal(picture, earlier) for earlier in seen), driver.xdotool(
                "getwindowname", driver.window
            )
            seen.append(picture)

        keys = [
            ("l", "bicubic |"),
            ("shift+r", "| rendersr "),
            ("Up", "sharpness 0.1"),
            ("Right", ""),
            ("d", "depth,"),
            ("e", "error"),
            ("e", "picture"),
        ]
        for key, title in keys[:-1]:
            driver.press(key, title)
            changes()
        driver.press(*keys[-1])
        driver.press("Down", "sharpness 0.0")
        driver.press("Left")
        driver.point(320, 200, "mousedown", 1)
        driver.point(480, 200)
        driver.expect("at 75%")
        driver.xdotool("mouseup", 1)
        changes()
        driver.press("m", "magnifier x4")
        changes()
        driver.xdotool("click", 4)
        driver.expect("magnifier x5")
        changes()
        driver.press("h", "help")
        changes()
        driver.press("F1", "paused)")
        for expected in ("| quality", "| fast"):
            driver.press("shift+r", expected)
        fused = driver.screenshot()[below_notices]
        for key, title in (("p", "layered"), ("b", "glsl")):
            driver.press(key, title)
            assert levels_apart(driver.screenshot()[below_notices], fused) <= 1
        driver.press("o")
        driver.xdotool("windowsize", "--sync", driver.window, 701, 555)
        driver.xdotool(
            "windowunmap",
            "--sync",
            driver.window,
            "windowmap",
            "--sync",
            driver.window,
            "windowfocus",
            "--sync",
            driver.window,
        )
        assert driver.screenshot().shape == (555, 701, 3)


def test_a_folder_is_stepped_through_and_a_bad_file_is_named(display, tmp_path):
    frame = sample_frame()[:100, :160]
    write_picture(tmp_path / "in" / "a.png", frame)
    (tmp_path / "in" / "b.png").write_text("not a picture")
    with viewer(display, tmp_path, "in", "--size", "320x200") as driver:
        driver.expect("a.png (1 of 2): bicubic | balanced")
        driver.press("o")
        with Upscaler() as upscale:
            assert levels_apart(driver.screenshot()[:, 175:], upscale(frame)[:, 175:]) <= 1
        driver.press("Right", "cannot read")


def test_with_no_display(tmp_path):
    environment = {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "WAYLAND_DISPLAY")}
    run(
        *RSR,
        "view",
        "--headless",
        "--frames",
        2,
        "--size",
        "321x201",
        "--screenshot",
        tmp_path / "a.png",
        env=environment,
    )
    picture = read_rgb(tmp_path / "a.png")
    assert picture.shape == (201, 321, 3) and picture.std() > 30
    result = subprocess.run([*RSR, "view"], env=environment, capture_output=True, text=True)
    assert result.returncode == 1 and "--headless" in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize("name", ["moderngl", "pyglet"])
def test_the_examples_run(name, display, tmp_path):
    assert len((ROOT / "demo" / "examples" / f"with_{name}.py").read_text().splitlines()) < 60
    result = run(
        sys.executable, "-m", f"demo.examples.with_{name}", 2, tmp_path / "a.png", env=display, cwd=ROOT, text=True
    )
    assert float(result.stdout.split()[1]) > 0
    if name == "pyglet":
        picture = read_rgb(tmp_path / "a.png")
        assert picture[260, 480].tolist() == [255, 196, 60] and picture[-30:, :300].max() > 200
