"""Times every model on this device beside its peers, and writes speed.md and speed.png. Exits 1 on a missed target."""

import argparse
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
from PIL import Image

from rsr_runtime import Upscaler
from rsr_runtime.backends.opencl.devices import Device, choose_device
from rsr_runtime.cli import options
from rsr_runtime.data.files import write_file
from rsr_runtime.model import Model, load_model, shipped_models
from rsr_runtime.runtime.options import Options

from . import overheads
from .report import Report, table
from .timing import Timer, race, wall

SIZES = {"360p": (640, 360), "540p": (960, 540), "1080p": (1920, 1080)}
TEN_TIMES = (3036, 1708)
CPU_TARGETS = {"rendersr": 3, "fast": 3, "balanced": 3, "quality": 3, "syenet-x2": 2.5}
GPU_TARGETS = {"rendersr": 2, "balanced": 2}
SECTIONS = ("peers", "sizes", "overheads")


def game_frame(size: tuple[int, int], channels: int = 3) -> np.ndarray:
    sample = Image.open(Path(__file__).parent.parent / "demo" / "sample.png")
    return np.array(sample.convert("RGB" if channels == 3 else "RGBA").resize(size))


def channels_of(model: Model) -> int:
    return model.shapes[model.inputs[0]].channels


def call_of(upscale: Upscaler, size: tuple[int, int]) -> Callable[[], np.ndarray]:
    frame = game_frame(size, channels_of(upscale.model))
    depth = frame[..., 0] / np.float32(256)
    out = upscale(frame, depth)
    return lambda: upscale(frame, depth, out=out)


def device_timer(upscale: Upscaler, size: tuple[int, int]) -> Timer:
    call = call_of(upscale, size)
    return lambda: (call(), upscale.timings.compute_ms)[1]


def race_on_cpu(
    report: Report, names: list[str], engine: Options, device: Device, rounds: int
) -> dict[str, dict[str, float]]:
    from .engines import ENGINES, cpu_runners

    results, rows = {}, []
    for name in names:
        with Upscaler(name, **(engine | Options(precision="float", sharpness=0))) as upscale:
            frame = game_frame(SIZES["540p"], channels_of(upscale.model))
            expected, best = upscale(frame), dict[str, tuple[float, Timer]]()
            for peer, runner in cpu_runners(upscale.model, frame, device.handle.max_compute_units):
                if np.abs(runner().astype(int) - expected).max() > 1:
                    raise SystemExit(f"{peer} and rsr disagree on {name}")
                trial = race({peer: wall(runner)}, 1)[peer], wall(runner)
                best[peer] = min(best.get(peer, trial), trial, key=lambda entry: entry[0])
            results[name] = times = race(
                {"rsr": wall(partial(upscale, frame, out=expected))} | {peer: best[peer][1] for peer in ENGINES}, rounds
            )
        lead = min(times[peer] for peer in ENGINES) / times["rsr"]
        rows.append(
            [f"`{name}`", *(f"{time:.1f}" for time in times.values()), report.verdict(lead, CPU_TARGETS.get(name))]
        )
    versions = ", ".join(f"{package} {version(package)}" for package in ("onnxruntime", "openvino", "torch"))
    report.add("## Beside general engines", f"Milliseconds for a whole call at 960x540, in fp32. Peers: {versions}.")
    report.add(table(["Model", "rsr", *ENGINES, "Lead over the fastest"], rows))
    return results


def race_on_gpu(report: Report, names: list[str], engine: Options, rounds: int) -> dict[str, dict[str, float]]:
    import torch

    from .engines import cuda_timer

    results, rows = {}, []
    for name, precision in ((name, precision) for name in names for precision in ("float", "half")):
        with Upscaler(name, **(engine | Options(precision=precision, sharpness=0))) as upscale:
            timers = {"rsr": device_timer(upscale, SIZES["540p"])}
            if torch.cuda.is_available():
                timers["PyTorch"] = cuda_timer(
                    upscale.model, game_frame(SIZES["540p"], channels_of(upscale.model)), precision == "half"
                )
            results[f"{name}, {precision}"] = times = race(timers, rounds)
        peer = times.get("PyTorch")
        against = (
            [f"{peer:.3f}", report.verdict(peer / times["rsr"], GPU_TARGETS.get(name))] if peer else ["no CUDA", ""]
        )
        rows.append([f"`{name}`", precision, f"{times['rsr']:.3f}", *against])
    report.add(
        "## Beside PyTorch",
        "Milliseconds of device time at 960x540.",
        table(["Model", "Precision", "rsr", "PyTorch", "Lead"], rows),
    )
    return results


