"""Runs plans on OpenCL buffers and images. It binds when a frame's shape changes, and otherwise only launches."""

import os
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyopencl as cl

from ...errors import OutOfMemoryError
from ...plan import Plan
from ...plan.resources import FRAME, Resource
from ...plan.schedule import Band, Schedule
from ...plan.source import opencl_source
from .devices import Device
from .programs import build_program

ALIGNMENT = 4096
CHANNEL_ORDERS = {1: cl.channel_order.R, 4: cl.channel_order.RGBA}
CHANNEL_TYPES = {"UINT8": cl.channel_type.UNORM_INT8, "FLOAT16": cl.channel_type.HALF_FLOAT}
_Launch = tuple[cl.Kernel, tuple[int, int], tuple[int, int]]


class Executor:
    """Pictures are the caller's to `attach`."""

    def __init__(self, device: Device, context: cl.Context | None = None) -> None:
        self.device, self.context = device, context or device.context
        self.queue = cl.CommandQueue(self.context, properties=cl.command_queue_properties.PROFILING_ENABLE)
        self.buffers: dict[object, Any] = {}  # and images
        self._kernels: dict[Plan, list[cl.Kernel]] = {}
        self._slots: dict[str, list[tuple[cl.Kernel, int]]] = {}
        self._swaps: dict[str, str] = {}
        self._bands: list[tuple[Band, bytes, list[_Launch]]] = []
        self._constants: bytes | None = None  # those that every kernel holds already
        self._events: list[cl.Event] = []
        # An interrupted call may leave kernels running, and their memory must outlive them.
        weakref.finalize(self, _drain, os.getpid(), self.queue, self.buffers).atexit = False

    def compile(self, plan: Plan) -> None:
        programs = [build_program(self.context, step.name, opencl_source(plan, step)) for step in plan.steps]
        self._kernels[plan] = [program.all_kernels()[0] for program in programs]

    def allocate(self, resource: Resource, size: int) -> None:
        self.queue.finish()
        self.buffers.pop(resource.key, None)
        if self.device.kind != "CPU":
            buffer = cl.Buffer(self.context, cl.mem_flags.READ_WRITE, size)
        else:  # PoCL allocates at the first launch, and ends the process if that fails
            buffer = cl.Buffer(self.context, cl.mem_flags.USE_HOST_PTR, hostbuf=_host_memory(size))
        if resource.content or resource.lifetime == "persistent":
            cl.enqueue_copy(self.queue, buffer, resource.content or _host_memory(size))
        self.buffers[resource.key] = buffer

    def allocate_image(self, resource: Resource, size: tuple[int, int]) -> None:
        self.queue.finish()
        self.buffers.pop(resource.key, None)
        layout = cl.ImageFormat(CHANNEL_ORDERS[resource.channels], CHANNEL_TYPES[resource.format])
        zeros = _host_memory(size[0] * size[1] * resource.size[0].bytes)
        placing = cl.mem_flags.USE_HOST_PTR if self.device.kind == "CPU" else cl.mem_flags.COPY_HOST_PTR
        self.buffers[resource.key] = cl.create_image(self.context, placing, layout, size, hostbuf=zeros)

    def bind(self, schedule: Schedule) -> None:
        steps, kernels = schedule.plan.steps, self._kernels[schedule.plan]
        self._swaps = {each.name: each.swaps_with for each in schedule.plan.resources if each.swaps_with}
        self._slots = {name: [] for name in (*schedule.plan.pictures, *self._swaps)}
        self._events, self._constants = [], None
        for step, kernel in zip(steps, kernels, strict=True):
            for index, resource in enumerate(step.resources):
                if (name := resource.view_of or resource.name) in self._slots:
                    self._slots[name].append((kernel, index))
                elif resource != FRAME:
                    kernel.set_arg(index, self.buffers[resource.key])
        self._bands = []
        for band in schedule.bands:
            launches = []
            for index, (across, down) in band.launches:
                items = steps[index].group_size
                launches.append((kernels[index], (items * across, down), (items, 1)))
            self._bands.append((band, band.geometry.pack(), launches))

    def attach(self, name: str, buffer: cl.Buffer) -> None:
        """Gives a picture its memory, until the next `bind`."""
        for kernel, index in self._slots[name]:
            kernel.set_arg(index, buffer)

    def launch(self, constants: bytes, after_band: Callable[[Band], None] | None = None) -> None:
        queue, enqueue = self.queue, cl.enqueue_nd_range_kernel
        current, self._constants = constants == self._constants, None
        self._events = events = []
        if self._swaps:
            self._swap()
        for band, geometry, launches in self._bands:
            for kernel, items, group in launches:
                if not current:
                    kernel.set_arg(0, geometry + constants)
                events.append(enqueue(queue, kernel, items, group))
            if after_band:
                after_band(band)
        if len(self._bands) == 1:
            self._constants = constants

    def milliseconds(self, events: Sequence[cl.Event]) -> float:
        return sum(event.profile.end - event.profile.start for event in events) * self.device.nanoseconds_per_tick / 1e6

    def launch_times(self) -> list[float]:
        self.queue.finish()
        return [self.milliseconds([event]) for event in self._events]

    def read(self, name: str) -> bytes:
        held = self.buffers[name]
        if isinstance(held, cl.Image):
            memory = np.empty(held.width * held.height * held.element_size, np.uint8)
            cl.enqueue_copy(self.queue, memory, held, origin=(0, 0), region=(held.width, held.height))
        else:
            memory = np.empty(held.size, np.uint8)
            cl.enqueue_copy(self.queue, memory, held)
        return memory.tobytes()

    def close(self) -> None:
        self.queue.finish()
        for held in (self.buffers, self._kernels, self._slots, self._bands, self._events):
            held.clear()

    def _swap(self) -> None:
        swapped = {name: self.buffers[other] for name, other in self._swaps.items()}
        self.buffers.update(swapped)
        for name, memory in swapped.items():
            for kernel, index in self._slots[name]:
                kernel.set_arg(index, memory)


def _host_memory(size: int) -> np.ndarray:
    """Zeros, which take no memory until they are written."""
    try:
        memory = np.zeros(size + ALIGNMENT, np.uint8)
    except MemoryError:
        raise OutOfMemoryError(f"there is no memory for a buffer of {size >> 20} MB; use smaller frames") from None
    start = -memory.ctypes.data % ALIGNMENT
    return memory[start : start + size]


def _drain(process: int, queue: cl.CommandQueue, buffers: object) -> None:
    if os.getpid() == process:  # a forked child has none of the driver's threads
        queue.finish()
