"""Reading clips: consecutive jittered frames with their depth and motion. docs/clips.md gives the format."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..frames.colour import bounded, to_unit
from .arrays import is_array, read_array
from .clip_notes import NOTES, ClipNotes
from .images import DEPTH_SUFFIXES, as_rgb, read_depth, read_picture
from .packed import PACKINGS
from .picture import FORMATS, Metadata, Picture
from .storing import Size, average_to, full_range, size_of

TRUTH, PLAIN, NATIVE = "hr", "plain", "native"
PARTS = ("lr", "depth", "motion", "reactive", TRUTH, PLAIN, NATIVE)
SUFFIXES = {"depth": DEPTH_SUFFIXES, "motion": (".npy",)}
PICTURE_SUFFIXES = (*FORMATS, ".npy")


@dataclass(frozen=True)
class ClipFrame:
    """What an upscaler takes, with the top row first and y down. Jitter is in render pixels."""

    colour: np.ndarray  # HxWx3 or HxWx4: uint8, uint16, or linear float32 in an HDR clip
    depth: np.ndarray  # HxW as stored, in the clip's `depth_convention`
    motion: np.ndarray  # float32 with no jitter in it, at the render size or the display's, and in its own pixels
    jitter: tuple[float, float]
    reset: bool = False
    reactive: np.ndarray | None = None  # HxW float32
    pre_exposure: float = 1.0
    exposure: float | None = None

    @property
    def inputs(self) -> dict[str, Any]:
        """For `upscale(frame.colour, **frame.inputs)`."""
        return {name: value for name, value in vars(self).items() if name != "colour"}

    @property
    def size(self) -> Size:
        return size_of(self.colour)

    @property
    def rgb(self) -> np.ndarray:
        """HxWx3, as a truth is: uint8, or float32 in an HDR clip."""
        return as_rgb(self.colour)

    @property
    def render_motion(self) -> np.ndarray:
        """At the render size and in render pixels: the vector under each sample."""
        if size_of(self.motion) == self.size:
            return self.motion
        ratio = np.divide(size_of(self.motion), self.size)
        x, y = (
            ((np.arange(side) + 0.5 - jitter) * factor).astype(int).clip(0, stored - 1)
            for side, jitter, factor, stored in zip(self.size, self.jitter, ratio, size_of(self.motion), strict=True)
        )
        return self.motion[np.ix_(y, x)] / ratio.astype(np.float32)


class Clip:
    """A sequence of `ClipFrame`. Opening it lists the files, and each is read only when asked for."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        if not (self.folder / NOTES).is_file():
            raise InputError(f"{folder} is not a clip, as it has no {NOTES}; record one with ClipRecorder")
        files = {part: self._list(part) for part in PARTS}
        if not files["lr"]:
            raise InputError(f"{self.folder} has no frames; put the jittered renders in {self.folder / 'lr'}")
        self._notes = notes = ClipNotes(self.folder, len(files["lr"]))
        self.names = sorted(files["lr"], key=_in_counting_order)[: notes.count]
        self.paths = [files["lr"][name] for name in self.names]
        self._files = {part: self._by_index(part, files[part]) for part in PARTS}
        self._rows = np.s_[:: 1 if notes.top_row_first else -1]
        self._axes = np.array([1, self._rows.step], np.float32)
        self._sizes: dict[int, Size] = {}
        self.notes, self.resets, self.depth_convention = notes.stored, notes.resets, notes.depth_convention
        self.jitter, self.motion_scale = notes.jitter * self._axes, notes.motion_scale
        self.pre_exposure, self.exposure = notes.pre_exposure, notes.exposure
        self.jittered_motion = notes.jittered_motion

    def __len__(self) -> int:
        return len(self.paths)

    def __iter__(self) -> Iterator[ClipFrame]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> ClipFrame:
        index = range(len(self))[index]
        colour = self._read_colour(self.paths[index])
        size = self._sizes[index] = size_of(colour)
        depth_path = self._files["depth"][index]
        depth = _sized(np.ascontiguousarray(read_depth(depth_path)[self._rows]), size, depth_path)
        reactive = None
        if path := self._files["reactive"].get(index):
            reactive = _sized(bounded(to_unit(np.atleast_3d(_read(path).pixels)[self._rows, :, 0]), 1), size, path)
        x, y = self.jitter[index].tolist()
        exposures = self.pre_exposure[index], self.exposure[index]
        return ClipFrame(colour, depth, self._read_motion(index), (x, y), index in self.resets, reactive, *exposures)

    @cached_property
    def hdr(self) -> bool:
        return self._notes.floats_are_light and _read(self.paths[0]).pixels.dtype.kind == "f"

    @cached_property
    def alpha(self) -> str:
        """What a fourth channel means: as clip.json says, or else as the first frame's file does."""
        return self._notes.alpha or _read(self.paths[0]).metadata.alpha

    @property
    def render_size(self) -> Size:
        """Of the first frame. Later ones may have others."""
        return self.render_size_of(0)

    def render_size_of(self, index: int) -> Size:
        if index not in self._sizes:
            self._sizes[index] = size_of(_read(self.paths[index]).pixels)
        return self._sizes[index]

    @cached_property
    def display_size(self) -> Size | None:
        """What clip.json says, or the size of the truth, which in format 1 comes first."""
        large = [*self._files[TRUTH].values(), *self._files[NATIVE].values()]
        stated = None if large and self._notes.format == 1 else self._notes.display_size()
        return stated or (size_of(_read(large[0]).pixels) if large else None)

    def frames_with(self, part: str) -> list[int]:
        """The frames that have a picture in `part`: TRUTH, PLAIN or NATIVE."""
        return sorted(self._files[part])

    def picture(self, part: str, index: int) -> np.ndarray | None:
        """A frame's truth, or its render with no jitter at the render size (PLAIN) or the display's (NATIVE).

        It is HxWx3: uint8, or float32 in an HDR clip.
        """
        index = range(len(self))[index]
        if (path := self._files[part].get(index)) is None:
            return None
        size = self.render_size_of(index) if part == PLAIN else self.display_size
        assert size, "a clip with such a picture has a display size"
        picture = as_rgb(self._read_colour(path))
        return (
            average_to(picture, size, str(path), self.exposure[index]) if part == TRUTH else _sized(picture, size, path)
        )

    def _list(self, part: str) -> dict[str, Path]:
        folder, suffixes = self.folder / part, SUFFIXES.get(part, PICTURE_SUFFIXES)
        found: dict[str, Path] = {}
        paths = [path for path in folder.glob("[!.]*") if path.suffix.lower() in suffixes and path.is_file()]
        for path in sorted(paths, key=lambda path: suffixes.index(path.suffix.lower())):
            if found.setdefault(path.stem, path) != path and part == "lr":
                raise InputError(f"{folder} holds {path.stem} in two formats; keep one file for each frame")
        return found

    def _by_index(self, part: str, files: dict[str, Path]) -> dict[int, Path]:
        if part in SUFFIXES:
            for path in self.paths:
                if path.stem not in files:
                    raise InputError(f"{path} has no {part}; add {self.folder / part / path.stem}.npy")
        elif part != "lr":
            for name in files.keys() - {*self.names, self._unfinished_name}:
                raise InputError(f"{files[name]} belongs to no frame; name it after its frame in {self.folder / 'lr'}")
        return {index: files[name] for index, name in enumerate(self.names) if name in files}

    @property
    def _unfinished_name(self) -> str | None:
        return frame_name(len(self)) if self._notes.was_recorded else None

    def _read_colour(self, path: Path) -> np.ndarray:
        pixels = np.atleast_3d(_read(path).pixels)[self._rows]
        if pixels.shape[2] < 3:
            pixels = pixels[..., [0, 0, 0, 1][: pixels.shape[2] + 2]]
        if (self._notes.floats_are_light and pixels.dtype.kind == "f") != self.hdr:
            raise InputError(f"{self.folder} mixes HDR and other pictures, such as {path}; store all of them alike")
        if self.hdr:
            return pixels.astype(np.float32, order="C")
        return np.ascontiguousarray(full_range(pixels, self._notes.bits or 16, str(path)))

    def _read_motion(self, index: int) -> np.ndarray:
        path, size = self._files["motion"][index], self.render_size_of(index)
        stored = read_array(path)
        if stored.shape[2:] != (2,) or stored.dtype.kind != "f":
            raise InputError(f"{path} is {stored.dtype} of shape {stored.shape}; motion must be HxWx2, half or float")
        if size_of(stored) != size and size_of(stored) != self.display_size:
            _sized(stored, size, path, ", or have the display's size")
        motion = stored[self._rows].astype(np.float32) * (self.motion_scale * self._axes).astype(np.float32)
        if self.jittered_motion and index:
            change = self.jitter[index] / size - self.jitter[index - 1] / self.render_size_of(index - 1)
            motion += (change * size_of(motion)).astype(np.float32)
        return motion


