"""Taking NumPy arrays through a pipeline: their formats, and the copies that odd ones need."""

import dataclasses
import math
from typing import Any

import numpy as np

from ..errors import InputError, OutOfMemoryError
from ..frames.planes import PLANES, check_given, check_size
from ..frames.raw import pack_mosaic
from ..model import Model
from ..plan import Picture
from .backend import Backend
from .options import Settings, Size
from .pipeline import Framing, Layout, Pipeline
from .temporal import Call

ELEMENTS = {"u1": "UINT8", "u2": "UINT16", "f2": "FLOAT16", "f4": "FLOAT32", "f8": "FLOAT32", "u4": "RGB10_A2"}
NO_MEMORY = "there is no memory for a frame of this size; use smaller frames"


class ArrayLane:
    """A pipeline, and the shape of arrays that it is set up for."""

    def __init__(self, model: Model, settings: Settings, backend: Backend) -> None:
        self.pipeline = Pipeline(model, settings, backend)
        self._settings, self._raw = settings, settings.pixels.raw
        self._key: object = None
        self._out_shape: tuple[int, ...] = ()
        self._plain = False  # such frames need no conversion on the host

    def run(self, frame: Any, call: Call, out: np.ndarray | None, framing: Framing) -> np.ndarray:
        try:
            return self._run(frame, call, out, framing)
        except MemoryError:
            raise OutOfMemoryError(NO_MEMORY) from None

    def copies(self, frame: Any, call: Call, framing: Framing) -> tuple[np.ndarray, Call]:
        """For a frame that waits its turn. What would be refused then is refused now, before it takes any memory."""
        frame, planes = np.asarray(frame), _as_arrays(call.planes)
        if not math.prod(self.pipeline.output_size(self._layout(frame, planes, framing))):
            return frame, call._replace(planes=planes)  # nothing will be read
        try:
            planes = {name: np.array(plane, order="C") for name, plane in planes.items()}
            return np.array(frame, order="C"), call._replace(planes=planes)
        except MemoryError:
            raise OutOfMemoryError(NO_MEMORY) from None

    def _run(self, frame: Any, call: Call, out: np.ndarray | None, framing: Framing) -> np.ndarray:
        planes, constants, jittered_motion = call
        frame = np.asarray(frame)
        key: Any = frame.shape, frame.dtype, framing
        if planes:
            planes = _as_arrays(planes)
            key += tuple((name, plane.shape, plane.dtype) for name, plane in planes.items())
        if key != self._key:
            self._key = None
            self._configure(frame, planes, framing, out)
            self._key = key
        if out is None:
            out, direct = np.empty(self._out_shape, frame.dtype), self._plain
        else:
            self._check_out(out, frame)
            direct = self._plain and out.flags.carray and (_apart(out, frame) or not np.may_share_memory(out, frame))
        if direct and not planes and frame.flags.carray:
            self.pipeline.run({"source": frame, "target": out}, constants)
        elif out.size:
            source = _native(pack_mosaic(frame) if self._raw and frame.ndim == 2 else frame)
            direct = direct and not any(np.may_share_memory(out, plane) for plane in planes.values())
            target = out if direct else np.empty(out.shape, source.dtype)
            natives = {name: _native(plane) for name, plane in planes.items()}
            self.pipeline.run({"source": source, **natives, "target": target}, constants, jittered_motion)
            if not direct:
                out[...] = target
        else:
            self.pipeline.skip(constants)
        return out

    def _check_out(self, out: np.ndarray, frame: np.ndarray) -> None:
        fits = isinstance(out, np.ndarray) and out.shape == self._out_shape and out.dtype == frame.dtype
        if not (fits and out.flags.writeable):
            raise InputError(f"out does not fit; give a writable {frame.dtype} array of shape {self._out_shape}")

    def _configure(
        self, frame: np.ndarray, planes: dict[str, np.ndarray], framing: Framing, out: np.ndarray | None
    ) -> None:
        layout = self._layout(frame, planes, framing)
        width, height = self.pipeline.output_size(layout)
        self._out_shape = (height, width, *((3,) if self._raw else frame.shape[2:]))
        if out is not None:  # before the history gives way to one of another size
            self._check_out(out, frame)
        self.pipeline.configure(layout)
        mosaic = self._raw and frame.ndim == 2
        self._plain = self.pipeline.schedule is not None and frame.dtype == _native_type(frame.dtype) and not mosaic

    def _layout(self, frame: np.ndarray, planes: dict[str, np.ndarray], framing: Framing) -> Layout:
        element, raw = ELEMENTS.get(frame.dtype.str[1:]), self._raw
        if element is None or (element == "RGB10_A2" and (frame.ndim != 2 or raw)):
            raise InputError(
                f"the frame's dtype is {frame.dtype}; give uint8, uint16, float, or HxW uint32 of RGB10_A2"
            )
        if frame.ndim not in (2, 3) or frame.shape[2:] not in ((), (1,), (2,), (3,), (4,)):
            raise InputError(f"the frame's shape is {frame.shape}; give HxW, or HxWxC with 1 to 4 channels last")
        height, width, channels = (*frame.shape, 4 if element == "RGB10_A2" else 1)[:3]
        if raw and frame.ndim == 2 and height % 2 == width % 2 == 0:
            height, width, channels = height // 2, width // 2, 4
        elif raw and channels != 4:
            raise InputError(
                f"the frame's shape is {frame.shape}; give an HxW Bayer mosaic with even sides, or HxWx4 planes"
            )
        pixels = dataclasses.replace(self._settings.pixels, element=element, channels=channels)
        pictures = tuple(self._picture(name, plane, (width, height)) for name, plane in planes.items())
        motion_size = planes["motion"].shape[1::-1] if "motion" in planes else None
        return Layout((width, height), pixels, pictures, framing, motion_size=motion_size)

    def _picture(self, name: str, array: np.ndarray, size: Size) -> Picture:
        plane, convention = PLANES[name], self._settings.depth_convention
        if array.ndim < 2 or (array.shape[2:] or (1,)) != (plane.channels,):
            wanted = "HxW" if plane.channels == 1 else f"HxWx{plane.channels}"
            raise InputError(f"{name}'s shape is {array.shape}; give {wanted}")
        check_size(name, (array.shape[1], array.shape[0]), size)
        words = {"u4": "LOW24" if convention.low_24_bits else "HIGH24", "b1": "FLOAT16" if name == "reactive" else ""}
        element = (ELEMENTS | words).get(array.dtype.str[1:], "")
        if element not in plane.elements:
            raise InputError(f"{name}'s dtype is {array.dtype}; give {plane.dtypes}")
        if name == "depth" and convention.kind == "linear" and not element.startswith("FLOAT"):
            raise InputError("linear depth holds distances as floats, and this holds integers; convert it to float")
        return Picture(name, element, plane.channels)


def _apart(first: np.ndarray, second: np.ndarray) -> bool:
    """A quick answer for most arrays, which each own their memory."""
    return first.base is None and second.base is None and first is not second


def _as_arrays(planes: dict[str, Any]) -> dict[str, np.ndarray]:
    for name, plane in planes.items():
        check_given(name, plane)
    return {name: np.asarray(plane) for name, plane in planes.items()}


def _native_type(dtype: np.dtype) -> np.dtype:
    return np.dtype(np.float16 if dtype.kind == "b" else np.float32 if dtype.itemsize == 8 else dtype.newbyteorder("="))


def _native(array: np.ndarray) -> np.ndarray:
    if array.flags.carray and array.dtype.char in "BHIef" and array.dtype.isnative:
        return array
    with np.errstate(over="ignore"):
        return np.require(array, _native_type(array.dtype), ("C", "A"))
