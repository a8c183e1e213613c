"""The viewer, driven by real key and mouse events."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
from support import ROOT, RSR, levels_apart, need, run, sample_frame

from rsr_runtime import Clip, ClipRecorder, Upscaler
from rsr_runtime.data.images import read_rgb, write_picture


def wait_for(condition, what):
    deadline = time.monotonic() + 120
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
    with viewer(display, tmp_path, "--size", "400x300", "--preset", "ultra-performance") as driver:
        driver.expect("bicubic | temporal-balanced")
        driver.press("space", "paused")
        driver.point(100, 55, "click", 1)  # the panel's first list, then its third entry
        driver.screenshot()
        driver.point(60, 118, "click", 1)
        driver.expect("bilinear | temporal-balanced")
        driver.press("o")
        seen = [driver.screenshot()[below_notices]]
        assert np.array_equal(driver.screenshot()[below_notices], seen[0]), "a paused scene stands still"

        def changes():
            picture = driver.screenshot()[below_notices]
            title = driver.xdotool("getwindowname", driver.window)
            assert not any(np.array_equal(picture, earlier) for earlier in seen), title
            seen.append(picture)

        for key, title in [
            ("Right", ""),
            ("c", "camera held"),
            ("w", "world held"),
            ("x", ""),
            ("v", "motion,"),
            ("k", "history,"),
            ("d", "depth,"),
            ("e", "error"),
        ]:
            driver.press(key, title)
            if "held" not in title:
                changes()
        driver.press("e", "picture")
        for expected in ("| temporal-fast", "| truth", "| native", "| bilinear", "| bicubic", "| balanced", "| fast"):
            driver.press("r", expected)
        driver.expect("modern")
        changes()
        driver.press("g", "classic")
        changes()
        for key, title in [("a", "none"), ("shift+q", " performance"), ("l", "bicubic |"), ("Up", "sharpness 0.1")]:
            driver.press(key, title)
            changes()
        driver.press("Down", "sharpness 0.0")
        driver.press("Left")
        driver.point(200, 200, "mousedown", 1)
        driver.point(300, 200)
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


def test_a_clip_plays_as_the_upscaler_would_give_it(display, tmp_path):
    recorder, truth = ClipRecorder(tmp_path / "clip", (240, 160)), sample_frame().repeat(2, 0).repeat(2, 1)
    for number in range(4):
        small, motion = sample_frame()[number : number + 80, :120], np.tile((0.0, 1), (80, 120, 1))
        recorder.add(small, np.ones((80, 120)), motion=motion, jitter=(0.1, number / 4 - 0.4), truth=truth[:160, :240])
    with Upscaler("temporal-balanced", output_size=(240, 160)) as upscale:
        expected = [upscale(frame.colour, **frame.inputs) for frame in Clip(tmp_path / "clip")]
    with viewer(display, tmp_path, "clip", "--size", "240x160", "--left", "truth") as driver:
        driver.expect("clip (3 of 4): truth | temporal-balanced")
        driver.press("space", "paused")
        driver.press("o")
        shown = int(re.search(r"(\d) of 4", driver.xdotool("getwindowname", driver.window))[1]) - 1
        for key, step in (("Right", 1), ("Left", -1), ("Left", -1)):
            shown = (shown + step) % 4
            driver.press(key, f"({shown + 1} of 4)")
            picture = driver.screenshot()[100:]  # below the notice of the last one
            assert levels_apart(picture[:, 130:], expected[shown][100:, 130:]) <= 1
            assert np.array_equal(picture[:, :110], truth[100:160, :110])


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
