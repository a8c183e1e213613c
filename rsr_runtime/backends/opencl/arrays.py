"""The OpenCL back end for arrays. It works in their own memory on a CPU, and on copies elsewhere."""

import dataclasses
from collections.abc import Mapping

import numpy as np
import pyopencl as cl

from ...plan import Plan
from ...plan.frame import Geometry
from ...plan.resources import Resource
from ...plan.schedule import Band, Schedule
from .devices import Device
from .executor import Executor
from .programs import device_error, driver_errors


class OpenClArrays:
    """Arrays are contiguous, and of the formats that the plan names."""

    def __init__(self, device: Device) -> None:
        self.device = device
        with driver_errors():
            self.executor = Executor(device)
        self._wrapped: dict[str, np.ndarray] = {}  # the arrays whose own memory the kernels are attached to
        self._copies: dict[str, int] = {}  # the sizes of the buffers that other arrays are copied through
        self._uploads: list[cl.Event] = []
        self._downloads: list[cl.Event] = []
        self._in_place = self._running = False

    @property
    def picture_bytes(self) -> int:
        return sum(self._copies.values()) + sum(array.nbytes for array in self._wrapped.values())

    def compile(self, plan: Plan) -> None:
        with driver_errors():
            self.executor.compile(plan)

    def allocate(self, resource: Resource, size: int) -> None:
        with driver_errors():
            self.executor.allocate(resource, size)

    def allocate_image(self, resource: Resource, size: tuple[int, int]) -> None:
        with driver_errors():
            self.executor.allocate_image(resource, size)

    def bind(self, schedule: Schedule) -> None:
        plan, executor = schedule.plan, self.executor
        self._geometry, target = schedule.geometry, plan.pictures["target"]
        self._in_viewport = {name for name, picture in plan.pictures.items() if picture.grid == "render"}
        self._in_place = self.device.kind == "CPU" and schedule.sizes[target] <= self.device.traits.largest_buffer
        with driver_errors():
            if self._in_place:
                self._copies.clear()
                executor.bind(schedule)
                self._wrapped = {name: array for name, array in self._wrapped.items() if name in plan.pictures}
                for name in self._wrapped:
                    executor.attach(name, executor.buffers[name])
                return
            self._wrapped.clear()
            # The target's buffer holds one band, which is read back before the next is made.
            band_bytes = max(target.size[0].bytes * band.out_width * band.out_rows for band, _, _ in schedule.bands)
            sizes = {**schedule.sizes, target: max(band_bytes, min(schedule.sizes[target], plan.output_limit))}
            executor.bind(dataclasses.replace(schedule, bands=tuple(map(_at_start_of_target, schedule.bands))))
            for name, picture in plan.pictures.items():
                if self._copies.get(name, 0) < sizes[picture]:
                    self._copies[name] = 0
                    executor.allocate(picture, sizes[picture])
                    self._copies[name] = sizes[picture]
                executor.attach(name, executor.buffers[name])

    def dispatch(self, constants: bytes, pictures: Mapping[str, np.ndarray]) -> None:
        try:
            try:
                self.upload(pictures)
                self.executor.launch(constants, None if self._in_place else self._download_band)
            finally:
                self.finish()
        except cl.Error as error:
            raise device_error(error) from None

    def upload(self, pictures: Mapping[str, np.ndarray]) -> None:
        queue, geometry = self.executor.queue, self._geometry
        if self._running:  # an interrupted call's kernels may still use the arrays that are about to be let go
            queue.finish()
        self._running, self._target, self._uploads, self._downloads = True, pictures["target"], [], []
        first = min(geometry.source_y, geometry.source_y + (geometry.height - 1) * geometry.row_step)
        for name, array in pictures.items():
            if self._in_place and self._wrapped.get(name) is not array:
                self._wrap(name, array)
            if name == "target":
                continue
            # In place, the copy onto itself moves nothing. It tells the driver that the host has written.
            whole = self._in_place or name not in self._in_viewport
            rows, offset = (array, 0) if whole else (array[first:][: geometry.height], first * array[0].nbytes)
            buffer = self.executor.buffers[name]
            self._uploads.append(cl.enqueue_copy(queue, buffer, rows, dst_offset=offset, is_blocking=False))

    def finish(self) -> None:
        queue = self.executor.queue
        if "target" in self._wrapped:
            buffer = self.executor.buffers["target"]
            self._downloads.append(cl.enqueue_copy(queue, self._wrapped["target"], buffer, is_blocking=False))
        queue.finish()
        self._running = False

    def times(self) -> tuple[list[float], float, float]:
        launches, milliseconds = self.executor.launch_times(), self.executor.milliseconds
        return launches, milliseconds(self._uploads), milliseconds(self._downloads)

    def read(self, name: str) -> bytes:
        with driver_errors():
            return self.executor.read(name)

    def close(self) -> None:
        self.executor.close()
        self._wrapped, self._copies, self._uploads, self._downloads, self._target = {}, {}, [], [], np.empty(0)

    def _wrap(self, name: str, array: np.ndarray) -> None:
        """An array that comes back frame after frame stays attached. It is noted last, in case we are interrupted."""
        self._wrapped.pop(name, None)
        access = cl.mem_flags.WRITE_ONLY if name == "target" else cl.mem_flags.READ_ONLY
        buffer = cl.Buffer(self.executor.context, access | cl.mem_flags.USE_HOST_PTR, hostbuf=array)
        self.executor.buffers[name] = buffer
        self.executor.attach(name, buffer)
        self._wrapped[name] = array

    def _download_band(self, band: Band) -> None:
        if band.completes:
            rows = self._target[_first_row(band.geometry) :][: band.geometry.out_rows]
            buffer = self.executor.buffers["target"]
            self._downloads.append(cl.enqueue_copy(self.executor.queue, rows, buffer, is_blocking=False))


def _first_row(band: Geometry) -> int:
    return band.out_top if band.row_step > 0 else band.out_height - band.out_top - band.out_rows


def _at_start_of_target(band: Band) -> Band:
    geometry = band.geometry
    return band._replace(geometry=geometry._replace(target_y=geometry.target_y - _first_row(geometry)))
