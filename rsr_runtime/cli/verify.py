"""Check your device's results against PyTorch."""

import argparse
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..errors import DeviceError
from ..frames.colour import encode_srgb
from ..frames.limits import check_input_size
from ..model import DEFAULT_MODEL, Model, load_model
from ..runtime.choice import backends_in_use, is_software
from ..runtime.options import PLANS, Options, Size, read_options
from ..runtime.probe import CHECK_SIZE, checked_calls, probe_frame
from ..runtime.tolerance import FLOAT, ONE_LEVEL, Check, compare, tolerance
from ..upscaler import Upscaler
from . import options

SHARPNESS = 0.7
LAYER_LABEL = ", of its peak"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", "-m", default=DEFAULT_MODEL, metavar="M")
    parser.add_argument("--size", type=options.size, default=CHECK_SIZE, metavar="WxH", help="of the input")
    options.add_device_options(parser)


def run(args: argparse.Namespace) -> None:
    check_input_size(*args.size)
    model, failures = load_model(args.model), 0
    for backend in backends_in_use(read_options(model, Options(backend=args.backend, device=args.device))):
        engine = Options(backend=backend, device=args.device)
        with Upscaler(model, **engine) as upscale:
            print(f"{backend} on {upscale.device.name}")
        for label, check in checks(model, args.size, engine):
            failures += not check.passed
            print(check_line(label, check))
    if failures:
        raise DeviceError(
            f"{failures} checks differ from PyTorch; update the driver, or try another device or back end"
        )


def check_line(label: str, check: Check) -> str:
    return f"{'ok' if check.passed else 'FAILED':7}{label:40} {check}"


def checks(model: Model, size: Size, engine: Options) -> Iterator[tuple[str, Check]]:
    return (_temporal_checks if model.temporal else _single_frame_checks)(model, size, engine | Options(sharpness=0))


def _single_frame_checks(model: Model, size: Size, engine: Options) -> Iterator[tuple[str, Check]]:
    from ..training.reference import reference_layers, reference_picture

    frame, depth = probe_frame(model, *size)
    floats = frame / np.float32(255)
    expected, sharpened = (reference_picture(model, floats, depth, sharpness) for sharpness in (0, SHARPNESS))
    for plan in PLANS:
        with Upscaler(model, **(engine | Options(plan=plan))) as upscale:
            yield f"{plan}: float", compare(upscale(floats, depth), expected, FLOAT)
            if plan == "layered":
                layers = upscale.layer_outputs()
                for name, layer in reference_layers(model, floats, depth).items():
                    peak = max(np.abs(layer).max(), 1)
                    yield f"{plan}: {name}{LAYER_LABEL}", compare(layers[name] / peak, layer / peak, FLOAT)
            check = compare(upscale(frame, depth), expected, ONE_LEVEL)
            yield f"{plan}: 8-bit, {upscale.kernel_precision}", check
        with Upscaler(model, **(engine | Options(plan=plan, precision="float", sharpness=SHARPNESS))) as upscale:
            yield f"{plan}: 8-bit sharpened, float", compare(upscale(frame, depth), sharpened, ONE_LEVEL)


def _temporal_checks(model: Model, size: Size, engine: Options) -> Iterator[tuple[str, Check]]:
    from ..training.temporal.player import Player

    floats, levels = checked_calls(model, size, floats=True), checked_calls(model, size, floats=False)
    light = [(30 * frame**3, inputs) for frame, inputs in floats]
    for ratio in (2, 1.5):
        display = round(size[0] * ratio), round(size[1] * ratio)
        sized, expected = engine | Options(output_size=display), _last(Player(model, display), floats)
        for plan in PLANS:
            with Upscaler(model, **(sized | Options(plan=plan, precision="float"))) as upscale:
                exact_filter = bool(upscale.device.traits.vector_width) or is_software(upscale.device.name)
                limit = tolerance(model, floats=True, same_filter=exact_filter)
                yield f"{plan}: {ratio}x, float", compare(_last(upscale, floats), expected, limit)
        limit = tolerance(model, floats=False)
        with Upscaler(model, **sized) as upscale:
            check = compare(_last(upscale, levels), expected, limit)
            yield f"fused: {ratio}x, 8-bit, {upscale.kernel_precision}", check
        with Upscaler(model, **(sized | Options(hdr=True))) as upscale:
            ours, right = (_last(each, light) for each in (upscale, Player(model, display, hdr=True)))
            check = compare(encode_srgb(ours / (1 + ours)), encode_srgb(right / (1 + right)), limit)
            yield f"fused: {ratio}x, HDR, {upscale.kernel_precision}", check


def _last(upscale: Any, calls: list[tuple[np.ndarray, dict[str, Any]]]) -> np.ndarray:
    return [upscale(frame, **inputs) for frame, inputs in calls][-1]