def measure_sizes(report: Report, names: list[str], engine: Options, device: Device, rounds: int) -> None:
    peak, rows, scaling = overheads.peak_gflops(device), [], []
    for name in names:
        sizes = SIZES | ({"ten": TEN_TIMES} if name in CPU_TARGETS else {})
        with ExitStack() as stack:
            upscalers = {label: stack.enter_context(Upscaler(name, **engine)) for label in sizes}
            times = race({label: wall(call_of(upscalers[label], size)) for label, size in sizes.items()}, rounds)
            memory, model = (
                {label: upscale.device_bytes for label, upscale in upscalers.items()},
                upscalers["540p"].model,
            )
        share = 2 * model.macs_per_pixel * 960 * 540 / times["540p"] / 1e6 / peak
        start = overheads.start_up(name, channels_of(model), engine)
        first_frame = f"{start['ours']:.0f}, " + report.verdict(
            start["ours"] / start["bare"], at_most=2 if name == "fast" else None
        )
        rows.append(
            [
                f"`{name}`",
                *(f"{times[label]:.2f}" for label in SIZES),
                f"{share:.0%}",
                f"{memory['540p'] / 1e6:.1f}",
                first_frame,
            ]
        )
        if "ten" in sizes:
            scaling.append(
                [
                    f"`{name}`",
                    *(report.verdict(each["ten"] / each["540p"] / 10, at_most=1.2) for each in (times, memory)),
                ]
            )
    report.add(
        "## Every model",
        f"Milliseconds for a whole call, by input size. The device's measured fp32 peak is {peak:.0f} GFLOP/s.",
    )
    report.add(
        table(["Model", *SIZES, "Share of peak", "Memory at 540p, MB", "First frame, ms, and to an empty kernel"], rows)
    )
    report.add("At ten times the pixels of 960x540, for each pixel:", table(["Model", "Time", "Memory"], scaling))


def measure_overheads(report: Report, engine: Options, device: Device) -> None:
    rows = [
        [
            f"Host work, {path}",
            f"{ours:.1f} us",
            f"bare launches, {bare:.1f} us",
            report.verdict(ours / bare, at_most=5),
        ]
        for path, ours, bare in overheads.host_work_rows(engine.get("device"))
    ]
    if device.kind == "CPU":
        ours, pillow = overheads.one_core()
        rows.append(
            [
                "`fast` on one core",
                f"{ours:.1f} ms",
                f"Pillow's bicubic, {pillow:.1f} ms",
                report.verdict(ours / pillow, at_most=1),
            ]
        )
    stream, calls = overheads.stream_rates(game_frame(SIZES["540p"]), engine)
    rows.append(
        [
            "Stream of 300 frames",
            f"{stream:.1f} fps",
            f"plain calls, {calls:.1f} fps",
            report.verdict(stream / calls, 0.9),
        ]
    )
    report.add("## Overheads", table(["", "rsr", "Peer", "Ratio"], rows))


def plot(results: dict[str, dict[str, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((9, 0.75 * len(results) + 1), layout="constrained")
    axes, runners = figure.subplots(), list(next(iter(results.values())))
    for index, (runner, colour) in enumerate(zip(runners, ("#1f77d0", "#555555", "#909090", "#c4c4c4"), strict=False)):
        bars = axes.barh(
            np.arange(len(results)) + 0.21 * index,
            [times[runner] for times in results.values()],
            0.2,
            label=runner,
            color=colour,
        )
        axes.bar_label(bars, fmt="%.3g", padding=3, fontsize=8)
    axes.set_yticks(np.arange(len(results)) + 0.1 * (len(runners) - 1), list(results))
    axes.set_xlabel("milliseconds for a 960x540 frame")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=100)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("results"), help="folder for the results")
    parser.add_argument("--models", nargs="+", default=list(shipped_models()))
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--rounds", type=options.count, default=5)
    options.add_device_options(parser)
    args = parser.parse_args()
    engine, device, report = Options(backend=args.backend, device=args.device), choose_device(args.device), Report()
    report.add(
        "# Speed results",
        f"Written by `python -m benchmarks.speed`: {args.backend} on {device.identity}, "
        f"{device.handle.max_compute_units} compute units.",
    )
    args.out.mkdir(parents=True, exist_ok=True)
    if "peers" in args.only:
        names = [name for name in args.models if not load_model(name).needs_depth]
        cpu = device.kind == "CPU"
        plot(
            race_on_cpu(report, names, engine, device, args.rounds)
            if cpu
            else race_on_gpu(report, names, engine, args.rounds),
            args.out / "speed.png",
        )
        report.add("![Time for each model and engine](speed.png)")
    if "sizes" in args.only:
        measure_sizes(report, args.models, engine, device, min(args.rounds, 3))
    if "overheads" in args.only:
        measure_overheads(report, engine, device)
    write_file(args.out / "speed.md", report.text())
    return int(report.missed > 0)


if __name__ == "__main__":
    raise SystemExit(main())
