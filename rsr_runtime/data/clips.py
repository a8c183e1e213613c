"""Reading clips: consecutive jittered frames with their depth and motion. docs/clips.md gives the format."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..frames.depth import DepthConvention
from .images import find_depth, list_images, read_colour, read_depth, read_rgb

FORMAT_VERSION = 1
NOTES = "clip.json"
TRUTH, PLAIN, NATIVE = "hr", "plain", "native"
PARTS = ("lr", "depth", "motion", "reactive", TRUTH, PLAIN, NATIVE)


@dataclass(frozen=True)
class ClipFrame:
    """What an upscaler takes, with the top row first. Jitter and motion are in render pixels, with y down."""

    colour: np.ndarray  # HxWx3: uint8, or linear float32 in an HDR clip
    depth: np.ndarray  # HxW as stored, in the clip's `depth_convention`
    motion: np.ndarray  # HxWx2 float32
    jitter: tuple[float, float]
    reset: bool = False
    reactive: np.ndarray | None = None  # HxW float32

    @property
    def inputs(self) -> dict[str, Any]:
        """For `upscale(frame.colour, **frame.inputs)`."""
        return {name: value for name, value in vars(self).items() if name != "colour"}


class Clip:
    """A sequence of `ClipFrame`. Opening it lists the files, and each is read only when asked for."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self.notes = _read_notes(self.folder)
        self.paths = self._list_frames()
        self.names = [path.stem for path in self.paths]
        self.jitter = self._numbers("jitter", (len(self), 2), f"one [x, y] for each of the {len(self)} frames in lr/")
        self.motion_scale = self._numbers("motion_scale", (2,), "[x, y]", default=(1, 1))
        self.resets = self._read_resets()
        self.depth_convention = self._read_depth_convention()
        self._pictures = {part: self._list_pictures(part) for part in (TRUTH, PLAIN, NATIVE, "reactive")}
        for path in self.paths:
            if find_depth(self.folder / "depth", path) is None:
                raise InputError(f"{path} has no depth; add {self.folder / 'depth' / path.stem}.npy")
            if not self._motion_path(path).is_file():
                raise InputError(f"{path} has no motion vectors; add {self._motion_path(path)}")

    def __len__(self) -> int:
        return len(self.paths)

    def __iter__(self) -> Iterator[ClipFrame]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> ClipFrame:
        index = range(len(self))[index]
        path = self.paths[index]
        depth_path = find_depth(self.folder / "depth", path) or self.folder / "depth" / f"{path.stem}.npy"
        colour = _sized(self._read_colour(path), self.render_size, path)
        depth = _sized(read_depth(depth_path), self.render_size, depth_path)
        motion = _sized(_read_motion(self._motion_path(path)), self.render_size, self._motion_path(path))
        motion *= self.motion_scale.astype(np.float32)
        reactive = None
        if mask := self._pictures["reactive"].get(index):
            reactive = _sized(read_rgb(mask), self.render_size, mask)[..., 0] / np.float32(255)
        x, y = self.jitter[index].tolist()
        return ClipFrame(colour, depth, motion, (x, y), index in self.resets, reactive)

    @cached_property
    def hdr(self) -> bool:
        return read_colour(self.paths[0]).dtype.kind == "f"

    @cached_property
    def render_size(self) -> tuple[int, int]:
        return _size_of(self._read_colour(self.paths[0]))

    @cached_property
    def display_size(self) -> tuple[int, int] | None:
        """That of the truth, or else what clip.json says, if it does."""
        for path in (*self._pictures[TRUTH].values(), *self._pictures[NATIVE].values()):
            return _size_of(self._read_colour(path))
        if "display_size" not in self.notes:
            return None
        width, height = self._numbers("display_size", (2,), "[width, height]")
        return int(width), int(height)

    def frames_with(self, part: str) -> list[int]:
        """The frames that have a picture in `part`: TRUTH, PLAIN or NATIVE."""
        return sorted(self._pictures[part])

    def picture(self, part: str, index: int) -> np.ndarray | None:
        """A frame's truth, or its render with no jitter at the render size (PLAIN) or the display's (NATIVE)."""
        path = self._pictures[part].get(range(len(self))[index])
        size = self.render_size if part == PLAIN else self.display_size
        return _sized(self._read_colour(path), size, path) if path and size else None

    def _list_frames(self) -> list[Path]:
        paths = list_images(self.folder / "lr") if (self.folder / "lr").is_dir() else []
        if not paths:
            raise InputError(f"{self.folder} has no frames; put the jittered renders in {self.folder / 'lr'}")
        if len({path.stem for path in paths}) < len(paths):
            raise InputError(f"{self.folder / 'lr'} holds a frame in two formats; keep one file for each frame")
        return sorted(paths, key=_in_counting_order)

    def _list_pictures(self, part: str) -> dict[int, Path]:
        indices = {name: index for index, name in enumerate(self.names)}
        paths = list_images(self.folder / part) if (self.folder / part).is_dir() else []
        for path in paths:
            if path.stem not in indices:
                raise InputError(f"{path} belongs to no frame; name it after its frame in {self.folder / 'lr'}")
        return {indices[path.stem]: path for path in paths}

    def _motion_path(self, frame: Path) -> Path:
        return self.folder / "motion" / f"{frame.stem}.npy"

    def _read_colour(self, path: Path) -> np.ndarray:
        colour = read_colour(path)
        if (colour.dtype.kind == "f") != self.hdr:
            raise InputError(f"{self.folder} mixes HDR and other pictures, such as {path}; store all of them alike")
        return colour.astype(np.float32) if self.hdr else colour

    def _numbers(self, key: str, shape: tuple[int, ...], wanted: str, default: object = None) -> np.ndarray:
        try:
            values = np.array(self.notes.get(key, default), np.float64)
        except (TypeError, ValueError, OverflowError):
            raise self._bad_note(key, wanted) from None
        if values.shape != shape or not np.isfinite(values).all():
            raise self._bad_note(key, wanted)
        return values

    def _read_resets(self) -> frozenset[int]:
        resets = self.notes.get("resets", [])
        if not isinstance(resets, list) or not all(index in range(len(self)) for index in resets):
            raise self._bad_note("resets", f"a list of frame numbers from 0 to {len(self) - 1}")
        return frozenset(resets)

    def _read_depth_convention(self) -> DepthConvention:
        try:
            return DepthConvention(**self.notes.get("depth", {}))
        except (TypeError, InputError) as error:
            raise self._bad_note("depth", f"the fields of a DepthConvention ({error})") from None

    def _bad_note(self, key: str, wanted: str) -> InputError:
        return InputError(f"'{key}' in {self.folder / NOTES} is missing or wrong; give {wanted}")


