"""Check your device's results against PyTorch."""

import argparse
from collections.abc import Iterator

import numpy as np

from ..errors import DeviceError
from ..frames.limits import check_input_size
from ..model import DEFAULT_MODEL, Model, load_model
from ..runtime.choice import backends_in_use
from ..runtime.options import PLANS, Options, read_options
from ..runtime.probe import CHECK_SIZE, FLOAT_TOLERANCE, HISTORY_TOLERANCE, checked_calls, probe_frame
from ..upscaler import Upscaler
from . import options

SHARPNESS = 0.7


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", "-m", default=DEFAULT_MODEL, metavar="M")
    parser.add_argument("--size", type=options.size, default=CHECK_SIZE, metavar="WxH", help="of the input")
    options.add_device_options(parser)


def run(args: argparse.Namespace) -> None:
    check_input_size(*args.size)
    model, failures = load_model(args.model), 0
    for backend in backends_in_use(read_options(model, Options(backend=args.backend, device=args.device))):
        engine = Options(backend=backend, device=args.device, sharpness=0)
        with Upscaler(model, **engine) as upscale:
            print(f"{backend} on {upscale.device.name}")
        for label, error, tolerance in (_temporal_checks if model.temporal else _checks)(model, args.size, engine):
            passed = error <= tolerance
            failures += not passed
            print(f"{'ok' if passed else 'FAILED':7}{label:44}{error:9.2g}  (at most {tolerance:g})")
    if failures:
        raise DeviceError(
            f"{failures} checks differ from PyTorch; update the driver, or try another device or back end"
        )


def _checks(model: Model, size: tuple[int, int], engine: Options) -> Iterator[tuple[str, float, float]]:
    from ..training.reference import reference_layers, reference_picture

    frame, depth = probe_frame(model, *size)
    floats = frame / np.float32(255)
    expected, sharpened = (reference_picture(model, floats, depth, sharpness) for sharpness in (0, SHARPNESS))
    for plan in PLANS:
        with Upscaler(model, **(engine | Options(plan=plan))) as upscale:
            yield f"{plan}: float", np.abs(upscale(floats, depth) - expected).max(), FLOAT_TOLERANCE
            if plan == "layered":
                layers = upscale.layer_outputs()
                for name, layer in reference_layers(model, floats, depth).items():
                    error = np.abs(layers[name] - layer).max() / max(np.abs(layer).max(), 1)
                    yield f"{plan}: {name}, of its peak", error, FLOAT_TOLERANCE
            yield f"{plan}: 8-bit, in levels", np.abs(upscale(frame, depth) - np.rint(expected * 255)).max(), 1
        with Upscaler(model, **(engine | Options(plan=plan, precision="float", sharpness=SHARPNESS))) as upscale:
            yield (
                f"{plan}: 8-bit sharpened, in levels",
                np.abs(upscale(frame, depth) - np.rint(sharpened * 255)).max(),
                1,
            )


def _temporal_checks(model: Model, size: tuple[int, int], engine: Options) -> Iterator[tuple[str, float, float]]:
    from ..training.temporal.player import Player

    for ratio in (2, 1.5):
        display = round(size[0] * ratio), round(size[1] * ratio)
        player = Player(model, display)
        expected = [player(frame, **inputs) for frame, inputs in checked_calls(model, size, floats=True)][-1]
        for plan in PLANS:
            with Upscaler(model, **(engine | Options(plan=plan, output_size=display))) as upscale:
                floats, levels = (
                    [upscale(frame, **inputs) for frame, inputs in checked_calls(model, size, as_floats)][-1]
                    for as_floats in (True, False)
                )
            yield f"{plan}: {ratio}x, float", np.abs(floats - expected).max(), HISTORY_TOLERANCE
            yield f"{plan}: {ratio}x, 8-bit, in levels", np.abs(levels - np.rint(expected * 255)).max(), 2
