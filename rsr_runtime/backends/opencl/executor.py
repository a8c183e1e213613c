"""Runs plans on OpenCL buffers. It binds when a frame's shape changes, and otherwise only launches."""

from collections.abc import Callable, Sequence

import numpy as np
import pyopencl as cl

from ...plan import Plan
from ...plan.schedule import FrameValues, Schedule
from ...plan.source import opencl_source
from ...runtime.timings import StepTime, step_times
from .devices import Device
from .programs import build_program

ARGUMENTS = ("frame", "source", "depth", "target", "weights", "maps", "gate", "scratch", "ticket")
_Launch = tuple[cl.Kernel, tuple[int, int], tuple[int, int]]


class Executor:
    def __init__(self, device: Device, context: cl.Context | None = None) -> None:
        self.device, self.context = device, context or device.context
        self.queue = cl.CommandQueue(self.context, properties=cl.command_queue_properties.PROFILING_ENABLE)
        self._compiled: dict[Plan, list[tuple[cl.Kernel, cl.Buffer]]] = {}
        self._buffers: dict[str, cl.Buffer] = {"ticket": self._upload(np.zeros(1, np.int32))}
        self._kernels: list[cl.Kernel] = []
        self._bands: list[tuple[FrameValues, list[_Launch]]] = []
        self._events: list[cl.Event] = []

    @property
    def device_bytes(self) -> int:
        weights = (buffer for steps in self._compiled.values() for _, buffer in steps)
        return sum(buffer.size for buffer in (*self._buffers.values(), *weights))

    def buffer(self, name: str, size: int = 0) -> cl.Buffer:
        """Grows to the largest size ever asked for."""
        if name not in self._buffers or self._buffers[name].size < size:
            if name in self._buffers:
                self._buffers.pop(name).release()
            self._buffers[name] = cl.Buffer(self.context, cl.mem_flags.READ_WRITE, max(size, 64))
        return self._buffers[name]

    def configure(self, plan: Plan, schedule: Schedule) -> None:
        self._events = []
        if plan not in self._compiled:
            programs = [
                build_program(self.context, step.name, opencl_source(step, plan.request)) for step in plan.steps
            ]
            weights = [self._upload(step.weights) for step in plan.steps]
            self._compiled[plan] = [(p.all_kernels()[0], w) for p, w in zip(programs, weights, strict=True)]
        self._plan, self._schedule = plan, schedule
        self._kernels = [kernel for kernel, _ in self._compiled[plan]]
        self.buffer("maps", schedule.map_bytes)
        self.buffer("gate", schedule.gate_bytes)
        self.buffer("scratch", self.device.traits.workers * max(step.scratch_bytes for step in plan.steps))
        for kernel, buffer in self._compiled[plan]:
            kernel.set_arg(0, schedule.bands[0].values.pack())
            for index, name in enumerate(ARGUMENTS[1 : kernel.num_args], 1):
                kernel.set_arg(index, buffer if name == "weights" else self.buffer(name))
        self._bands = []
        for values, launches in schedule.bands:
            sizes = [(index, plan.steps[index].group_size, groups) for index, groups in launches]
            self._bands.append((values, [(self._kernels[i], (items * x, y), (items, 1)) for i, items, (x, y) in sizes]))

    def bind(self, name: str, buffer: cl.Buffer) -> None:
        """Puts memory that is not ours in the place of source, depth or target, until the next `configure`."""
        index = ARGUMENTS.index(name)
        for kernel in self._kernels:
            kernel.set_arg(index, buffer)

    def launch(self, after_band: Callable[[FrameValues], None] | None = None) -> None:
        queue, enqueue = self.queue, cl.enqueue_nd_range_kernel
        self._events = events = []
        for values, launches in self._bands:
            for kernel, items, group in launches:
                if len(self._bands) > 1:
                    kernel.set_arg(0, values.pack())
                events.append(enqueue(queue, kernel, items, group))
            if after_band:
                after_band(values)

    def milliseconds(self, events: Sequence[cl.Event]) -> float:
        return sum(event.profile.end - event.profile.start for event in events) * self.device.nanoseconds_per_tick / 1e6

    def step_times(self) -> tuple[StepTime, ...]:
        if not self._events:
            return ()
        self.queue.finish()
        steps = (launch.step for band in self._schedule.bands for launch in band.launches)
        times = ((step, self.milliseconds([event])) for step, event in zip(steps, self._events, strict=False))
        return step_times(self._plan, self._bands[0][0].width * self._bands[0][0].height, times)

    def close(self) -> None:
        self.queue.finish()
        for held in (self._compiled, self._buffers, self._kernels, self._bands, self._events):
            held.clear()

    def _upload(self, array: np.ndarray) -> cl.Buffer:
        return cl.Buffer(self.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array)
