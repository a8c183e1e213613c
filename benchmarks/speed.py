"""Times every model on this device beside its peers, and writes speed.md and speed.png. Exits 1 on a missed target."""

import argparse
from pathlib import Path

from rsr_runtime.backends.opencl.devices import Device, choose_device
from rsr_runtime.cli import options
from rsr_runtime.data.files import write_file
from rsr_runtime.model import shipped_models
from rsr_runtime.runtime.options import Options

from . import overheads
from .interfaces import measure_interfaces
from .peers import plot, race_on_cpu, race_on_gpu
from .report import Report, table
from .sizes import measure_outputs, measure_sizes
from .workload import SIZES, game_frame

SECTIONS = ("peers", "sizes", "outputs", "interfaces", "overheads")
INTERFACE_MODELS = ("fast", "temporal-fast")
OUTPUT_MODELS = ("fast", "balanced", "temporal-fast")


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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("results"), help="folder for the results")
    parser.add_argument("--models", nargs="+", default=list(shipped_models()))
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--rounds", type=options.count, default=5)
    options.add_device_options(parser)
    args = parser.parse_args()
    backend = args.backend or "opencl"
    engine, device, report = Options(backend=backend, device=args.device), choose_device(args.device), Report()
    report.add(
        "# Speed results",
        f"Written by `python -m benchmarks.speed`: {backend} on {device.identity}, "
        f"{device.handle.max_compute_units} compute units.",
    )
    args.out.mkdir(parents=True, exist_ok=True)
    if "peers" in args.only:
        if device.kind == "CPU":
            results = race_on_cpu(report, args.models, engine, device, args.rounds)
        else:
            results = race_on_gpu(report, args.models, engine, args.rounds)
        plot(results, args.out / "speed.png")
        report.add("![Time for each model and engine](speed.png)")
    if "sizes" in args.only:
        measure_sizes(report, args.models, engine, device, min(args.rounds, 3))
    if "outputs" in args.only:
        measure_outputs(report, [name for name in args.models if name in OUTPUT_MODELS], engine, args.rounds)
    if "interfaces" in args.only:
        measure_interfaces(report, [name for name in args.models if name in INTERFACE_MODELS], args.device, 1)
    if "overheads" in args.only:
        measure_overheads(report, engine, device)
    write_file(args.out / "speed.md", report.text())
    return int(report.missed > 0)


if __name__ == "__main__":
    raise SystemExit(main())
