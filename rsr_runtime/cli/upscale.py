"""Upscale a picture, a folder or a stream of frames."""

import argparse
import unicodedata
from collections import deque
from concurrent.futures import Future
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ..data.images import FORMATS, find_depth, image_format, list_images, read_depth, read_picture, write_picture
from ..errors import InputError
from ..plan.request import ALPHA_MODES
from ..runtime.base import Options
from ..upscaler import FRAMES_IN_FLIGHT, Upscaler
from . import options, report
from .stream import stream_frames


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, help="a PNG, TGA or JPEG file, a folder of them, or - for a stream")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a file, a folder, or - for a stream")
    parser.add_argument("--depth", type=Path, metavar="D", help="16-bit PNG or .npy, or a folder (default: ../depth)")
    parser.add_argument("--size", type=options.size, metavar="WxH", help="of the output (default: the model's factor)")
    parser.add_argument("--raw", type=options.size, metavar="WxH", help="the input is raw RGB24 frames of this size")
    parser.add_argument("--alpha", choices=ALPHA_MODES, default="straight", help="what a fourth channel means")
    parser.add_argument("--bits", type=int, help="in use in a 16-bit file (default: 16, and 12 for RAW)")
    options.add_engine_options(parser)
    options.add_depth_options(parser)


def run(args: argparse.Namespace) -> int:
    if not args.raw and "-" in (str(args.input), str(args.output)):
        raise InputError("a stream has no header; give the size of its frames with --raw WxH")
    jobs = [] if args.raw else _pair_up(args.input, args.output)
    own = Options(
        output_size=args.size, alpha=args.alpha, bits=args.bits, depth_convention=options.depth_convention(args)
    )
    with Upscaler(args.model, **(options.engine_options(args) | own)) as upscale:
        if args.raw:
            options.protect_inputs(args.output, args.input, args.model)
            stream_frames(upscale, args.input, args.output, args.raw)
            return 0
        failures = _upscale_files(upscale, jobs, args)
    if failures < len(jobs):
        print(
            f"Upscaled {len(jobs) - failures} of {len(jobs)} to {args.output} "
            f"({upscale.plan} plan, {upscale.device.name})."
        )
    return int(failures > 0)


def _pair_up(source: Path, output: Path) -> list[tuple[Path, Path]]:
    if not source.exists():
        raise InputError(f"{source} does not exist; give a picture or a folder")
    if not source.is_dir():
        output = output / source.name if output.is_dir() or not output.suffix else output
        image_format(output)
        return [(source, output)]
    if output.is_file() or (output.suffix.lower() in FORMATS and not output.is_dir()):
        raise InputError(f"{source} is a folder, so {output} must be one too; give a folder")
    options.protect_inputs(output, source)
    jobs, taken = [], set()
    for path in list_images(source):
        name, number = path.name, 1
        # Windows and macOS take names that differ in case or accents' encoding for the same file.
        while (folded := unicodedata.normalize("NFC", name).casefold()) in taken:
            number += 1
            name = f"{path.stem} ({number}){path.suffix}"
        taken.add(folded)
        jobs.append((path, output / name))
    if not jobs:
        hint = f"give {source / 'lr'}" if (source / "lr").is_dir() else "it needs PNG, TGA or JPEG files"
        raise InputError(f"{source} holds no pictures; {hint}")
    return jobs


def _upscale_files(upscale: Upscaler, jobs: list[tuple[Path, Path]], args: argparse.Namespace) -> int:
    """Reads and writes files while others are on the device. Reports each failure and returns their number."""
    depths = {source: _depth_path(source, args.depth) for source, _ in jobs}
    inputs = {_identity(path) for path in (*depths, *depths.values()) if path and path.exists()}
    for _, output in jobs:
        if output.exists() and _identity(output) in inputs:
            options.protect_inputs(output, output)
    pending: deque[tuple[Path, Path, bytes | None, Future[np.ndarray]]] = deque()
    written = 0
    for index, (source, output) in enumerate(tqdm(jobs, unit="file", leave=False, disable=len(jobs) == 1 or None)):
        try:
            picture = read_picture(source)
            _check_raw_range(upscale, source, picture.pixels, args.bits)
            depth = _read_depth(source, depths[source]) if upscale.model.needs_depth else None
            pending.append((source, output, picture.profile, upscale.submit(picture.pixels, depth)))
        except InputError as error:
            report(error)
        while len(pending) > (FRAMES_IN_FLIGHT if index + 1 < len(jobs) else 0):
            written += _write(*pending.popleft())
    return len(jobs) - written


def _write(source: Path, output: Path, profile: bytes | None, result: Future[np.ndarray]) -> bool:
    try:
        write_picture(output, result.result(), profile)
    except (InputError, OSError) as error:
        report(f"{source}: {error}")
        return False
    return True


def _identity(path: Path) -> tuple[int, int]:
    return path.stat().st_dev, path.stat().st_ino


def _depth_path(source: Path, given: Path | None) -> Path | None:
    folder = given or source.absolute().parent.parent / "depth"
    return find_depth(folder, source) if folder.is_dir() else given


def _read_depth(source: Path, path: Path | None) -> np.ndarray:
    if path is None:
        raise InputError(f"this model needs depth, and {source} has none; give --depth, or choose a model without it")
    return read_depth(path)


def _check_raw_range(upscale: Upscaler, source: Path, pixels: np.ndarray, bits: int | None) -> None:
    if (upscale.model.task == "isp" or bits) and pixels.dtype == np.uint16 and int(pixels.max()) >> (bits or 12):
        raise InputError(
            f"{source} holds values up to {pixels.max()}, over {bits or 12} bits; give its depth with --bits"
        )
