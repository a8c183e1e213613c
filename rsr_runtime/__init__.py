"""A real-time neural upscaler for game frames."""

import logging

from .data.clip_recorder import ClipRecorder
from .data.clips import Clip
from .data.recorder import Recorder, record
from .errors import BuildError, ClosedError, DeviceError, InputError, ModelError, OutOfMemoryError, RsrError
from .frames.depth import DepthConvention
from .frames.jitter import jitter_offset, jitter_phases, jittered_projection, reprojection_matrix
from .frames.presets import PRESETS, RenderSettings, render_settings
from .runtime.timings import StepTime, Timings
from .upscaler import Upscaler

__all__ = [
    "PRESETS",
    "BuildError",
    "Clip",
    "ClipRecorder",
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
    "jitter_offset",
    "jitter_phases",
    "jittered_projection",
    "record",
    "render_settings",
    "reprojection_matrix",
]

logging.getLogger(__name__).addHandler(logging.NullHandler())
