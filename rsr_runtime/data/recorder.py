"""Recording frame sets from a game, to train on and to score models with."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..frames.colour import to_bytes
from ..frames.limits import check_input_size
from ..frames.presets import is_enlargement
from .arrays import write_array
from .images import check_depth, write_picture
from .storing import Samples, Size, size_of

Render = Callable[[int, int, float], np.ndarray | tuple[np.ndarray, np.ndarray]]
"""render(width, height, time) gives HxWx3 or HxWx4 colour with the top row first, or that and the HxW depth buffer."""

SCALE = 2


class Recorder:
    """Adds frames to the frame set in `folder`, after those that are there already. Several may share a folder.

    The truth is stored at `display_size`, which is twice the frame's by default. With `hdr`, frames are linear light.
    `bits` are those in use in uint16 frames.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        display_size: Size | None = None,
        *,
        hdr: bool = False,
        bits: int | None = None,
    ) -> None:
        if display_size is not None and (np.shape(display_size) != (2,) or min(display_size) < 1):
            raise InputError(f"the display size is {display_size!r}; give a width and a height")
        self.folder, self._samples = Path(folder), Samples(hdr, bits)
        self._display_size = None if display_size is None else (int(display_size[0]), int(display_size[1]))
        taken = (int(path.stem) for path in self.folder.glob("*/*") if path.stem.isdecimal())
        self._next = max(taken, default=-1) + 1

    def add(
        self, lr: np.ndarray, truth: np.ndarray, depth: np.ndarray | None = None, lr_aa: np.ndarray | None = None
    ) -> str:
        """Stores renders of one instant and returns their name.

        `truth` has the display's size and `lr_aa` has that of `lr`, or whole multiples, which are averaged down.
        """
        size = self._samples.size(lr, "lr")
        display = self._display(size)
        depth = None if depth is None else check_depth(np.asarray(depth), "depth")
        if depth is not None and size_of(depth) != size:
            raise InputError(f"depth must have the size of lr, {size[0]}x{size[1]}")
        smooth = {} if lr_aa is None else {"lr_aa": self._samples.averaged(lr_aa, size, what="lr_aa")}
        pictures = smooth | {"lr": self._samples.convert(lr, size, "lr")}
        pictures = {"hr": self._samples.averaged(truth, display), **pictures}  # no input is ever without its truth
        with self._free_name() as name, ExitStack() as undo:
            if depth is not None:  # as it came, since 16 bits would cut distant surfaces into steps
                write_array(self.folder / "depth" / f"{name}.npy", depth)
                undo.callback((self.folder / "depth" / f"{name}.npy").unlink)
            for part, picture in pictures.items():
                path = self.folder / part / (name + self._samples.suffix)
                write_picture(path, picture if self._samples.hdr else to_bytes(picture))
                undo.callback(path.unlink)
            undo.pop_all()
        return name

    def capture(self, render: Render, time: float, size: Size, supersampling: int = 2) -> str:
        """Renders one instant three times: as the game would, at twice the size for `lr_aa`, and for the truth."""
        width, height = self._display(size)
        lr, depth = _unpack(render(*size, time))
        double, _ = _unpack(render(size[0] * 2, size[1] * 2, time))
        truth, _ = _unpack(render(width * supersampling, height * supersampling, time))
        return self.add(lr, truth, depth, double)

    def _display(self, size: Size) -> Size:
        display = self._display_size or (SCALE * size[0], SCALE * size[1])
        check_input_size(*display, what="the display")
        if not is_enlargement(size, display):
            raise InputError(
                f"a frame of {size[0]}x{size[1]} does not enlarge to {display[0]}x{display[1]}; "
                "take its size from render_settings"
            )
        return display

    @contextmanager
    def _free_name(self) -> Iterator[str]:
        """Creating a file that must not exist is a lock that holds across processes, on every system."""
        self.folder.mkdir(parents=True, exist_ok=True)
        for number in count(self._next):
            name = f"{number:05d}"
            claim = self.folder / f".{name}.claim"
            try:
                claim.touch(exist_ok=False)
            except FileExistsError:
                continue
            try:
                if not any((self.folder / "hr" / (name + suffix)).exists() for suffix in (".png", ".exr")):
                    yield name
                    self._next = number + 1
                    return
            finally:
                claim.unlink()


def record(
    folder: str | os.PathLike[str],
    render: Render,
    times: Iterable[float],
    size: Size = (640, 360),
    display_size: Size | None = None,
    *,
    hdr: bool = False,
    bits: int | None = None,
) -> None:
    """Writes one frame for each of `times`. `render` must depend on its arguments alone."""
    recorder = Recorder(folder, display_size, hdr=hdr, bits=bits)
    for time in times:
        recorder.capture(render, time, size)


def _unpack(rendered: np.ndarray | tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray | None]:
    """Copies, since a game may reuse its read-back buffer."""
    return (np.array(rendered[0]), np.array(rendered[1])) if isinstance(rendered, tuple) else (np.array(rendered), None)
