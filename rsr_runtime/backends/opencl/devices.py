"""Finding OpenCL devices, and what each can do."""

import platform
import threading
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pyopencl as cl

from ...errors import DeviceError
from ...plan import Traits
from ...plan.variants import MAX_BUFFER
from .pocl import own_cache
from .programs import build_program

KINDS = ("discrete GPU", "integrated GPU", "accelerator", "CPU")
HALF_PROBE = """#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void run(global half4 *values) { values[0] = values[0] * values[0].y + values[0]; }"""

_discovery = threading.Lock()


@dataclass(frozen=True, eq=False)
class Device:
    handle: cl.Device

    @property
    def name(self) -> str:
        return self.handle.name.strip()

    @property
    def identity(self) -> str:
        return f"{self.handle.platform.name} {self.handle.driver_version}, {self.name}"

    @property
    def kind(self) -> str:
        if self.handle.type & cl.device_type.CPU:
            return "CPU"
        if self.handle.type & cl.device_type.GPU:
            return "integrated GPU" if self.handle.host_unified_memory else "discrete GPU"
        return "accelerator"

    @cached_property
    def traits(self) -> Traits:
        handle, cpu = self.handle, self.kind == "CPU"
        return Traits(
            shared_memory=handle.local_mem_size,
            group_size=min(handle.max_work_group_size, handle.max_work_item_sizes[0]),
            constant_memory=min(handle.max_constant_buffer_size, 60 << 10),  # arguments may share NVIDIA's 64 KB
            buffer_limit=min(handle.max_mem_alloc_size, handle.global_mem_size // 8, MAX_BUFFER),
            largest_buffer=handle.max_mem_alloc_size,
            vector_width=min(max(handle.native_vector_width_float, 4), 16) if cpu else 0,
            workers=handle.max_compute_units if cpu else 1,
        )

    @cached_property
    def context(self) -> cl.Context:
        """One for the process, so that all upscalers share compiled programs."""
        return cl.Context([self.handle])

    @property
    def nanoseconds_per_tick(self) -> float:
        """Apple's event times count the system's 24 MHz clock."""
        return 125 / 3 if self.handle.platform.name == "Apple" and platform.machine() == "arm64" else 1

    @cached_property
    def precisions(self) -> tuple[str, ...]:
        """Those that are worth the tuner's trying."""
        tensor = (
            "cl_nv_device_attribute_query" in self.handle.extensions and self.handle.compute_capability_major_nv >= 8
        )
        return ("float", "half-storage", *["half"] * self._computes_in_half(), *["tensor"] * tensor)

    def _computes_in_half(self) -> bool:
        """By trying, since NVIDIA does not advertise the extension."""
        values = np.array([1, 2, 3, 4], np.float16)
        try:
            kernel = build_program(self.context, "half probe", HALF_PROBE).all_kernels()[0]
            queue, buffer = (
                cl.CommandQueue(self.context),
                cl.Buffer(self.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values),
            )
            kernel.set_arg(0, buffer)
            cl.enqueue_nd_range_kernel(queue, kernel, (1,), (1,))
            cl.enqueue_copy(queue, values, buffer)
        except (DeviceError, cl.Error):
            return False
        return values.tolist() == [3, 6, 9, 12]


def list_devices() -> tuple[Device, ...]:
    """Best first. A device's number is its place here."""
    with _discovery:
        return _discover()


@cache
def _discover() -> tuple[Device, ...]:
    with own_cache():
        devices = _usable_devices()
    devices.sort(key=lambda device: device.handle.driver_version, reverse=True)  # an old PoCL may not know the CPU
    return tuple(sorted(devices, key=lambda device: (KINDS.index(device.kind), -device.handle.max_compute_units)))


def _usable_devices() -> list[Device]:
    devices = []
    try:
        platforms = cl.get_platforms()
    except cl.Error:
        platforms = []
    for each in platforms:
        try:
            devices += [
                Device(handle) for handle in each.get_devices() if handle.available and handle.compiler_available
            ]
        except cl.Error:  # a driver whose hardware is absent
            continue
    return devices


def choose_device(number: int | None = None) -> Device:
    devices = list_devices()
    if not devices:
        raise DeviceError(
            "there is no OpenCL device; use the glsl back end, or install your GPU's driver, or one for the CPU "
            "(on Debian: pocl-opencl-icd)"
        )
    if number is not None and number not in range(len(devices)):
        raise DeviceError(f"there is no device {number}; 'rsr devices' lists 0 to {len(devices) - 1}")
    return devices[number or 0]
