"""Show the steps, resources and memory that a frame takes."""

import argparse
import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..data.files import write_files
from ..errors import InputError
from ..frames.limits import check_input_size
from ..model import load_model
from ..plan import Plan, Request, make_plan, usual_planes
from ..plan.frame import Constants, Geometry
from ..plan.manifest import describe
from ..plan.request import resampling
from ..plan.schedule import Schedule, make_schedule
from ..plan.source import glsl_source, opencl_source
from ..runtime.options import checked_output_size, read_options
from ..runtime.winners import choose_variant
from ..upscaler import Upscaler
from . import options

SIGNATURE = "\n// Written by rsr plan.\n"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_engine_options(parser)
    parser.add_argument("--size", type=options.size, default=(960, 540), metavar="WxH", help="of the input")
    parser.add_argument("--output-size", type=options.size, metavar="WxH")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--source", type=Path, metavar="DIR", help="write each step's source there")


def run(args: argparse.Namespace) -> None:
    check_input_size(*args.size)
    model, engine = load_model(args.model), options.engine_options(args)
    with Upscaler(model, **engine) as upscale:
        device, backend, sharpness = upscale.device, upscale.backend, upscale.sharpness
    out_size = checked_output_size(args.output_size or (args.size[0] * model.scale, args.size[1] * model.scale))
    settings = read_options(model, engine)
    pixels = dataclasses.replace(settings.pixels, channels=4 if settings.pixels.raw else 3)
    resample = resampling(model, args.size, out_size)
    request = Request(pixels, usual_planes(model), sharpen=sharpness > 0, resample=resample, shows_kept=model.temporal)
    plan = make_plan(model, request, device.traits, choose_variant(device, model, settings, pixels))
    if args.source:
        _write_sources(args.source, plan, backend)
    summary = {"model": args.model, "device": device.name, "backend": backend, "variant": str(plan.variant)}
    summary |= {"size": args.size, "output_size": out_size}
    width, height = args.size
    summary |= _summarise(make_schedule(plan, Geometry(width, height, *out_size)), Constants(sharpness))
    print(json.dumps(summary, indent=2) if args.json else _tables(summary))


def _write_sources(folder: Path, plan: Plan, backend: str) -> None:
    source, suffix = (glsl_source, "comp") if backend == "glsl" else (opencl_source, "cl")
    files = {f"step{number}.{suffix}": source(plan, step) + SIGNATURE for number, step in enumerate(plan.steps)}
    for path in (folder / name for name in files):
        if path.is_file() and not path.read_bytes().endswith(SIGNATURE.encode()):
            raise InputError(f"{path} is not from 'rsr plan', and is kept; move it, or choose another folder")
    write_files(folder, files)


def _summarise(schedule: Schedule, constants: Constants) -> dict[str, Any]:
    summary = describe(schedule.plan, constants)
    for entry, resource in zip(summary["resources"], schedule.plan.resources, strict=True):
        entry["bytes"] = schedule.sizes[resource]
    launches = [launch for band in schedule.bands for launch in band.launches]
    for number, entry in enumerate(summary["steps"]):
        entry["launches"] = [launch.groups for launch in launches if launch.step == number]
    totals = {f"{lifetime}_bytes": schedule.total_bytes(lifetime) for lifetime in ("scratch", "persistent", "constant")}
    return totals | summary


def _tables(summary: dict[str, Any]) -> str:
    steps = [("step", "groups", "items", "local KB", "reads", "writes")]
    for step in summary["steps"]:
        (across, down), bands = step["launches"][0], len(step["launches"])
        groups = f"{across}x{down}" + (f", in {bands} launches" if bands > 1 else "")
        sizes = str(step["group_size"]), f"{step['shared_bytes'] / 1024:.1f}"
        steps.append((step["name"], groups, *sizes, " ".join(step["reads"]), " ".join(step["writes"])))
    resources = [("resource", "lifetime", "format", "grid", "bytes")]
    for each in summary["resources"]:
        layout = f"{each['format']} x{each['channels']}"
        resources.append((each["name"], each["lifetime"], layout, each["grid"], f"{each['bytes']:,}"))
    title = "{model}, {size[0]}x{size[1]} to {output_size[0]}x{output_size[1]}, {backend} on {device}, {variant}"
    memory = f"scratch {summary['scratch_bytes'] / 1e6:.1f} MB, persistent {summary['persistent_bytes'] / 1e6:.1f} MB"
    return "\n\n".join([title.format(**summary), _aligned(steps), _aligned(resources), memory])


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
