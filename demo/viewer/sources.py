"""Where the viewer's frames come from: the live scene, or a folder."""

import time
from dataclasses import dataclass
from pathlib import Path

import moderngl
import numpy as np

from rsr_runtime import InputError, render_settings
from rsr_runtime.data.images import find_depth, list_images, read_depth, read_rgb
from rsr_runtime.frames.depth import unit_depth

from ..scene import Scene
from .settings import Settings

STEP_SECONDS = 1 / 30
NATIVE_TIMING_SECONDS = 3


@dataclass
class Frame:
    label: str
    colour: moderngl.Texture
    depth: moderngl.Texture | None = None
    native: moderngl.Texture | None = None
    render_ms: float | None = None  # these two are known for the live scene alone
    native_ms: float | None = None


class SceneSource:
    has_depth = live = True

    def __init__(self, ctx: moderngl.Context, seed: int) -> None:
        self._ctx, self._scene = ctx, Scene(ctx, seed)
        self._time = self._native_ms = self._native_due = 0.0
        self._native_key: object = None

    def frame(self, settings: Settings, window: tuple[int, int], elapsed: float) -> Frame:
        self._time += settings.steps * STEP_SECONDS + (0 if settings.paused else elapsed)
        display = window[0] + window[0] % 2, window[1] + window[1] % 2
        size, mip_bias = render_settings(display)
        native, key = None, (display, settings.anti_aliasing)
        shown = "native" in (settings.left, settings.right) or settings.view == "error"
        if shown or (settings.overlay and (key != self._native_key or time.monotonic() > self._native_due)):
            if key != self._native_key:  # a first frame pays for its shaders and memory
                self._render(display, 0, settings)
            native, _, self._native_ms = self._render(display, 0, settings)
            # Rarely enough that a slow renderer spends a tenth of its time on it.
            self._native_key, self._native_due = (
                key,
                time.monotonic() + max(NATIVE_TIMING_SECONDS, self._native_ms / 100),
            )
        colour, depth, render_ms = self._render(size, mip_bias, settings)
        return Frame(f"scene at {self._time:.2f} s", colour, depth, native, render_ms, self._native_ms)

    def _render(
        self, size: tuple[int, int], mip_bias: float, settings: Settings
    ) -> tuple[moderngl.Texture, moderngl.Texture, float]:
        self._ctx.finish()
        started = time.perf_counter()
        colour, depth = self._scene.render(size, self._time, mip_bias, settings.anti_aliasing)
        self._ctx.finish()
        return colour, depth, (time.perf_counter() - started) * 1e3


class FolderSource:
    """A frame set, or plain pictures."""

    live = False

    def __init__(self, ctx: moderngl.Context, folder: Path, input_name: str) -> None:
        self._ctx = ctx
        pictures = folder / input_name if (folder / input_name).is_dir() else folder
        self._paths = list_images(pictures) if pictures.is_dir() else [folder] * folder.is_file()
        if not self._paths:
            raise InputError(f"{folder} holds no pictures; give a frame set, or a folder of PNG, TGA or JPEG files")
        self._set = self._paths[0].absolute().parent.parent
        self.has_depth = find_depth(self._set / "depth", self._paths[0]) is not None
        self._truths = (
            {path.stem: path for path in list_images(self._set / "hr")} if (self._set / "hr").is_dir() else {}
        )
        self._index = 0
        self._frame = self._load()

    def frame(self, settings: Settings, window: tuple[int, int], elapsed: float) -> Frame:
        if settings.steps:
            self._index = (self._index + settings.steps) % len(self._paths)
            for texture in filter(None, (self._frame.colour, self._frame.depth, self._frame.native)):
                texture.release()
            self._frame = self._load()
        return self._frame

    def _load(self) -> Frame:
        path = self._paths[self._index]
        label = f"{path.name} ({self._index + 1} of {len(self._paths)})"
        depth_path, truth_path = find_depth(self._set / "depth", path), self._truths.get(path.stem)
        try:
            colour, truth = read_rgb(path), read_rgb(truth_path) if truth_path else None
            depth = unit_depth(read_depth(depth_path), False).astype(np.float32) if depth_path else None
        except InputError as error:
            return Frame(f"{label}: {error}", self._upload(np.zeros((9, 16, 3), np.uint8)))
        depth_texture, native = (None if array is None else self._upload(array) for array in (depth, truth))
        return Frame(label, self._upload(colour), depth_texture, native)

    def _upload(self, array: np.ndarray) -> moderngl.Texture:
        channels, dtype = (3, "f1") if array.ndim == 3 else (1, "f4")
        return self._ctx.texture((array.shape[1], array.shape[0]), channels, array[::-1].tobytes(), dtype=dtype)
