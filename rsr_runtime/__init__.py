"""A real-time neural upscaler for game frames."""

import logging

from .capture import Recorder, record
from .depth import DepthConvention
from .errors import BuildError, ClosedError, DeviceError, InputError, ModelError, OutOfMemoryError, RsrError
from .presets import PRESETS, RenderSettings, render_settings
from .timings import StepTime, Timings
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
