"""The parts of `rsr report`. Each is the work of one `Job`."""

import os
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from ..errors import DeviceError
from ..model import load_model
from ..runtime.choice import array_backend, is_software
from ..runtime.jobs import Alone
from ..runtime.options import Options, Size
from ..runtime.probe import checked_calls, probe_calls
from ..runtime.tolerance import Check, compare, tolerance
from ..runtime.tuner import Trial, Tuner
from ..upscaler import Upscaler
from . import verify

CHECK_SIZE = (157, 91)
TIMED_FRAMES = range(3, 30)
TIMED_SECONDS = 0.25


class Found(NamedTuple):
    identity: str
    precisions: tuple[str, ...]
    is_gpu: bool


class Time(NamedTuple):
    frames: str
    precision: str
    milliseconds: list[float]  # for each size


def find_device(engine: Options, _: Alone) -> Iterator[Found | str]:
    """Or the reason that there is none."""
    try:
        if engine["backend"] == "glsl" and not find_spec("moderngl"):
            raise DeviceError("it needs the 'gl' extra")
        backend = array_backend(str(engine["backend"]), engine["device"])
    except DeviceError as error:
        yield str(error)
        return
    device = backend.device
    yield Found(device.identity, device.precisions, not (device.traits.vector_width or is_software(device.name)))
    backend.close()


def check_arrays(name: str, engine: Options, _: Alone) -> Iterator[tuple[str, Check]]:
    os.environ["OMP_NUM_THREADS"] = "1"  # for PyTorch: other jobs have the other cores
    yield from verify.checks(load_model(name), CHECK_SIZE, engine)


def check_textures(name: str, engine: Options, _: Alone) -> Iterator[tuple[str, Check]]:
    """Against the same back end's arrays. On OpenCL this is the bridge, which may share GL's memory."""
    from ..backends.glsl.context import headless_context
    from ..gl import TextureUpscaler
    from ..gl.probe import as_textures

    model, ctx = load_model(name), headless_context(430)
    with Upscaler(model, **engine) as arrays, TextureUpscaler(ctx, model, **engine) as textures:
        for frame, inputs in checked_calls(model, CHECK_SIZE, floats=False):
            expected = arrays(frame, **inputs)
            colour, given = as_textures(ctx, frame, inputs)
            result = textures(colour, **given)
        picture = np.frombuffer(result.read(), np.uint8).reshape(*expected.shape[:2], 4)[::-1, :, :3]
        label = "textures" + ", in shared memory" * ("shares memory" in textures.reason)
        yield label, compare(picture, expected, tolerance(model, floats=False))
    if (error := ctx.error) != "GL_NO_ERROR":
        raise DeviceError(f"the calls left {error}")


def time_kernels(name: str, engine: Options, sizes: list[Size], alone: Alone) -> Iterator[Time]:
    model = load_model(name)
    calls = [next(probe_calls(model, *size)) for size in sizes]
    cases: list[tuple[str, Callable[[np.ndarray], np.ndarray], Options]] = [
        ("8-bit", np.asarray, Options()),
        ("8-bit", np.asarray, Options(precision="float")),
    ]
    if model.temporal:
        cases.append(("8-bit RGBA", lambda frame: np.dstack([frame, frame[..., 0]]), Options()))
        cases.append(("HDR", lambda frame: (frame / np.float32(32)).astype(np.float16), Options(hdr=True)))
    timed = set()
    for frames, convert, options in cases:
        if (frames, options.get("precision")) in timed:
            continue
        with Upscaler(model, **(engine | options)) as upscale:
            times = [_median(_device_timer(upscale, convert(frame), inputs), alone) for frame, inputs in calls]
            timed.add((frames, upscale.kernel_precision))
            yield Time(frames, str(upscale.kernel_precision), times)


def time_cudnn(name: str, sizes: list[Size], alone: Alone) -> Iterator[Time]:
    from ..training.cudnn import cuda_timer, has_cuda

    model = load_model(name)
    for precision in ("half", "float") if has_cuda() else ():
        timers = (cuda_timer(model, *next(probe_calls(model, *size)), precision == "half") for size in sizes)
        yield Time("network alone" if model.temporal else "8-bit", precision, [_median(each, alone) for each in timers])


def tune(name: str, engine: Options, size: Size, precision: str, alone: Alone) -> Iterator[Trial]:
    tuner = Tuner(load_model(name), size, engine)
    return (tuner.trial(variant, alone) for variant in tuner.variants if variant.precision == precision)


def _device_timer(upscale: Upscaler, frame: np.ndarray, inputs: dict[str, Any]) -> Callable[[], float]:
    out = upscale(frame, **inputs)
    inputs = inputs | {"reset": False}

    def timer() -> float:
        upscale(frame, **inputs, out=out)
        return upscale.timings.compute_ms

    return timer


def _median(timer: Callable[[], float], alone: Alone) -> float:
    with alone:
        times: list[float] = []
        ends = time.perf_counter() + TIMED_SECONDS
        while len(times) < TIMED_FRAMES.start or (len(times) < TIMED_FRAMES.stop and time.perf_counter() < ends):
            times.append(timer())
    return median(times)
