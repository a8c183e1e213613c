"""A real-time neural upscaler for game frames."""

import logging

from .data.recorder import Recorder, record
from .errors import BuildError, ClosedError, DeviceError, InputError, ModelError, OutOfMemoryError, RsrError
from .frames.depth import DepthConvention
from .frames.presets import PRESETS, RenderSettings, render_settings
from .runtime.timings import StepTime, Timings
from .upscaler import Upscaler

__all__ = [
    "PRESETS",
    "BuildError",
    "ClosedError",
    "DepthConvention",
    "DeviceError",
    "InputError",
    "ModelError",
    "OutOfMemoryError",
    "Recorder",
    "RenderSettings",
    "RsrError",
    "StepTime",
    "Timings",
    "Upscaler",
    "record",
    "render_settings",
]

logging.getLogger(__name__).addHandler(logging.NullHandler())
