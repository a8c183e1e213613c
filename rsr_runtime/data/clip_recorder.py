"""Recording clips from a game, to check its integration, score models and train."""

import dataclasses
import json
import math
import os
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..frames.camera_motion import camera_motion
from ..frames.depth import STANDARD_DEPTH, DepthConvention
from ..frames.limits import check_input_size
from .arrays import is_array, write_array
from .clip_notes import ALPHA_MODES, FORMAT_VERSION, NOTES, STORAGE_KEYS, check_spelling
from .clips import NATIVE, PARTS, PLAIN, TRUTH, frame_name
from .files import write_file
from .images import check_depth, to_bytes, write_picture
from .storing import Samples, Size, size_of


class ClipRecorder:
    """Writes one clip into `folder`, which must be new or empty. It keeps every finished frame, even if killed.

    Give it what the upscaler gets, and the same options. For textures as OpenGL reads them back, with their jitter and
    motion, set `top_row_first=False`. `notes` go into clip.json.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        display_size: tuple[int, int],
        *,
        hdr: bool = False,
        bits: int | None = None,
        alpha: str | None = None,
        depth_convention: DepthConvention = STANDARD_DEPTH,
        motion_scale: tuple[float, float] = (1, 1),
        jittered_motion: bool = False,
        top_row_first: bool = True,
        notes: Mapping[str, Any] | None = None,
    ) -> None:
        width, height = map(int, display_size)
        if min(width, height) < 1:
            raise InputError(f"a display of {width}x{height} is empty; give the size that the upscaler puts out")
        check_input_size(width, height, "the display")
        if alpha not in (None, *ALPHA_MODES):
            raise InputError(f"alpha is {alpha!r}; choose one of {', '.join(ALPHA_MODES)}")
        if not any(_pair(motion_scale, "motion_scale")):
            raise InputError("a motion_scale of (0, 0) would cancel all motion; give (1, 1) for vectors in pixels")
        self.folder, self.display_size = Path(folder), (width, height)
        self._samples, self._down = Samples(hdr, bits), 1 if top_row_first else -1
        self._convention = depth_convention
        self._notes: dict[str, Any] = {
            "format": FORMAT_VERSION,
            "display_size": self.display_size,
            "depth": _changed_fields(depth_convention),
            "alpha": alpha or "independent",
            "motion_scale": _pair(motion_scale, "motion_scale"),
            "jittered_motion": bool(jittered_motion),
            "finished_frames": 0,
            "resets": [],
            "jitter": [],
        }
        self._notes = _own_notes(notes or {}, self._notes) | self._notes
        self._last_jitter: np.ndarray | None = None  # as a share of the frame's size
        if self.folder.exists() and (not self.folder.is_dir() or any(self.folder.glob("[!.]*"))):
            raise self._in_use()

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
        pre_exposure: float = 1.0,
        exposure: float | None = None,
        truth: np.ndarray | None = None,
        plain: np.ndarray | None = None,
        native: np.ndarray | None = None,
    ) -> None:
        """Stores the next frame, which may have another size than the last. A refused frame leaves the clip as it was.

        The last three are drawn with no jitter. `truth`, which training and scoring need, is the display's size or a
        whole multiple of it, which is averaged down. The baselines `plain` and `native` have the render size and the
        display's.
        """
        size = self._samples.size(colour, "colour")
        check_input_size(*size)
        if size[0] > self.display_size[0] or size[1] > self.display_size[1]:
            raise InputError(f"the frame is {size[0]}x{size[1]}, larger than the display; give the display's size")
        rows, (x, y) = np.s_[:: self._down], _pair(jitter, "jitter")
        jitter = x, y * self._down
        notes = self._notes_with(jitter, reset, pre_exposure, exposure)
        depth = _check_shape(check_depth(np.asarray(depth), "depth"), "depth", size)[rows]
        arrays = {"depth": depth, "motion": self._motion_to_store(motion, reprojection, depth, jitter)}
        pictures = {"lr": self._samples.convert(colour, size, "colour", channels=4)}
        if truth is not None:
            pictures[TRUTH] = self._samples.averaged(truth, self.display_size, exposure)
        for part, picture, wanted in ((PLAIN, plain, size), (NATIVE, native, self.display_size)):
            if picture is not None:
                pictures[part] = self._samples.convert(picture, wanted, part)

        name = frame_name(len(self))
        files = {f"{part}/{name}.npy": array for part, array in arrays.items()}
        if reactive is not None:
            files[f"reactive/{name}.png"] = _mask_to_store(np.asarray(reactive), size)[rows]
        files |= {f"{part}/{name}{self._samples.suffix}": picture[rows] for part, picture in pictures.items()}
        self._commit(files, notes)
        self._notes, self._last_jitter = notes, np.divide(jitter, size)

    def _notes_with(
        self, jitter: tuple[float, float], reset: bool, pre_exposure: float, exposure: float | None
    ) -> dict[str, Any]:
        notes: dict[str, Any] = dict(self._notes, finished_frames=len(self) + 1)
        notes["jitter"] = [*notes["jitter"], jitter]
        if reset:
            notes["resets"] = [*notes["resets"], len(self)]
        for key, value, usual in (("pre_exposure", pre_exposure, 1), ("exposure", exposure, None)):
            if value is not None and not (isinstance(value, Real) and 0 < float(value) < math.inf):
                raise InputError(f"{key} is {value!r}; give a number above 0")
            if value != usual or key in notes:
                notes[key] = [*notes.get(key, [usual] * len(self)), value and float(value)]
        return notes

    def _motion_to_store(
        self, motion: np.ndarray | None, reprojection: ArrayLike | None, depth: np.ndarray, jitter: tuple[float, float]
    ) -> np.ndarray:
        """With the top row first and y down, as `depth` and `jitter` are already, in the units of `motion_scale`."""
        if motion is None and reprojection is not None:
            motion = camera_motion(depth, jitter, reprojection, self._convention)
            if self._notes["jittered_motion"] and self._last_jitter is not None:
                motion += self._last_jitter * size_of(depth) - jitter
            return motion / np.array([scale or 1 for scale in self._notes["motion_scale"]], np.float32)
        if motion is None or reprojection is not None:
            raise InputError("a frame needs motion= or reprojection=; give one of them")
        motion = np.asarray(motion)
        if motion.shape != (*self.display_size[::-1], 2):
            _check_shape(motion, "motion", size_of(depth), 2)
        if motion.dtype.kind != "f":
            raise InputError(f"motion is {motion.dtype}; give half or float vectors")
        return motion[:: self._down] * np.array([1, self._down], motion.dtype)

    def _commit(self, files: dict[str, np.ndarray], notes: dict[str, Any]) -> None:
        """A frame counts once clip.json lists it. A failure before that takes back its files and folders."""
        with ExitStack() as undo:
            if not len(self):
                try:
                    (self.folder / "lr").mkdir(parents=True)  # of two recorders on one folder, the second fails here
                except FileExistsError:
                    raise self._in_use() from None
                undo.callback(self._remove_empty_parts)
            for name, content in files.items():
                path = self.folder / name
                (write_array if is_array(path) else write_picture)(path, content)
                undo.callback(path.unlink)
            path, text = self.folder / NOTES, json.dumps(notes) + "\n"
            try:
                write_file(path, text)
            finally:
                if path.is_file() and path.read_text() == text:  # an interrupt may come just after the write
                    undo.pop_all()

    def _remove_empty_parts(self) -> None:
        for part in PARTS:
            with suppress(OSError):
                (self.folder / part).rmdir()

    def _in_use(self) -> InputError:
        return InputError(f"{self.folder} is in use, and a clip is never overwritten; choose a new or empty folder")


def _own_notes(notes: Mapping[str, Any], recorded: Mapping[str, Any]) -> dict[str, Any]:
    """The user's. One that would change how the files are read gets another name."""
    own: dict[str, Any] = json.loads(json.dumps(dict(notes)))
    for key in own.keys() & {"pre_exposure", "exposure"}:
        raise InputError(f"'{key}' is a key of the clip's own; give it to add(), or give your note another name")
    own = {f"noted_{key}" if key in STORAGE_KEYS.keys() - recorded.keys() else key: own[key] for key in own}
    check_spelling(own | dict(recorded), "the notes")
    return own


