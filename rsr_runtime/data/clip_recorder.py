"""Recording clips from a game, to check its integration, score models and train."""

import dataclasses
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..frames.camera_motion import camera_motion
from ..frames.depth import STANDARD_DEPTH, DepthConvention
from ..frames.limits import check_input_size
from .clips import FORMAT_VERSION, NATIVE, NOTES, PLAIN, TRUTH
from .files import replacing, write_file
from .images import check_depth, to_bytes, write_picture
from .recorder import average_to, rgb_to_store


class ClipRecorder:
    """Writes one clip into `folder`, which must be new or empty. After each `add` the clip is whole.

    Give it what the upscaler gets, with the same `hdr`, `depth_convention` and `motion_scale`. For textures as OpenGL
    reads them back, with their jitter and motion, set `top_row_first=False`. `notes` go into clip.json.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        display_size: tuple[int, int],
        *,
        hdr: bool = False,
        depth_convention: DepthConvention = STANDARD_DEPTH,
        motion_scale: tuple[float, float] = (1, 1),
        top_row_first: bool = True,
        notes: Mapping[str, Any] | None = None,
    ) -> None:
        width, height = map(int, display_size)
        if min(width, height) < 1:
            raise InputError(f"a display of {width}x{height} is empty; give the size that the upscaler puts out")
        check_input_size(width, height, "the display")
        self.folder, self.display_size = Path(folder), (width, height)
        self._hdr, self._down = hdr, 1 if top_row_first else -1
        self._convention = depth_convention
        self._render_size: tuple[int, int] | None = None
        self._notes: dict[str, Any] = {
            **json.loads(json.dumps(dict(notes or {}))),
            "format": FORMAT_VERSION,
            "display_size": self.display_size,
            "depth": _changed_fields(depth_convention),
            "motion_scale": _pair(motion_scale, "motion_scale"),
            "resets": [],
            "jitter": [],
        }
        self._claim_folder()

    def __len__(self) -> int:
        return len(self._notes["jitter"])

    def add(
        self,
        colour: np.ndarray,
        depth: np.ndarray,
        *,
        jitter: tuple[float, float],
        motion: np.ndarray | None = None,
        reprojection: ArrayLike | None = None,
        reset: bool = False,
        reactive: np.ndarray | None = None,
        truth: np.ndarray | None = None,
        plain: np.ndarray | None = None,
        native: np.ndarray | None = None,
    ) -> None:
        """Stores the next frame. A refused frame leaves the clip as it was.

        The last three are drawn with no jitter. `truth`, which training and scoring need, is the display's size or a
        whole multiple of it, which is averaged down. The baselines `plain` and `native` have the render size and the
        display's.
        """
        pictures = {"lr": rgb_to_store(colour, "colour", self._hdr)}
        size = self._render_size or (pictures["lr"].shape[1], pictures["lr"].shape[0])
        check_input_size(*size)
        if size[0] > self.display_size[0] or size[1] > self.display_size[1]:
            raise InputError(f"the frame is {size[0]}x{size[1]}, larger than the display; give the display's size")
        _check_shape(pictures["lr"], "colour", size, 3)
        rows, (x, y) = np.s_[:: self._down], _pair(jitter, "jitter")
        depth, jitter = _check_shape(check_depth(np.asarray(depth), "depth"), "depth", size)[rows], (x, y * self._down)
        motion = self._motion_to_store(motion, reprojection, depth, jitter)
        if truth is not None:
            pictures[TRUTH] = average_to(rgb_to_store(truth, "the truth", self._hdr), self.display_size)
        for part, picture, wanted in ((PLAIN, plain, size), (NATIVE, native, self.display_size)):
            if picture is not None:
                pictures[part] = _check_shape(rgb_to_store(picture, part, self._hdr), part, wanted, 3)
        mask = None if reactive is None else to_bytes(_check_shape(reactive, "reactive", size))

        name = f"{len(self):04d}"
        for part, array in (("depth", depth), ("motion", motion)):
            with replacing(self.folder / part / f"{name}.npy") as scratch:
                np.save(scratch, array)
        if mask is not None:
            write_picture(self.folder / "reactive" / f"{name}.png", mask[rows])
        notes = self._notes | {"jitter": [*self._notes["jitter"], jitter]}
        if reset:
            notes["resets"] = [*notes["resets"], len(self)]
        self._commit(name, {part: picture[rows] for part, picture in pictures.items()}, notes)
        self._notes, self._render_size = notes, size

    def _motion_to_store(
        self, motion: np.ndarray | None, reprojection: ArrayLike | None, depth: np.ndarray, jitter: tuple[float, float]
    ) -> np.ndarray:
        """With the top row first and y down, as `depth` and `jitter` are already, in the units of `motion_scale`."""
        if motion is None and reprojection is not None:
            return camera_motion(depth, jitter, reprojection, self._convention) / np.float32(
                self._notes["motion_scale"]
            )
        if motion is None or reprojection is not None:
            raise InputError("a frame needs motion= or reprojection=; give one of them")
        motion = _check_shape(np.asarray(motion), "motion", (depth.shape[1], depth.shape[0]), 2)
        if motion.dtype.kind != "f":
            raise InputError(f"motion is {motion.dtype}; give half or float vectors")
        return motion[:: self._down] * np.array([1, self._down], motion.dtype)

    def _commit(self, name: str, pictures: dict[str, np.ndarray], notes: dict[str, Any]) -> None:
        """Pictures that clip.json does not list would spoil the clip, so a failure takes them back."""
        paths = {part: self.folder / part / (name + (".exr" if self._hdr else ".png")) for part in pictures}
        try:
            for part, picture in pictures.items():
                write_picture(paths[part], picture)
            write_file(self.folder / NOTES, json.dumps(notes) + "\n")
        except BaseException:
            for path in (*paths.values(), self.folder / "reactive" / f"{name}.png"):
                path.unlink(missing_ok=True)
            raise

    def _claim_folder(self) -> None:
        taken = InputError(f"{self.folder} is in use, and a clip is never overwritten; choose a new or empty folder")
        if self.folder.exists() and (not self.folder.is_dir() or any(self.folder.glob("[!.]*"))):
            raise taken
        try:
            (self.folder / "lr").mkdir(parents=True)  # of two recorders that start together, one fails here
        except FileExistsError:
            raise taken from None


def _check_shape(array: np.ndarray, what: str, size: tuple[int, int], *channels: int) -> np.ndarray:
    wanted = (size[1], size[0], *channels)
    if np.shape(array) != wanted:
        raise InputError(f"{what} has the shape {np.shape(array)}; in this clip it must have {wanted}")
    return array


def _pair(value: tuple[float, float], what: str) -> tuple[float, float]:
    if np.shape(value) != (2,) or not np.isfinite(value).all():
        raise InputError(f"{what} is {value!r}; give two finite numbers, x and y")
    return float(value[0]), float(value[1])


def _changed_fields(convention: DepthConvention) -> dict[str, Any]:
    fields = dataclasses.asdict(convention).items()
    changed = {name: value for name, value in fields if value != getattr(STANDARD_DEPTH, name)}
    return {name: np.asarray(value).item() for name, value in changed.items()}  # JSON takes no NumPy scalar
