"""NumPy frames in, NumPy frames out."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Protocol, Unpack

import numpy as np

from .errors import InputError
from .frames.raw import pack_mosaic
from .model import DEFAULT_MODEL, ModelSource
from .runtime.base import Framing, Job, Options, Size, Target, UpscalerBase, Viewport
from .runtime.timings import Timings

FRAMES_IN_FLIGHT = 2
ELEMENTS = {"u1": "UINT8", "u2": "UINT16", "f2": "FLOAT16", "f4": "FLOAT32", "f8": "FLOAT32", "u4": "RGB10_A2"}


class ArrayEngine(Protocol):
    """A back end. It gets contiguous arrays of the types that the job names."""

    @property
    def device(self) -> Target: ...
    @property
    def device_bytes(self) -> int: ...
    def prepare(self, job: Job) -> None: ...
    def run(self, source: np.ndarray, depth: np.ndarray | None, target: np.ndarray) -> None: ...
    def timings(self) -> Timings: ...
    def read_maps(self) -> bytes: ...
    def close(self) -> None: ...


class _Lane:
    """An engine, and the shape of frame that it is set up for."""

    def __init__(self, engine: ArrayEngine) -> None:
        self.engine = engine
        self.key: object = None
        self.job: Job
        self.out_shape: tuple[int, ...] = ()
        self.plain = False  # such frames need no conversion on the host


class Upscaler(UpscalerBase):
    """Create it once and call it for every frame. Calls from several threads take turns."""

    default_alpha = "straight"

    def __init__(self, model: ModelSource = DEFAULT_MODEL, **options: Unpack[Options]) -> None:
        super().__init__(model, options)
        self.backend = options.get("backend") or "opencl"
        self._device_number = options.get("device")
        self._lock = threading.Lock()
        self._lane = _Lane(self._make_engine())
        self.device = self._lane.engine.device
        self._workers = ThreadPoolExecutor(FRAMES_IN_FLIGHT, "rsr")  # its threads start with the first `submit`
        self._idle_lanes: SimpleQueue[_Lane] = SimpleQueue()

    def __call__(
        self,
        frame: np.ndarray,
        depth: np.ndarray | None = None,
        *,
        out: np.ndarray | None = None,
        viewport: Viewport | None = None,
        output_size: Size | None = None,
    ) -> np.ndarray:
        """The frame is HxW or HxWx(1 to 4) with the top row first. The result keeps its dtype and channels."""
        with self._lock:
            self._check_open()
            return self._run(self._lane, frame, depth, out, self._framing(viewport, output_size))

    def submit(
        self,
        frame: np.ndarray,
        depth: np.ndarray | None = None,
        *,
        out: np.ndarray | None = None,
        viewport: Viewport | None = None,
        output_size: Size | None = None,
    ) -> Future[np.ndarray]:
        """Like a call, but returns at once. Two frames are in flight, so one's transfers overlap the other's kernels.

        The inputs are copied, and may be reused straight away.
        """
        self._check_open()
        depth = np.array(depth, order="C") if self._needs_depth and depth is not None else None
        return self._workers.submit(
            self._run_in_flight, np.array(frame, order="C"), depth, out, self._framing(viewport, output_size)
        )

    @property
    def timings(self) -> Timings:
        """Of the last call."""
        with self._lock:
            self._check_open()
            return self._lane.engine.timings()

    @property
    def device_bytes(self) -> int:
        """The device memory that calls use, the frames' own included."""
        return self._lane.engine.device_bytes

    def layer_outputs(self) -> dict[str, np.ndarray]:
        """Each node's HxWxC result for the last frame. Only the layered plan keeps them, for a frame of one band."""
        with self._lock:
            self._check_open()
            if self.plan != "layered" or self._lane.key is None:
                raise InputError("there are no layer outputs; upscale a frame with plan='layered' first")
            return self._lane.job.plan.unpack_maps(self._lane.engine.read_maps(), *self._lane.job.values[:2])

    def close(self) -> None:
        """Finishes the frames in flight and frees the device's memory."""
        self._workers.shutdown()
        with self._lock:
            if not self._closed:
                self._closed = True
                self._lane.engine.close()
                while not self._idle_lanes.empty():
                    self._idle_lanes.get().engine.close()

    def _make_engine(self) -> ArrayEngine:
        if self.backend == "opencl":
            from .backends.opencl.arrays import OpenClArrays
            from .backends.opencl.devices import choose_device

            return OpenClArrays(choose_device(self._device_number))
        from .gl.arrays import GlslArrays

        if self._device_number is not None:
            raise InputError("device numbers are OpenCL's; the glsl back end runs on the system's own GL device")
        return GlslArrays()

    def _run_in_flight(
        self, frame: np.ndarray, depth: np.ndarray | None, out: np.ndarray | None, framing: Framing
    ) -> np.ndarray:
        with self._lock:
            lane = _Lane(self._make_engine()) if self._idle_lanes.empty() else self._idle_lanes.get()
        try:
            return self._run(lane, frame, depth, out, framing)
        finally:
            self._idle_lanes.put(lane)

    def _run(
        self, lane: _Lane, frame: np.ndarray, depth: np.ndarray | None, out: np.ndarray | None, framing: Framing
    ) -> np.ndarray:
        frame = np.asarray(frame)
        depth = np.asarray(depth) if self._needs_depth and depth is not None else None
        key = (frame.shape, frame.dtype, depth is not None and (depth.shape, depth.dtype), framing)
        if key != lane.key:
            lane.key = None
            self._prepare(lane, frame, depth, framing)
            lane.key = key
        if out is None:
            out = np.empty(lane.out_shape, frame.dtype)
            direct = lane.plain
        else:
            fits = isinstance(out, np.ndarray) and (out.shape, out.dtype) == (lane.out_shape, frame.dtype)
            if not (fits and out.flags.writeable):
                raise InputError(f"out does not fit; give a writable {frame.dtype} array of shape {lane.out_shape}")
            direct = lane.plain and out.flags.carray and not np.may_share_memory(out, frame)
        if direct and depth is None and frame.flags.carray:
            lane.engine.run(frame, None, out)
        elif out.size:
            source = _native(pack_mosaic(frame) if self._pixels.raw and frame.ndim == 2 else frame)
            target = out if direct else np.empty(out.shape, source.dtype)
            lane.engine.run(source, None if depth is None else _native(depth), target)
            if not direct:
                out[...] = target
        return out

    def _prepare(self, lane: _Lane, frame: np.ndarray, depth: np.ndarray | None, framing: Framing) -> None:
        element, raw = ELEMENTS.get(frame.dtype.str[1:]), self._pixels.raw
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
        depth_element = self._depth_element(depth, (width, height)) if self._needs_depth else ""
        lane.job = job = self._job((width, height), framing, depth_element, False, element=element, channels=channels)
        lane.out_shape = (job.values.out_height, job.values.out_width, *((3,) if raw else frame.shape[2:]))
        lane.plain = (
            bool(job.values.width) and frame.dtype == _native_type(frame.dtype) and not (raw and frame.ndim == 2)
        )
        if job.values.width:
            lane.engine.prepare(job)

    def _depth_element(self, depth: np.ndarray | None, size: Size) -> str:
        if depth is not None and (depth.shape[2:] not in ((), (1,)) or depth.ndim < 2):
            raise InputError(f"depth's shape is {depth.shape}; give HxW")
        self._check_depth(size, None if depth is None else (depth.shape[1], depth.shape[0]))
        assert depth is not None
        element = ELEMENTS.get(depth.dtype.str[1:], "UINT8")
        if element == "UINT8":
            raise InputError(f"depth's dtype is {depth.dtype}; give uint16, uint32 or float")
        return element if element != "RGB10_A2" else "LOW24" if self.depth_convention.low_24_bits else "HIGH24"


def _native_type(dtype: np.dtype) -> np.dtype:
    return np.dtype(np.float32) if dtype.itemsize == 8 else dtype.newbyteorder("=")


def _native(array: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return np.require(array, _native_type(array.dtype), ("C", "A"))
