"""Each model beside the general inference engines."""

from importlib.metadata import version
from pathlib import Path

import numpy as np

from rsr_runtime import Upscaler
from rsr_runtime.backends.opencl.devices import Device
from rsr_runtime.model import Model
from rsr_runtime.runtime.options import Options

from .report import Report, table
from .timing import Timer, race, wall
from .workload import SIZES, arguments_for, call_of

GAME_TARGET = 3
OTHER_CPU_TARGETS = {"syenet-x2": 2.5}
GPU_TARGETS = {"rendersr": 2, "balanced": 2, "temporal-balanced": 2}
Results = dict[str, dict[str, float]]


def cpu_target(name: str, model: Model) -> float | None:
    return GAME_TARGET if model.task in ("game", "temporal") else OTHER_CPU_TARGETS.get(name)


def race_on_cpu(report: Report, names: list[str], engine: Options, device: Device, rounds: int) -> Results:
    from .engines import ENGINES

    results, rows = {}, []
    for name in names:
        with Upscaler(name, **(engine | Options(precision="float", sharpness=0))) as upscale:
            peers = _best_peers(name, upscale, device.handle.max_compute_units)
            results[name] = times = race({"rsr": wall(call_of(upscale, SIZES["540p"]))} | peers, rounds)
        lead = report.verdict(min(times[peer] for peer in peers) / times["rsr"], cpu_target(name, upscale.model))
        rows.append([f"`{name}`", *(f"{times[each]:.1f}" if each in times else "" for each in ("rsr", *ENGINES)), lead])
    versions = ", ".join(f"{package} {version(package)}" for package in ("onnxruntime", "openvino", "torch"))
    report.add("## Beside general engines", f"Milliseconds for a whole call at 960x540, in fp32. Peers: {versions}.")
    report.add(table(["Model", "rsr", *ENGINES, "Lead over the fastest"], rows))
    return results


def _best_peers(name: str, upscale: Upscaler, threads: int) -> dict[str, Timer]:
    """Each engine in its fastest set-up."""
    from .engines import cpu_runners

    frame, inputs = arguments_for(upscale.model, SIZES["540p"])
    expected, best = upscale(frame, **inputs), dict[str, tuple[float, Timer]]()
    wrong = set()
    for peer, runner in cpu_runners(upscale.model, frame, inputs, threads):
        if np.abs(runner().astype(int) - expected).max() > 1:
            print(f"One set-up of {peer} gives another picture for {name}, and is left out.")
            wrong.add(peer)
            continue
        trial = race({peer: wall(runner)}, 1)[peer], wall(runner)
        best[peer] = min(best.get(peer, trial), trial, key=lambda entry: entry[0])
    if never_right := wrong - best.keys():
        raise SystemExit(f"{', '.join(never_right)} and rsr disagree on {name}")
    return {peer: timer for peer, (_, timer) in best.items()}


def race_on_gpu(report: Report, names: list[str], engine: Options, rounds: int) -> Results:
    from rsr_runtime.training.cudnn import cuda_timer, has_cuda

    results, rows = {}, []
    for name, precision in ((name, precision) for name in names for precision in ("float", "half")):
        with Upscaler(name, **(engine | Options(precision=precision, sharpness=0))) as upscale:
            timers = {"rsr": _device_timer(upscale)}
            if has_cuda():
                frame, inputs = arguments_for(upscale.model, SIZES["540p"])
                timers["PyTorch"] = cuda_timer(upscale.model, frame, inputs, precision == "half")
            results[f"{name}, {precision}"] = times = race(timers, rounds)
        against = ["no CUDA", ""]
        if peer := times.get("PyTorch"):
            against = [f"{peer:.3f}", report.verdict(peer / times["rsr"], GPU_TARGETS.get(name))]
        rows.append([f"`{name}`", precision, f"{times['rsr']:.3f}", *against])
    report.add("## Beside PyTorch", "Milliseconds of device time at 960x540.")
    report.add(table(["Model", "Precision", "rsr", "PyTorch", "Lead"], rows))
    return results


def _device_timer(upscale: Upscaler) -> Timer:
    call = call_of(upscale, SIZES["540p"])

    def timer() -> float:
        call()
        return upscale.timings.compute_ms

    return timer


def plot(results: Results, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((9, 0.75 * len(results) + 1), layout="constrained")
    axes, runners = figure.subplots(), list(dict.fromkeys(runner for times in results.values() for runner in times))
    for index, (runner, colour) in enumerate(zip(runners, ("#1f77d0", "#555555", "#909090", "#c4c4c4"), strict=False)):
        lengths = [times.get(runner, np.nan) for times in results.values()]
        bars = axes.barh(np.arange(len(results)) + 0.21 * index, lengths, 0.2, label=runner, color=colour)
        axes.bar_label(bars, fmt="%.4g", padding=3, fontsize=8)
    axes.set_yticks(np.arange(len(results)) + 0.1 * (len(runners) - 1), list(results))
    axes.set_xlabel("milliseconds for a 960x540 frame")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=100)
