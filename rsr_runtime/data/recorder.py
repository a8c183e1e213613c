"""Recording frame sets from a game, to train on."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from ..errors import InputError
from .files import replacing
from .images import to_bytes, write_picture

Render = Callable[[int, int, float], np.ndarray | tuple[np.ndarray, np.ndarray]]
"""render(width, height, time) gives HxWx3 or HxWx4 colour with the top row first, or that and the HxW depth buffer."""

SCALE = 2


class Recorder:
    """Adds frames to the frame set in `folder`, after those that are there already."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        taken = (int(path.stem) for path in self.folder.glob("*/*") if path.stem.isdecimal())
        self._next = max(taken, default=-1) + 1

    def add(
        self, lr: np.ndarray, truth: np.ndarray, depth: np.ndarray | None = None, lr_aa: np.ndarray | None = None
    ) -> str:
        """Stores renders of one instant and returns their name. `truth` is 2, 4, 6 or 8 times the size of `lr`."""
        pictures = {"hr": _rgb(truth), **({} if lr_aa is None else {"lr_aa": _rgb(lr_aa)}), "lr": _rgb(lr)}
        height, width = lr.shape[:2]
        factor = truth.shape[0] // (SCALE * height)
        if not factor or truth.shape[:2] != (factor * SCALE * height, factor * SCALE * width):
            raise InputError(
                f"the truth is {truth.shape[1]}x{truth.shape[0]}; render it at 2 or 4 times {width}x{height}"
            )
        if (lr_aa is not None and lr_aa.shape[:2] != (height, width)) or (
            depth is not None and depth.shape != (height, width)
        ):
            raise InputError(f"depth and lr_aa must have the size of lr, {width}x{height}")
        pictures["hr"] = average_down(pictures["hr"], factor)
        name = f"{self._next:05d}"
        self._next += 1
        if depth is not None:  # as it came, since 16 bits would cut distant surfaces into steps
            with replacing(self.folder / "depth" / f"{name}.npy") as scratch:
                np.save(scratch, depth)
        for folder, picture in pictures.items():  # inputs go last, so an interrupted frame is never read
            write_picture(self.folder / folder / f"{name}.png", picture)
        return name

    def capture(self, render: Render, time: float, size: tuple[int, int], supersampling: int = 2) -> str:
        """Renders one instant three times: as the game would, at twice the size for `lr_aa`, and for the truth."""
        lr, depth = _unpack(render(*size, time))
        double, _ = _unpack(render(size[0] * 2, size[1] * 2, time))
        truth, _ = _unpack(render(size[0] * SCALE * supersampling, size[1] * SCALE * supersampling, time))
        return self.add(lr, truth, depth, average_down(_rgb(double), 2))


def record(
    folder: str | os.PathLike[str], render: Render, times: Iterable[float], size: tuple[int, int] = (640, 360)
) -> None:
    """Writes one frame for each of `times`. `render` must depend on its arguments alone."""
    recorder = Recorder(folder)
    for time in times:
        recorder.capture(render, time, size)


def average_down(picture: np.ndarray, factor: int) -> np.ndarray:
    total = sum(picture[i::factor, j::factor].astype(np.uint16) for i in range(factor) for j in range(factor))
    return np.rint(np.divide(total, factor**2, dtype=np.float32)).astype(np.uint8)


def _unpack(rendered: np.ndarray | tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray | None]:
    """Copies, since a game may reuse its read-back buffer."""
    return (np.array(rendered[0]), np.array(rendered[1])) if isinstance(rendered, tuple) else (np.array(rendered), None)


def _rgb(picture: np.ndarray) -> np.ndarray:
    known = picture.dtype in (np.uint8, np.uint16) or picture.dtype.kind == "f"
    if not known or picture.ndim != 3 or picture.shape[2] not in (3, 4) or not picture.size:
        raise InputError(f"a render is {picture.dtype} of shape {picture.shape}; give HxWx3 or HxWx4 uint8 or float")
    return to_bytes(picture[..., :3])
