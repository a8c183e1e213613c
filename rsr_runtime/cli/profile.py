"""Time each step on your device."""

import argparse
import json
import time
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..data.files import write_file
from ..frames.limits import check_input_size
from ..model import DEFAULT_MODEL, load_model
from ..runtime.choice import backends_in_use
from ..runtime.options import Options, read_options
from ..runtime.probe import probe_calls
from ..runtime.timings import Timings
from ..upscaler import Upscaler
from . import options

DEFAULT_SECONDS = 3
DEFAULT_FRAMES = range(3, 300)


class Call(NamedTuple):
    start_ms: float
    wall_ms: float
    timings: Timings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_engine_options(parser, several_models=True)
    parser.add_argument("--size", type=options.size, default=(960, 540), metavar="WxH", help="of the input")
    parser.add_argument("--output-size", type=options.size, metavar="WxH")
    parser.add_argument("--frames", type=options.count, help=f"(default: about {DEFAULT_SECONDS} seconds' worth)")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--trace", type=Path, metavar="FILE", help="write a Chrome or Perfetto trace")


def run(args: argparse.Namespace) -> None:
    check_input_size(*args.size)
    names = args.models or [DEFAULT_MODEL]
    if args.trace:
        options.protect_inputs(args.trace, *names)
    summaries, events = [], []
    for number, (name, model) in enumerate([(name, load_model(name)) for name in names], 1):
        engine = options.engine_options(args) | Options(output_size=args.output_size)
        engine["backend"] = backends_in_use(read_options(model, engine))[0]
        with Upscaler(model, **engine) as upscale:
            calls = _measure(upscale, args.size, args.frames)
            summary = {"model": name, "device": upscale.device.name, "backend": upscale.backend, "plan": upscale.plan}
            summaries.append(summary | {"size": args.size, "device_bytes": upscale.device_bytes} | _summarise(calls))
        events += [event | {"pid": number} for event in _trace_events(name, calls)]
    if args.trace:
        write_file(args.trace, json.dumps({"traceEvents": events, "displayTimeUnit": "ms"}))
    if args.json:
        print(json.dumps(summaries if len(summaries) > 1 else summaries[0], indent=2))
    else:
        print("\n\n".join(map(_table, summaries)))


def _measure(upscale: Upscaler, size: tuple[int, int], frames: int | None) -> list[Call]:
    probes = probe_calls(upscale.model, *size)
    frame, inputs = next(probes)
    out, began = upscale(frame, **inputs), time.perf_counter()
    calls: list[Call] = []
    for frame, inputs in islice(probes, frames or DEFAULT_FRAMES.stop):
        start = time.perf_counter()
        if not frames and len(calls) >= DEFAULT_FRAMES.start and start - began > DEFAULT_SECONDS:
            break
        upscale(frame, **inputs, out=out)
        calls.append(Call((start - began) * 1e3, (time.perf_counter() - start) * 1e3, upscale.timings))
    return calls


def _summarise(calls: list[Call]) -> dict[str, Any]:
    medians = np.maximum(
        np.median([[step.milliseconds for step in call.timings.steps] for call in calls], axis=0), 1e-6
    )
    steps = [
        {
            "name": step.name,
            "ms": ms,
            "share": ms / medians.sum(),
            "gflops": step.flops / ms / 1e6,
            "gb_per_s": step.bytes / ms / 1e6,
        }
        for step, ms in zip(calls[0].timings.steps, medians, strict=True)
    ]
    walls = [call.wall_ms for call in calls]
    return {
        "frames": len(calls),
        "steps": steps,
        "upload_ms": np.median([call.timings.upload_ms for call in calls]),
        "download_ms": np.median([call.timings.download_ms for call in calls]),
        "median_ms": np.median(walls),
        "p99_ms": np.percentile(walls, 99),
    }


def _table(summary: dict[str, Any]) -> str:
    width = max(len(step["name"]) for step in summary["steps"]) + 2
    row = "{name:{width}}{ms:9.3f}{share:8.1%}{gflops:10.1f}{gb_per_s:8.1f}"
    return "\n".join(
        [
            "{model}, {size[0]}x{size[1]}, {plan} plan, {backend} on {device}\n".format(**summary),
            f"{'step':{width}}{'ms':>9}{'share':>8}{'GFLOP/s':>10}{'GB/s':>8}",
            *(row.format(**step, width=width) for step in summary["steps"]),
            "\nupload {upload_ms:.3f} ms, download {download_ms:.3f} ms".format(**summary),
            "whole call: median {median_ms:.3f} ms, 99th percentile {p99_ms:.3f} ms, over {frames} frames".format(
                **summary
            ),
            f"device memory: {summary['device_bytes'] / 1e6:.1f} MB",
        ]
    )


def _trace_events(model: str, calls: list[Call]) -> list[dict[str, Any]]:
    """The device has a clock of its own, so its steps are laid end to end from the start of their call."""
    events: list[dict[str, Any]] = [
        {"name": "thread_name", "ph": "M", "tid": row, "args": {"name": name}}
        for row, name in ((1, "host"), (2, "device"))
    ]
    events.append({"name": "process_name", "ph": "M", "args": {"name": model}})
    for number, (start, wall, timings) in enumerate(calls):
        events.append({"name": f"frame {number}", "ph": "X", "tid": 1, "ts": start * 1e3, "dur": wall * 1e3})
        steps = [(step.name, step.milliseconds) for step in timings.steps]
        for name, duration in [("upload", timings.upload_ms), *steps, ("download", timings.download_ms)]:
            events.append({"name": name, "ph": "X", "tid": 2, "ts": start * 1e3, "dur": duration * 1e3})
            start += duration
    return events
