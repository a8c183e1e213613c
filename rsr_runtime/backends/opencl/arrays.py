"""Gets host arrays to and from an `Executor`: in place on a CPU, by copies elsewhere."""

import dataclasses

import numpy as np
import pyopencl as cl

from ...plan.request import ELEMENT_BYTES
from ...plan.schedule import Band, FrameValues, make_schedule
from ...runtime.base import Job
from ...runtime.timings import Timings
from .devices import Device
from .executor import Executor
from .programs import device_error


class OpenClArrays:
    def __init__(self, device: Device) -> None:
        self.device = device
        try:
            self.executor = Executor(device)
        except cl.Error as error:
            raise device_error(error) from None
        self._wrapped: dict[str, tuple[np.ndarray, cl.Buffer]] = {}
        self._uploads: list[cl.Event] = []
        self._downloads: list[cl.Event] = []
        self._in_place = False

    @property
    def device_bytes(self) -> int:
        return self.executor.device_bytes + sum(buffer.size for _, buffer in self._wrapped.values())

    def prepare(self, job: Job) -> None:
        plan, request, traits = job.plan, job.plan.request, self.device.traits
        self._values, self._target_row = job.values, job.values.out_width * request.pixels.target_bytes
        target_bytes = job.largest.out_width * job.largest.out_height * request.pixels.target_bytes
        self._in_place = self.device.kind == "CPU" and target_bytes <= self.device.handle.max_mem_alloc_size
        schedule = make_schedule(plan, job.values, job.largest, traits, not self._in_place)
        try:
            if not self._in_place:  # the target buffer holds one band, which is read back before the next is made
                bands = (Band(v._replace(target_y=v.target_y - self._first_row(v)), each) for v, each in schedule.bands)
                schedule = dataclasses.replace(schedule, bands=tuple(bands))
                band_bytes = max(band.values.out_rows for band in schedule.bands) * self._target_row
                self.executor.buffer("target", max(band_bytes, min(target_bytes, traits.buffer_limit)))
                pixels = job.largest.width * job.largest.height
                self.executor.buffer("source", pixels * request.pixels.source_bytes)
                self.executor.buffer("depth", pixels * ELEMENT_BYTES[request.depth_element] * plan.reads_depth)
                self._wrapped.clear()
            self.executor.configure(plan, schedule)
            for name, (_, buffer) in self._wrapped.items():
                self.executor.bind(name, buffer)
        except cl.Error as error:
            raise device_error(error) from None

    def run(self, source: np.ndarray, depth: np.ndarray | None, target: np.ndarray) -> None:
        try:
            try:
                self.upload(source, depth, target)
                self.executor.launch(None if self._in_place else self._download_band)
            finally:
                self.finish()
        except cl.Error as error:
            raise device_error(error) from None

    def upload(self, source: np.ndarray, depth: np.ndarray | None, target: np.ndarray) -> None:
        queue, values = self.executor.queue, self._values
        self._target, self._uploads, self._downloads = target, [], []
        for name, array in (("source", source),) if depth is None else (("source", source), ("depth", depth)):
            if self._in_place:  # the copy onto itself moves nothing; it tells the driver that the host has written
                event = cl.enqueue_copy(
                    queue, self._wrap(name, array, cl.mem_flags.READ_ONLY), array, is_blocking=False
                )
            else:
                first = min(values.source_y, values.source_y + (values.height - 1) * values.row_step)
                rows, buffer = array[first : first + values.height], self.executor.buffer(name)
                event = cl.enqueue_copy(queue, buffer, rows, dst_offset=first * array[0].nbytes, is_blocking=False)
            self._uploads.append(event)
        if self._in_place:
            self._wrap("target", target, cl.mem_flags.WRITE_ONLY)

    def finish(self) -> None:
        if self._in_place and self._wrapped.get("target", (None,))[0] is self._target:
            self._downloads.append(cl.enqueue_copy(self.executor.queue, *self._wrapped["target"], is_blocking=False))
        self.executor.queue.finish()

    def timings(self) -> Timings:
        milliseconds = self.executor.milliseconds
        return Timings(self.executor.step_times(), milliseconds(self._uploads), milliseconds(self._downloads))

    def read_maps(self) -> bytes:
        memory = np.empty(self.executor.buffer("maps").size, np.uint8)
        cl.enqueue_copy(self.executor.queue, memory, self.executor.buffer("maps"))
        return memory.tobytes()

    def close(self) -> None:
        self.executor.close()
        self._wrapped, self._uploads, self._downloads, self._target = {}, [], [], np.empty(0)

    def _wrap(self, name: str, array: np.ndarray, access: int) -> cl.Buffer:
        """The array's own memory as a buffer. An array that comes back frame after frame stays bound."""
        held = self._wrapped.get(name)
        if held is None or held[0] is not array:
            buffer = cl.Buffer(self.executor.context, access | cl.mem_flags.USE_HOST_PTR, hostbuf=array)
            self.executor.bind(name, buffer)
            held = self._wrapped[name] = array, buffer
        return held[1]

    def _first_row(self, band: FrameValues) -> int:
        return band.out_top if band.row_step > 0 else band.out_height - band.out_top - band.out_rows

    def _download_band(self, band: FrameValues) -> None:
        if band.out_rows:
            rows = self._target[self._first_row(band) :][: band.out_rows]
            self._downloads.append(
                cl.enqueue_copy(self.executor.queue, rows, self.executor.buffer("target"), is_blocking=False)
            )
