"""NumPy frames in, NumPy frames out."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from queue import Empty, SimpleQueue
from typing import Unpack

import numpy as np

from .errors import RsrError
from .model import DEFAULT_MODEL, ModelSource
from .plan.layers import unpack_maps
from .plan.schedule import Schedule
from .runtime.arrays import ArrayLane
from .runtime.choice import array_backend, backend_for_arrays
from .runtime.frontend import Frontend
from .runtime.options import Options, Size, Viewport
from .runtime.pipeline import Framing
from .runtime.temporal import Call, TemporalArguments
from .runtime.timings import Timings

FRAMES_IN_FLIGHT = 2


class Upscaler(Frontend):
    """Create it once and call it for every frame. Calls from several threads take turns."""

    _takes_textures = False

    def __init__(self, model: ModelSource = DEFAULT_MODEL, **options: Unpack[Options]) -> None:
        super().__init__(model, options)
        with self._turnstile.lock:
            self._turnstile.check()
            self.backend = backend_for_arrays(self._settings)
            self._lane = self._make_lane()
        self._pipeline = self._lane.pipeline
        self.device = self._pipeline.backend.device
        # Each temporal frame needs the one before it. The threads start with the first `submit`.
        self._workers = ThreadPoolExecutor(1 if self._temporal else FRAMES_IN_FLIGHT, "rsr")
        self._idle_lanes: SimpleQueue[ArrayLane] = SimpleQueue()
        self._last_submitted: list[Future[np.ndarray]] = []

    def __call__(
        self,
        frame: np.ndarray,
        depth: np.ndarray | None = None,
        *,
        out: np.ndarray | None = None,
        viewport: Viewport | None = None,
        output_size: Size | None = None,
        **temporal: Unpack[TemporalArguments],
    ) -> np.ndarray:
        """The frame is HxW or HxWx(1 to 4) with the top row first. The result keeps its dtype and channels."""
        call = self._call(depth, temporal)
        if self._temporal:
            self._wait_for_submitted()
        usual = viewport is None and output_size is None
        framing = self._usual_framing if usual else self._framing(viewport, output_size)
        return self._run(frame, call, out, framing)

    def submit(
        self,
        frame: np.ndarray,
        depth: np.ndarray | None = None,
        *,
        out: np.ndarray | None = None,
        viewport: Viewport | None = None,
        output_size: Size | None = None,
        **temporal: Unpack[TemporalArguments],
    ) -> Future[np.ndarray]:
        """Like a call, but returns at once. The inputs are copied, and may be reused straight away.

        Two single frames are in flight, so one's transfers overlap the other's kernels. Temporal frames go in order.
        """
        self._turnstile.check()
        call, framing = self._call(depth, temporal), self._framing(viewport, output_size)
        try:
            frame, call = self._lane.copies(frame, call, framing)
        except RsrError as error:
            refused: Future[np.ndarray] = Future()
            refused.set_exception(error)
            return refused
        future = self._workers.submit(self._run if self._temporal else self._run_in_flight, frame, call, out, framing)
        if self._temporal:
            self._last_submitted = [each for each in self._last_submitted if not each.done()] + [future]
        return future

    @property
    def timings(self) -> Timings:
        """Of the last call."""
        with self._turnstile.lock:
            self._turnstile.check()
            return self._pipeline.timings()

    @property
    def device_bytes(self) -> int:
        """The device memory that calls use, the frames' own included."""
        return self._pipeline.device_bytes

    def layer_outputs(self) -> dict[str, np.ndarray]:
        """Each node's HxWxC result for the last frame. Only the layered plan keeps them, for a frame of one band."""
        missing = "there are no layer outputs; upscale a frame with plan='layered' first"
        return unpack_maps(*self._read("maps" if self.plan == "layered" else "", missing))

    def close(self) -> None:
        """Finishes the frames in flight and frees the device's memory."""
        self._workers.shutdown(wait=self._turnstile.state != "forked")
        with self._turnstile.lock:
            if self._turnstile.close():
                self._pipeline.close()
                while not self._idle_lanes.empty():
                    self._idle_lanes.get().pipeline.close()

    def _read(self, name: str, missing: str) -> tuple[Schedule, bytes]:
        self._wait_for_submitted()
        with self._turnstile.lock:
            self._turnstile.check()
            return self._pipeline.read(name, missing)

    def _make_lane(self) -> ArrayLane:
        return ArrayLane(self.model, self._settings, array_backend(self.backend, self._settings.device))

    def _wait_for_submitted(self) -> None:
        if self._last_submitted:
            self._turnstile.check()
            wait(self._last_submitted)

    def _run(self, frame: np.ndarray, call: Call, out: np.ndarray | None, framing: Framing) -> np.ndarray:
        turnstile = self._turnstile
        with turnstile.lock:
            if turnstile.state:
                turnstile.check()
            return self._lane.run(frame, call, out, framing)

    def _run_in_flight(self, frame: np.ndarray, call: Call, out: np.ndarray | None, framing: Framing) -> np.ndarray:
        try:
            lane = self._idle_lanes.get_nowait()
        except Empty:
            lane = self._make_lane()
        try:
            return lane.run(frame, call, out, framing)
        finally:
            self._idle_lanes.put(lane)
