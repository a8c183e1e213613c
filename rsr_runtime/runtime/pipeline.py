"""One stream of frames on one back end. It owns the plans, the memory and the history."""

import dataclasses
import logging
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..backends.texels import texels
from ..errors import BuildError, InputError, OutOfMemoryError
from ..frames.limits import check_input_size
from ..frames.planes import check_motion_size
from ..model import Model
from ..plan import Picture, PixelFormat, Plan, Request, make_plan
from ..plan.frame import Constants, Geometry
from ..plan.request import resampling
from ..plan.resources import Resource
from ..plan.schedule import Schedule, make_schedule
from .backend import Backend
from .options import Settings, Size, Viewport
from .timings import Timings, step_times
from .winners import choose_variant

log = logging.getLogger(__name__)

Framing = tuple[Viewport | None, Size | None, bool]  # the viewport, the output's size, and whether to sharpen


class Layout(NamedTuple):
    """All that decides a frame's schedule. Earlier frames have no say."""

    size: Size
    pixels: PixelFormat
    planes: tuple[Picture, ...]
    framing: Framing
    bottom_up: bool = False
    motion_size: Size | None = None


class Pipeline:
    def __init__(self, model: Model, settings: Settings, backend: Backend) -> None:
        self.model, self.settings, self.backend = model, settings, backend
        self.schedule: Schedule | None = None
        self._plans: dict[Request, Plan] = {}
        self._bytes: dict[object, int] = {}  # of each buffer and image
        self._image_sizes: dict[object, Size] = {}
        self._constants: tuple[Constants | None, bytes] = None, b""
        self._history_size: Size | None = None  # of the output that the persistent buffers describe
        self._out_size, self._last_jitter = (0, 0), (0.0, 0.0)
        self._temporal, self._timed = model.temporal, False

    @property
    def device_bytes(self) -> int:
        return sum(self._bytes.values()) + self.backend.picture_bytes

    def output_size(self, layout: Layout) -> Size:
        geometry, _ = self._geometry(layout)
        return geometry.out_width, geometry.out_height

    def configure(self, layout: Layout) -> None:
        """`schedule` is None for an empty frame, which is not run."""
        geometry, largest = self._geometry(layout)
        self.schedule, self._timed = None, False
        if geometry.width:
            schedule = self._reserve(self._request(layout, geometry), geometry, largest)
            self.backend.bind(schedule)
            self.schedule, self._out_size = schedule, (geometry.out_width, geometry.out_height)

    def run(self, pictures: Mapping[str, Any], constants: Constants, jittered_motion: bool = False) -> None:
        known, self._history_size = self._history_size, None  # a frame that fails half way spoils it
        if self._temporal:
            constants = self._after_last_frame(constants, known == self._out_size, jittered_motion)
        if constants is not self._constants[0]:
            self._constants = constants, constants.pack()
        self.backend.dispatch(self._constants[1], pictures)
        self._history_size, self._timed = self._out_size, True

    def skip(self, constants: Constants) -> None:
        """An empty frame is not run, but a cut that falls on it still counts."""
        if constants.reset:
            self.forget_history()

    def forget_history(self) -> None:
        self._history_size = None

    def timings(self) -> Timings:
        if not (self.schedule and self._timed):
            return Timings()
        launches, upload_ms, download_ms = self.backend.times()
        return Timings(step_times(self.schedule, launches), upload_ms, download_ms)

    def read(self, name: str, missing: str) -> tuple[Schedule, bytes]:
        """A copy of a buffer as the last frame left it."""
        if not (self.schedule and self._timed and any(each.name == name for each in self.schedule.sizes)):
            raise InputError(missing)
        return self.schedule, self.backend.read(name)

    def close(self) -> None:
        self.backend.close()
        self._bytes.clear()

    def _geometry(self, layout: Layout) -> tuple[Geometry, Geometry]:
        """The frame's own, and the same without its viewport."""
        check_input_size(*layout.size)
        (pitch, rows), (viewport, chosen, _), scale = layout.size, layout.framing, self.model.scale
        x, y, width, height = viewport or (0, 0, pitch, rows)
        if min(x, y, width, height) < 0 or x + width > pitch or y + height > rows:
            raise InputError(f"the viewport {viewport} leaves the {pitch}x{rows} frame; give (x, y, width, height)")
        out_width, out_height = chosen or (width * scale, height * scale)
        if not width * height * out_width * out_height:
            width = height = 0
            out_width, out_height = (0, 0) if chosen and all(chosen) else (out_width, out_height)
        motion_size = layout.motion_size or layout.size
        if width:
            check_motion_size(motion_size, layout.size, (out_width, out_height))
        geometry = Geometry(
            width,
            height,
            out_width,
            out_height,
            source_x=x,
            source_y=y + height - 1 if layout.bottom_up else y,
            source_pitch=pitch,
            target_y=out_height - 1 if layout.bottom_up else 0,
            target_pitch=out_width,
            row_step=-1 if layout.bottom_up else 1,
            display_motion=int(motion_size != layout.size),
        )
        return geometry, Geometry(pitch, rows, *(chosen or (pitch * scale, rows * scale)))

    def _request(self, layout: Layout, geometry: Geometry) -> Request:
        if layout.pixels.hdr and not layout.pixels.element.startswith("FLOAT"):
            raise InputError("HDR frames hold linear light as floats, and this one holds integers; leave out hdr")
        size, out_size = (geometry.width, geometry.height), (geometry.out_width, geometry.out_height)
        viewport, chosen, sharpen = layout.framing
        resample = resampling(self.model, size, out_size)
        if resample == "none" and viewport and chosen and not self.model.temporal:
            resample = "enlarge"  # under dynamic resolution, a frame that happens to fit must not need another plan
        request = Request(layout.pixels, layout.planes, self.settings.depth_convention.kind, sharpen, resample)
        return dataclasses.replace(request, display_motion=bool(geometry.display_motion), shows_kept=self._temporal)

    def _reserve(self, request: Request, geometry: Geometry, largest: Geometry) -> Schedule:
        device = self.backend.device
        if request not in self._plans:
            self._plans[request] = self._compiled(request, self.settings)
        schedule = make_schedule(self._plans[request], geometry, largest)
        sizes = {each: size for each, size in schedule.sizes.items() if each.lifetime not in ("input", "output")}
        buffers = {each: size for each, size in sizes.items() if not each.has_texels}
        if max(buffers.values(), default=0) > device.traits.largest_buffer:
            raise OutOfMemoryError(
                f"a frame of this size needs a buffer of {max(buffers.values()) >> 20} MB, and the device's limit is "
                f"{device.traits.largest_buffer >> 20} MB; use smaller frames, or another back end"
            )
        for resource in sizes:
            if resource in buffers:
                self._grow_buffer(resource, buffers[resource])
            else:
                self._fit_image(resource, texels(schedule, resource))
        return schedule

    def _compiled(self, request: Request, settings: Settings) -> Plan:
        device = self.backend.device
        variant = choose_variant(device, self.model, settings, request.pixels)
        plan = make_plan(self.model, request, device.traits, variant)
        try:
            self.backend.compile(plan)
        except BuildError as error:
            if variant.precision != "half" or settings.variant:
                raise
            log.warning(
                "using fp32, since half arithmetic failed: %s", error
            )  # drivers differ in what they offer of it
            return self._compiled(request, dataclasses.replace(settings, precision="float"))
        return plan

    def _grow_buffer(self, resource: Resource, size: int) -> None:
        if self._bytes.get(resource.key, 0) < size:
            self._let_go(resource)
            self.backend.allocate(resource, size)
            self._bytes[resource.key] = size

    def _fit_image(self, resource: Resource, size: Size) -> None:
        """It is never larger than the frame, since samplers clamp at its edge."""
        if self._image_sizes.get(resource.key) != size:
            self._let_go(resource)
            self.backend.allocate_image(resource, size)
            self._bytes[resource.key] = size[0] * size[1] * resource.size[0].bytes
            self._image_sizes[resource.key] = size

    def _let_go(self, resource: Resource) -> None:
        """First, in case the allocation fails."""
        self._image_sizes.pop(resource.key, None)
        self._bytes.pop(resource.key, None)
        if resource.lifetime == "persistent":
            self.forget_history()

    def _after_last_frame(self, constants: Constants, follows: bool, jittered_motion: bool) -> Constants:
        """Jitter is kept as a share of the frame, whose size may have changed since."""
        assert self.schedule
        geometry, (last_x, last_y) = self.schedule.geometry, self._last_jitter
        x, y = self._last_jitter = constants.jitter_x / geometry.width, constants.jitter_y / geometry.height
        if not follows:
            return constants._replace(reset=1.0)
        if not jittered_motion:
            return constants
        width, height = (geometry.out_width, geometry.out_height) if geometry.display_motion else geometry[:2]
        return constants._replace(motion_offset_x=(x - last_x) * width, motion_offset_y=(y - last_y) * height)
