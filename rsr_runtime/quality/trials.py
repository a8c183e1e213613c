"""Running several models on the same frames, to get the pictures that are compared."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ..data.clips import NATIVE, PLAIN, TRUTH, Clip
from ..data.images import list_images, read_colour
from ..errors import InputError
from ..frames.colour import to_bytes, tone_map
from ..frames.depth import DepthConvention
from ..model import Model
from ..runtime.options import Options
from ..upscaler import Upscaler
from .baseline import BASELINE_NAMES, baseline
from .metrics import bicubic, shifted
from .pairs import Pair


@dataclass(frozen=True)
class Trial:
    """One frame by each method, the baseline first, as 8-bit RGB."""

    name: str  # the path of its input
    pictures: dict[str, np.ndarray]
    truth: np.ndarray
    hdr: bool = False  # the pictures have been tone mapped
    motion: np.ndarray | None = None  # if the last trial was the frame before this one


@dataclass
class Cost:
    milliseconds: list[float] = field(default_factory=list)
    device_bytes: int = 0


class Contestants(ExitStack):
    """The models by their labels, with an upscaler for each kind of frame that they meet."""

    def __init__(self, models: Mapping[str, Model], options: Options) -> None:
        super().__init__()
        self.models, self._options = models, options
        self.costs = {label: Cost() for label in models}
        self.device = ""
        self._upscalers: dict[tuple[str, bool, DepthConvention], Upscaler] = {}
        self._warm: set[tuple[object, ...]] = set()

    def try_pair(self, pair: Pair, convention: DepthConvention) -> Trial:
        task = next(iter(self.models.values())).task
        source = pair.source if pair.light is None else pair.light
        size = pair.target.shape[1::-1] if task == "game" else None
        pictures = {BASELINE_NAMES[task]: baseline(task, pair)}
        for label in self.models:
            pictures[label] = displayed(self._run(label, convention, source, depth=pair.depth, output_size=size))
        return Trial(pair.name, pictures, pair.target, pair.light is not None)

    def try_clip(self, clip: Clip, convention: DepthConvention) -> Iterator[Trial]:
        """Temporal models see every frame. The others get plain/, or else have their result de-jittered."""
        scored, size = clip.frames_with(TRUTH), clip.display_size
        assert size, "a clip with a truth has a display size"
        temporal = [label for label, model in self.models.items() if model.temporal]
        for index in range(scored[-1] + 1) if temporal else scored:
            frame = clip[index]
            inputs = frame.inputs | {"reset": frame.reset or index == 0, "output_size": size}
            results = {label: self._run(label, convention, frame.rgb, **inputs) for label in temporal}
            if (truth := clip.picture(TRUTH, index)) is None:
                continue
            plain = clip.picture(PLAIN, index)
            source = frame.rgb if plain is None else plain
            offset = np.multiply(frame.jitter, size) / frame.size * (plain is None)
            pictures = {"bicubic": shifted(bicubic(displayed(source), *size), -offset)}
            for label in self.models:
                if label in temporal:
                    pictures[label] = displayed(results[label])
                else:
                    picture = self._run(label, convention, source, depth=frame.depth, output_size=size)
                    pictures[label] = shifted(displayed(picture), -offset)
            if (native := clip.picture(NATIVE, index)) is not None:
                pictures[NATIVE] = displayed(native)
            motion = frame.render_motion if index - 1 in scored and not frame.reset else None
            yield Trial(str(clip.paths[index]), pictures, displayed(truth), clip.hdr, motion)

    def _run(self, label: str, convention: DepthConvention, colour: np.ndarray, **inputs: Any) -> np.ndarray:
        hdr = colour.dtype.kind == "f"
        key = label, hdr, convention
        if key not in self._upscalers:
            options = self._options | Options(hdr=hdr, depth_convention=convention)
            self._upscalers[key] = self.enter_context(Upscaler(self.models[label], **options))
        upscale, cost, shape = self._upscalers[key], self.costs[label], (*key, colour.shape, inputs["output_size"])
        # The first call compiles. A temporal frame can be given twice only with a reset, which leaves nothing of it.
        if shape not in self._warm and inputs.get("reset", True):
            upscale(colour, **inputs)
            self._warm.add(shape)
        picture = upscale(colour, **inputs)
        cost.milliseconds.append(upscale.timings.total_ms)
        cost.device_bytes, self.device = max(cost.device_bytes, upscale.device_bytes), upscale.device.name
        return picture


def displayed(picture: np.ndarray) -> np.ndarray:
    """Floats are HDR."""
    return tone_map(picture) if picture.dtype.kind == "f" else to_bytes(picture)


class Outsider:
    """Pictures from another upscaler: FOLDER/NAME for a frame of one set or clip, or FOLDER/SET/NAME for several."""

    def __init__(self, folder: Path, several_sets: bool) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder; give one with the other upscaler's pictures")
        self._folder, self._several_sets = folder, several_sets
        self._listing = cache(lambda inner: {path.stem: path for path in list_images(inner)} if inner.is_dir() else {})

    def picture(self, trial: Trial, set_folder: Path) -> np.ndarray:
        inner, stem = self._folder / set_folder.resolve().name, Path(trial.name).stem
        folder = inner if self._several_sets or inner.is_dir() else self._folder
        if not (path := self._listing(folder).get(stem)):
            raise InputError(f"{folder} has no picture named {stem}; it needs one for each frame that has a truth")
        picture, (height, width) = read_colour(path), trial.truth.shape[:2]
        if picture.shape != trial.truth.shape:
            raise InputError(
                f"{path} is {picture.shape[1]}x{picture.shape[0]}; it must be {width}x{height}, as its truth"
            )
        if (picture.dtype.kind == "f") != trial.hdr:
            raise InputError(f"only one of {path} and its truth is HDR; store both as floats, or neither")
        return displayed(picture)
