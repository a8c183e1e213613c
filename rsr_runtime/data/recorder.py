"""Recording frame sets from a game, to train on and to score models with."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..frames.colour import bounded, to_bytes
from ..frames.limits import check_input_size
from ..frames.presets import is_enlargement
from .files import replacing
from .images import check_depth, write_picture

Size = tuple[int, int]
Render = Callable[[int, int, float], np.ndarray | tuple[np.ndarray, np.ndarray]]
"""render(width, height, time) gives HxWx3 or HxWx4 colour with the top row first, or that and the HxW depth buffer."""

SCALE = 2
OVERSHOOT = 1.05  # a tone mapper or filter may pass white by a little


class Recorder:
    """Adds frames to the frame set in `folder`, after those that are there already. Several may share a folder.

    The truth is stored at `display_size`, which is twice the frame's by default. With `hdr`, frames are linear light.
    """

    def __init__(self, folder: str | os.PathLike[str], display_size: Size | None = None, *, hdr: bool = False) -> None:
        if display_size is not None and (np.shape(display_size) != (2,) or min(display_size) < 1):
            raise InputError(f"the display size is {display_size!r}; give a width and a height")
        self.folder, self._hdr = Path(folder), hdr
        self._display_size = None if display_size is None else (int(display_size[0]), int(display_size[1]))
        taken = (int(path.stem) for path in self.folder.glob("*/*") if path.stem.isdecimal())
        self._next = max(taken, default=-1) + 1

    def add(
        self, lr: np.ndarray, truth: np.ndarray, depth: np.ndarray | None = None, lr_aa: np.ndarray | None = None
    ) -> str:
        """Stores renders of one instant and returns their name. `truth` is the display's size or a whole multiple."""
        small = rgb_to_store(lr, "lr", self._hdr)
        height, width = small.shape[:2]
        truth = average_to(rgb_to_store(truth, "the truth", self._hdr), self._display((width, height)))
        smooth = {} if lr_aa is None else {"lr_aa": rgb_to_store(lr_aa, "lr_aa", self._hdr)}
        depth = None if depth is None else check_depth(np.asarray(depth), "depth")
        if any(array is not None and array.shape[:2] != (height, width) for array in (depth, *smooth.values())):
            raise InputError(f"depth and lr_aa must have the size of lr, {width}x{height}")
        with self._free_name() as name, ExitStack() as undo:
            if depth is not None:  # as it came, since 16 bits would cut distant surfaces into steps
                with replacing(self.folder / "depth" / f"{name}.npy") as scratch:
                    np.save(scratch, depth)
                undo.callback((self.folder / "depth" / f"{name}.npy").unlink)
            for part, picture in {"hr": truth, **smooth, "lr": small}.items():  # no input is ever without its truth
                path = self.folder / part / (name + (".exr" if self._hdr else ".png"))
                write_picture(path, picture)
                undo.callback(path.unlink)
            undo.pop_all()
        return name

    def capture(self, render: Render, time: float, size: Size, supersampling: int = 2) -> str:
        """Renders one instant three times: as the game would, at twice the size for `lr_aa`, and for the truth."""
        width, height = self._display(size)
        lr, depth = _unpack(render(*size, time))
        double, _ = _unpack(render(size[0] * 2, size[1] * 2, time))
        truth, _ = _unpack(render(width * supersampling, height * supersampling, time))
        return self.add(lr, truth, depth, average_down(rgb_to_store(double, "the render", self._hdr), 2))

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
) -> None:
    """Writes one frame for each of `times`. `render` must depend on its arguments alone."""
    recorder = Recorder(folder, display_size, hdr=hdr)
    for time in times:
        recorder.capture(render, time, size)


def rgb_to_store(picture: np.ndarray, what: str, hdr: bool) -> np.ndarray:
    """8-bit RGB, or with `hdr` floats. What would be clipped is refused."""
    picture = np.asarray(picture)
    is_float = picture.dtype.kind == "f"
    known = is_float or (picture.dtype in (np.uint8, np.uint16) and not hdr)
    if not known or picture.ndim != 3 or picture.shape[2] not in (3, 4) or not picture.size:
        kinds = "float" if hdr else "uint8, uint16 or float"
        raise InputError(f"{what} is {picture.dtype} of shape {picture.shape}; give HxWx3 or HxWx4 {kinds}")
    colour = picture[..., :3]
    if hdr:
        return bounded(colour).astype(np.float16 if colour.dtype == np.float16 else np.float32)
    if is_float and (colour > OVERSHOOT).any():
        raise InputError(
            f"{what} has values up to {np.nanmax(colour):.4g}, and white is 1; "
            "record linear light with hdr=True, or divide 0..255 by 255"
        )
    return to_bytes(colour)


def average_to(truth: np.ndarray, size: Size) -> np.ndarray:
    width, height = size
    factor = truth.shape[0] // height
    if truth.shape[:2] != (factor * height, factor * width):
        raise InputError(
            f"the truth is {truth.shape[1]}x{truth.shape[0]}; "
            f"render it at {width}x{height} or a whole multiple, or give another display_size"
        )
    return average_down(truth, factor)


def average_down(picture: np.ndarray, factor: int) -> np.ndarray:
    total = np.zeros_like(picture[::factor, ::factor], np.float32)
    for row, column in np.ndindex(factor, factor):
        total += picture[row::factor, column::factor]
    mean = total / factor**2
    return (mean if picture.dtype.kind == "f" else np.rint(mean)).astype(picture.dtype)


def _unpack(rendered: np.ndarray | tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray | None]:
    """Copies, since a game may reuse its read-back buffer."""
    return (np.array(rendered[0]), np.array(rendered[1])) if isinstance(rendered, tuple) else (np.array(rendered), None)