def _mask_to_store(mask: np.ndarray, size: Size) -> np.ndarray:
    if mask.dtype.kind != "f" and mask.dtype not in (bool, np.uint8, np.uint16):
        raise InputError(f"reactive is {mask.dtype}; give bool, uint8, uint16 or float")
    return to_bytes(_check_shape(mask[..., 0] if mask.shape[2:] == (1,) else mask, "reactive", size))


def _check_shape(array: np.ndarray, what: str, size: Size, *channels: int) -> np.ndarray:
    wanted = (size[1], size[0], *channels)
    if array.shape != wanted:
        raise InputError(f"{what} has the shape {array.shape}; with this colour it must have {wanted}")
    return array


def _pair(value: tuple[float, float], what: str) -> tuple[float, float]:
    if np.shape(value) != (2,) or not np.isfinite(value).all():
        raise InputError(f"{what} is {value!r}; give two finite numbers, x and y")
    return float(value[0]), float(value[1])


def _changed_fields(convention: DepthConvention) -> dict[str, Any]:
    fields = dataclasses.asdict(convention).items()
    changed = {name: value for name, value in fields if value != getattr(STANDARD_DEPTH, name)}
    return {name: np.asarray(value).item() for name, value in changed.items()}  # JSON takes no NumPy scalar
