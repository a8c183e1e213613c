"""Pairs of input and truth for each task, read from the folders that users keep them in."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ..data.images import find_depth, list_images, read_colour, read_depth, read_rgb
from ..data.picture import FORMAT_NAMES
from ..errors import InputError
from ..frames.colour import tone_map
from ..frames.depth import STANDARD_DEPTH, DepthConvention
from ..frames.presets import is_enlargement
from ..frames.raw import photograph
from .metrics import bicubic

INPUT_FOLDERS = ("lr", "lr_aa")
FIRST_CHOICE = (".png", ".tga", ".jpg", ".jpeg")  # a file of another format with the same name is their original
PHOTO_ZOOMS = (1.0, 0.85, 0.7, 0.55)


@dataclass(frozen=True)
class Pair:
    name: str
    source: np.ndarray  # 8-bit RGB, or packed 12-bit RAW planes
    target: np.ndarray  # 8-bit RGB
    depth: np.ndarray | None = None
    light: np.ndarray | None = None  # of an HDR frame: the linear input, which `source` shows through a curve


@dataclass(frozen=True)
class PairSpec:
    """What a model needs of a folder."""

    task: str = "game"
    scale: int = 2
    with_depth: bool = False
    inputs: Sequence[str] | None = None  # input folders of a frame set; None takes those of INPUT_FOLDERS that exist
    depth_convention: DepthConvention = STANDARD_DEPTH
    variations: bool = False  # several pairs from each photo, for training
    any_ratio: bool = False  # a game's truth may have any size that its frame enlarges to, for scoring
    hdr_curve: Callable[[np.ndarray], np.ndarray] = tone_map  # from linear light to 8 bits


@dataclass(frozen=True)
class Scene:
    """Called, it reads the pairs that show one frame or photo. They are held back from training together."""

    name: str
    read: Callable[[], Iterator[Pair]]

    def __call__(self) -> Iterator[Pair]:
        return self.read()


def find_scenes(folder: Path, spec: PairSpec) -> list[Scene]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; give a frame set, or a folder of photos for a photo model")
    scenes: list[Scene]
    if spec.task == "lowlight":
        scenes = _stored_scenes(folder, spec.inputs or ["low"], "high", spec)
    elif spec.task == "game" or (spec.task == "sr" and (folder / "hr").is_dir()):
        present = [name for name in INPUT_FOLDERS if (folder / name).is_dir()]
        scenes = _stored_scenes(folder, spec.inputs or present or ["lr"], "hr", spec)
    else:
        scenes = [Scene(path.stem, partial(_photo_pairs, path, spec)) for path in list_images(folder)]
    if not scenes:
        raise InputError(f"{folder} holds no pictures; it needs {FORMAT_NAMES} files")
    return scenes


def _stored_scenes(folder: Path, inputs: Sequence[str], truth: str, spec: PairSpec) -> list[Scene]:
    for name in (*inputs, truth, *(["depth"] if spec.with_depth else [])):
        if not (folder / name).is_dir():
            raise InputError(f"{folder} has no folder '{name}', which this model needs; see docs/training.md")
    targets = {path.stem: path for path in _frames(folder / truth)}
    sources: dict[str, list[Path]] = {}
    for name in inputs:
        for path in _frames(folder / name):
            sources.setdefault(path.stem, []).append(path)
    return [
        Scene(stem, partial(_stored_pairs, folder, paths, targets.get(stem), spec))
        for stem, paths in sorted(sources.items())
    ]


def _frames(folder: Path) -> list[Path]:
    paths = list_images(folder)
    converted = {path.stem for path in paths if path.suffix.lower() in FIRST_CHOICE}
    return [path for path in paths if path.suffix.lower() in FIRST_CHOICE or path.stem not in converted]


def _stored_pairs(folder: Path, sources: list[Path], truth: Path | None, spec: PairSpec) -> Iterator[Pair]:
    if truth is None:
        raise InputError(f"{sources[0]} has no truth of the same name; add it or remove the frame")
    target, depth = read_colour(truth), None
    hdr = target.dtype.kind == "f"
    target = spec.hdr_curve(target) if hdr else target
    if spec.with_depth:
        depth_path = find_depth(folder / "depth", truth)
        if depth_path is None:
            raise InputError(f"{sources[0]} has no depth; add {folder / 'depth' / truth.stem}.png or .npy")
        depth = read_depth(depth_path)
    for path in sources:
        source = read_colour(path)
        height, width = source.shape[:2]
        if (source.dtype.kind == "f") != hdr:
            raise InputError(f"only one of {path} and its truth is HDR; store both as floats, or neither")
        _check_sizes(path, (width, height), (target.shape[1], target.shape[0]), spec)
        if depth is not None and depth.shape != (height, width):
            raise InputError(f"the depth of {path} is {depth.shape[1]}x{depth.shape[0]}; it must be {width}x{height}")
        yield Pair(str(path), spec.hdr_curve(source) if hdr else source, target, depth, source if hdr else None)


def _check_sizes(path: Path, size: tuple[int, int], truth: tuple[int, int], spec: PairSpec) -> None:
    sizes = f"{path} is {size[0]}x{size[1]} and its truth {truth[0]}x{truth[1]}"
    if spec.any_ratio and spec.task == "game":
        if not is_enlargement(size, truth):
            raise InputError(f"{sizes}; the truth must have the same shape, and be no smaller")
    elif truth != (size[0] * spec.scale, size[1] * spec.scale):
        raise InputError(f"{sizes}; this needs truth of {spec.scale} times the size")


def _photo_pairs(path: Path, spec: PairSpec) -> Iterator[Pair]:
    photo = read_rgb(path)
    if min(photo.shape[:2]) < 4 * spec.scale:
        raise InputError(f"{path} is too small to make a pair from; it needs {4 * spec.scale} pixels a side")
    rng = np.random.default_rng(zlib.crc32(path.stem.encode(errors="replace")))
    for zoom in PHOTO_ZOOMS if spec.variations else (1.0,):
        zoomed = bicubic(photo, round(photo.shape[1] * zoom), round(photo.shape[0] * zoom))
        height, width = (side // spec.scale for side in zoomed.shape[:2])
        target = zoomed[: height * spec.scale, : width * spec.scale]
        if spec.task == "sr":
            yield Pair(str(path), bicubic(target, width, height), target)
            continue
        for turns in range(4 if spec.variations else 1):  # a mosaic cannot be turned afterwards
            turned = np.rot90(target, turns)
            yield Pair(str(path), photograph(turned, rng), turned)
