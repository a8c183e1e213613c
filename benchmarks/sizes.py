"""How time and memory follow the input's size, the output's size and the frame's format."""

from contextlib import ExitStack
from functools import partial

import numpy as np

from rsr_runtime import Upscaler
from rsr_runtime.backends.opencl.devices import Device
from rsr_runtime.model import load_model
from rsr_runtime.runtime.options import Options

from . import overheads
from .peers import cpu_target
from .report import Report, table
from .timing import race, wall
from .workload import SIZES, arguments_for, call_of

TEN_TIMES = (3036, 1708)
OTHER_SIZES = {"1921x1081": (1921, 1081), "1440x810": (1440, 810)}
OTHER_SIZE_TARGET = 1.6
INPUT_SIZES = [label for label in SIZES if label != "540p"]  # that one stands beside the peers


def measure_sizes(report: Report, names: list[str], engine: Options, device: Device, rounds: int) -> None:
    peak, rows, scaling = overheads.peak_gflops(device), [], []
    for name in names:
        model = load_model(name)
        sizes = SIZES | ({"ten": TEN_TIMES} if cpu_target(name, model) else {})
        with ExitStack() as stack:
            upscalers = {label: stack.enter_context(Upscaler(model, **engine)) for label in sizes}
            times = race({label: wall(call_of(upscalers[label], size)) for label, size in sizes.items()}, rounds)
            memory = {label: upscale.device_bytes for label, upscale in upscalers.items()}
        share = 2 * model.macs_per_pixel * 960 * 540 / times["540p"] / 1e6 / peak
        start = overheads.start_up(name, model, engine)
        lateness = report.verdict(start["ours"] / start["bare"], at_most=2 if name == "fast" else None)
        figures = f"{share:.0%}", f"{memory['540p'] / 1e6:.1f}", f"{start['ours']:.0f}, {lateness}"
        rows.append([f"`{name}`", *(f"{times[label]:.2f}" for label in INPUT_SIZES), *figures])
        if "ten" in sizes:
            growths = (each["ten"] / each["540p"] / 10 for each in (times, memory))
            scaling.append([f"`{name}`", *(report.verdict(growth, at_most=1.2) for growth in growths)])
    report.add(
        "## Every model",
        f"Milliseconds for a whole call, by input size. The device's measured fp32 peak is {peak:.0f} GFLOP/s.",
        table(
            [
                "Model",
                *INPUT_SIZES,
                "Share of peak at 540p",
                "Memory at 540p, MB",
                "First frame, ms, and to an empty kernel",
            ],
            rows,
        ),
    )
    report.add("At ten times the pixels of 960x540, for each pixel:", table(["Model", "Time", "Memory"], scaling))


def measure_outputs(report: Report, names: list[str], engine: Options, rounds: int) -> None:
    rows, labels = [], []
    for name in names:
        frame, inputs = arguments_for(load_model(name), SIZES["540p"])
        masked = np.dstack([frame, frame[..., 1]])
        halves = (masked / np.float32(255)).astype(np.float16)
        cases = {"plain": (frame, Options())}
        cases |= {label: (frame, Options(output_size=size)) for label, size in OTHER_SIZES.items()}
        cases |= {
            "1440x810, sharpened": (frame, Options(output_size=OTHER_SIZES["1440x810"], sharpness=0.5)),
            "Alpha": (masked, Options()),
            "Half floats": (halves, Options()),
            "HDR": (halves, Options(hdr=True)),
        }
        with ExitStack() as stack:
            timers = {}
            for label, (pixels, options) in cases.items():
                upscale = stack.enter_context(Upscaler(name, **(engine | options)))
                timers[label] = wall(partial(upscale, pixels, **inputs, out=upscale(pixels, **inputs)))
            times = race(timers, rounds)
        plain, labels = times.pop("plain"), list(times)
        targets = dict.fromkeys(OTHER_SIZES, OTHER_SIZE_TARGET)
        rows.append([f"`{name}`", *(report.verdict(times[each] / plain, at_most=targets.get(each)) for each in labels)])
    report.add("## Other outputs", "Time from 960x540, beside 8-bit RGB to 1920x1080.", table(["Model", *labels], rows))
