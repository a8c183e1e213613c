"""List the OpenCL devices."""

import argparse

from ..backends.opencl.devices import choose_device, list_devices


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace) -> None:
    best = choose_device()
    for number, device in enumerate(list_devices()):
        handle = device.handle
        print(f"{number}  {device.name}{' (default)' if device is best else ''}")
        print(f"   {device.kind}, {handle.max_compute_units} compute units, {handle.global_mem_size / 2**30:.1f} GB")
        print(f"   {handle.platform.name} {handle.driver_version}")