def is_clip(folder: Path) -> bool:
    """Motion vectors count too, so that a clip which has lost its notes is not taken for a frame set."""
    return (folder / NOTES).is_file() or all((folder / part).is_dir() for part in ("lr", "motion"))


def find_clips(folder: Path) -> list[Path]:
    """The folder if it is a clip, or else the clips directly in it."""
    if is_clip(folder):
        return [folder]
    return sorted(filter(is_clip, folder.iterdir())) if folder.is_dir() else []


def _read_notes(folder: Path) -> dict[str, Any]:
    path = folder / NOTES
    if not path.is_file():
        raise InputError(f"{folder} is not a clip, as it has no {NOTES}; record one with ClipRecorder or 'rsr capture'")
    try:
        notes = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"cannot read {path} ({error}); mend it, or record the clip again") from None
    if not isinstance(notes, dict):
        raise InputError(f'{path} holds no JSON object; write it as {{"jitter": [[x, y], ...]}}')
    if notes.get("format", 1) != FORMAT_VERSION:
        raise InputError(f"{path} has format {notes['format']!r}, and this version reads 1; upgrade rsr-runtime")
    return notes


def _read_motion(path: Path) -> np.ndarray:
    try:
        motion = np.lib.format.open_memmap(path, mode="r")
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"cannot read {path} ({error}); save motion with numpy.save") from None
    if motion.ndim != 3 or motion.shape[2] != 2 or motion.dtype.kind != "f":
        raise InputError(f"{path} is {motion.dtype} of shape {motion.shape}; motion must be HxWx2, half or float")
    return np.array(motion, np.float32, order="C")


def _in_counting_order(path: Path) -> list[str | int]:
    """So that frame 10 follows frame 9, whether or not their numbers are padded."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", path.stem)]


def _size_of(array: np.ndarray) -> tuple[int, int]:
    return array.shape[1], array.shape[0]


def _sized(array: np.ndarray, size: tuple[int, int], path: Path) -> np.ndarray:
    if _size_of(array) != size:
        raise InputError(f"{path} is {array.shape[1]}x{array.shape[0]}; in this clip it must be {size[0]}x{size[1]}")
    return array
