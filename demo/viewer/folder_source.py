"""Frames from disk: a frame set or plain pictures, which are stepped through, or a clip, which plays."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import moderngl
import numpy as np

from rsr_runtime import Clip, DepthConvention, InputError
from rsr_runtime.data.clips import NATIVE, PLAIN, TRUTH, ClipFrame
from rsr_runtime.data.images import find_depth, list_images, read_colour, read_depth
from rsr_runtime.data.picture import FORMAT_NAMES
from rsr_runtime.frames.camera_motion import growing_nearer
from rsr_runtime.frames.depth import unit_depth
from rsr_runtime.model import DEFAULT_MODEL, TEMPORAL_MODEL

from ..scene import FRAME_SECONDS
from ..scene.resources import Uploads
from .frame import REPLAYED_FRAMES, Frame, Render, Request
from .settings import DEPTH_MODEL, Settings


class FolderSource:
    def __init__(self, ctx: moderngl.Context, folder: Path, input_name: str) -> None:
        pictures = folder / input_name if (folder / input_name).is_dir() else folder
        self._paths = list_images(pictures) if pictures.is_dir() else [folder] * folder.is_file()
        if not self._paths:
            raise InputError(
                f"{folder} holds no pictures; give a clip, a frame set, or a folder of {FORMAT_NAMES} files"
            )
        self._set = self._paths[0].absolute().parent.parent
        self.default_model = DEPTH_MODEL if find_depth(self._set / "depth", self._paths[0]) else DEFAULT_MODEL
        truths = list_images(self._set / TRUTH) if (self._set / TRUTH).is_dir() else []
        self._truths = {path.stem: path for path in truths}
        self._index, self._uploads = 0, Uploads(ctx)
        self._frame = self._load()

    def frame(self, settings: Settings, request: Request) -> Frame:
        if settings.steps:
            self._index = (self._index + settings.steps) % len(self._paths)
            self._frame = self._load()
        self._frame.changed = bool(settings.steps)
        return self._frame

    def _load(self) -> Frame:
        path, uploads = self._paths[self._index], self._uploads
        label = f"{path.name} ({self._index + 1} of {len(self._paths)})"
        depth_path, truth_path = find_depth(self._set / "depth", path), self._truths.get(path.stem)
        uploads.close()
        try:
            colour, truth = read_colour(path), uploads.optional(read_colour(truth_path) if truth_path else None)
            depth = unit_depth(read_depth(depth_path), False) if depth_path else None
        except InputError as error:
            return _unreadable(uploads, label, error)
        plain = Render(uploads.texture(colour), uploads.optional(depth))
        native = Render(truth) if truth else None  # a frame set has one picture at the display's size
        return Frame(label, truth.size if truth else None, plain, None, native, truth, hdr=colour.dtype.kind == "f")


class ClipSource:
    default_model = TEMPORAL_MODEL

    def __init__(self, ctx: moderngl.Context, folder: Path) -> None:
        self._clip, self._uploads, self._earlier_uploads = Clip(folder), Uploads(ctx), Uploads(ctx)
        self._index, self._waited = 0, -FRAME_SECONDS
        self._frame, self._render = self._load()

    def frame(self, settings: Settings, request: Request) -> Frame:
        self._waited += 0 if settings.paused else min(request.elapsed, FRAME_SECONDS)
        due = self._waited >= FRAME_SECONDS
        self._waited -= due * FRAME_SECONDS
        if step := settings.steps + due:
            self._index = (self._index + step) % len(self._clip)
            self._frame, self._render = self._load()
        self._frame.changed = bool(step)
        if self._render and "jittered" in request.renders:
            replay = request.replay or step not in (0, 1)
            self._frame.jittered = self._replayed(self._render) if replay else [self._render] * step
        return self._frame

    def _load(self) -> tuple[Frame, Render | None]:
        clip, uploads = self._clip, self._uploads
        label = f"{clip.folder.resolve().name} ({self._index + 1} of {len(clip)})"
        uploads.close()
        try:
            render = self._upload(uploads, clip[self._index], reset=self._index == 0)
            plain, native, truth = (
                uploads.optional(clip.picture(part, self._index)) for part in (PLAIN, NATIVE, TRUTH)
            )
        except InputError as error:
            return _unreadable(uploads, label, error), None
        baselines = Render(plain or render.colour, render.depth), None, Render(native) if native else None
        return Frame(label, clip.display_size, *baselines, truth, hdr=clip.hdr), render

    def _replayed(self, latest: Render) -> Iterator[Render]:
        first = max(self._index - REPLAYED_FRAMES, 0)
        for index in range(first, self._index):
            with self._earlier_uploads as uploads, suppress(InputError):  # a bad frame is named when it is shown
                yield self._upload(uploads, self._clip[index], reset=index == first)
        yield latest

    def _upload(self, uploads: Uploads, frame: ClipFrame, reset: bool) -> Render:
        """GL's rows count upwards, so y turns over in the motion and the jitter too."""
        depth, (x, y) = _standard_depth(frame.depth, self._clip.depth_convention), frame.jitter
        colour, depth_texture, motion = map(uploads.texture, (frame.rgb, depth, frame.motion * (1, -1)))
        reactive, exposures = uploads.optional(frame.reactive), (frame.pre_exposure, frame.exposure)
        return Render(colour, depth_texture, motion, (x, -y), reset or frame.reset, reactive, *exposures)


def _standard_depth(depth: np.ndarray, convention: DepthConvention) -> np.ndarray:
    gain, offset = convention.nearness_terms
    return 1 - (growing_nearer(depth, convention) * gain + offset)


def _unreadable(uploads: Uploads, label: str, error: InputError) -> Frame:
    return Frame(f"{label}: {error}", plain=Render(uploads.texture(np.zeros((9, 16, 3), np.uint8))), problem=str(error))