def frame_name(index: int) -> str:
    """As the recorders name it."""
    return f"{index:04d}"


def is_clip(folder: Path) -> bool:
    """Motion vectors count too, so that a clip which has lost its notes is not taken for a frame set."""
    return (folder / NOTES).is_file() or all((folder / part).is_dir() for part in ("lr", "motion"))


def find_clips(folder: Path) -> list[Path]:
    """The folder if it is a clip, or else the clips directly in it."""
    if is_clip(folder):
        return [folder]
    return sorted(filter(is_clip, folder.iterdir())) if folder.is_dir() else []


def _read(path: Path) -> Picture:
    if not is_array(path):
        return read_picture(path)
    pixels = read_array(path)
    if unpack := PACKINGS.get(pixels.dtype):
        pixels = unpack(np.atleast_3d(pixels.view(np.uint32)))
    if pixels.dtype.kind != "f" and pixels.dtype not in (np.uint8, np.uint16, bool):
        raise InputError(f"{path} holds {pixels.dtype}; save a picture as uint8, uint16, half or float")
    return Picture(pixels, Metadata("independent"))


def _in_counting_order(name: str) -> list[str | int]:
    """So that frame 10 follows frame 9, whether or not their numbers are padded."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]


def _sized(array: np.ndarray, size: Size, path: Path, or_else: str = "") -> np.ndarray:
    if size_of(array) != size:
        width, height = size_of(array)
        raise InputError(f"{path} is {width}x{height}; for its frame it must be {size[0]}x{size[1]}{or_else}")
    return array
