"""Upscale pictures, folders, a clip or a stream of frames."""

import argparse
import dataclasses
import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ..data.clips import is_clip
from ..data.files import identity
from ..data.images import find_depth, read_depth, read_picture, write_picture
from ..data.picture import FORMAT_NAMES, Metadata, image_format
from ..errors import InputError
from ..model import DEFAULT_MODEL, TEMPORAL_MODEL, Model, load_model
from ..plan.request import ALPHA_MODES
from ..runtime.options import Options
from ..upscaler import FRAMES_IN_FLIGHT, Upscaler
from . import options, report
from .inputs import Batch, pair_up
from .outputs import protect_inputs, protect_pictures
from .stream import stream_frames
from .upscale_clip import upscale_clip

UpscalerFor = Callable[[str | None, bool], Upscaler]
"""Takes the alpha mode, and whether frames are HDR."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    inputs = f"{FORMAT_NAMES} files, wildcards, folders, - for a stream, or a clip (by default with {TEMPORAL_MODEL})"
    parser.add_argument("inputs", metavar="INPUT", nargs="+", type=Path, help=inputs)
    parser.add_argument("-o", "--output", type=Path, required=True, help="a file, a folder, or - for a stream")
    parser.add_argument("-r", "--recursive", action="store_true", help="take the folders inside folders too")
    parser.add_argument("--force", action="store_true", help="replace any picture of the same name in that folder")
    parser.add_argument("--depth", type=Path, metavar="D", help="a depth file, or a folder of them (default: ../depth)")
    parser.add_argument("--size", type=options.size, metavar="WxH", help="of the output (default: the model's factor)")
    parser.add_argument("--raw", type=options.size, metavar="WxH", help="the input is raw RGB24 frames of this size")
    parser.add_argument("--alpha", choices=ALPHA_MODES, help="what a fourth channel means (default: as the file says)")
    parser.add_argument("--bits", type=int, help="in use in a 16-bit file (default: 16, and 12 for RAW)")
    options.add_engine_options(parser)
    options.add_depth_options(parser)
    parser.set_defaults(model=None)


def run(args: argparse.Namespace) -> int:
    if not args.raw and "-" in map(str, (*args.inputs, args.output)):
        raise InputError("a stream has no header; give the size of its frames with --raw WxH")
    if args.raw and len(args.inputs) > 1:
        raise InputError("a stream has one input; give one file or pipe, or -")
    if not args.raw and any(map(is_clip, args.inputs)):
        upscale_clip(args)
        return 0
    args.model = args.model or DEFAULT_MODEL
    batch = None if args.raw else pair_up(args.inputs, args.output, args.recursive)
    model = load_model(args.model)
    if model.temporal:
        raise InputError(f"{args.model} needs jitter, depth and motion; give it a clip, or choose {DEFAULT_MODEL}")
    own = Options(output_size=args.size, bits=args.bits, depth_convention=options.depth_convention(args))
    with ExitStack() as stack:

        @cache
        def upscaler_for(alpha: str | None, hdr: bool) -> Upscaler:
            chosen = options.engine_options(args) | own | Options(alpha=alpha, hdr=hdr)
            return stack.enter_context(Upscaler(model, **chosen))

        if batch is None:
            _protect_stream(args)
            stream_frames(upscaler_for(args.alpha, False), args.inputs[0], args.output, args.raw)
            return 0
        usual = upscaler_for(args.alpha or "straight", False)  # a bad option is said once, not for each file
        written = _upscale_files(upscaler_for, model, batch.jobs, args)
    if written:
        where = f"{args.output} ({usual.plan} plan, {usual.device.name})"
        print(f"Upscaled {written} of {len(batch.jobs)} to {where}.{_skipped(batch)}")
    return int(written < len(batch.jobs))


def _skipped(batch: Batch) -> str:
    files = f" Skipped {batch.skipped_files} file(s) of other formats." if batch.skipped_files else ""
    folders = f" Skipped {batch.skipped_folders} folder(s); see --recursive." if batch.skipped_folders else ""
    clips = f" Skipped {batch.skipped_clips} clip(s); give each alone." if batch.skipped_clips else ""
    return files + folders + clips


def _protect_stream(args: argparse.Namespace) -> None:
    protect_inputs(args.output, args.inputs[0], args.model)
    if str(args.inputs[0]) == "-" and identity(args.output) == (os.fstat(0).st_dev, os.fstat(0).st_ino):
        protect_inputs(args.output, args.output)


def _upscale_files(
    upscaler_for: UpscalerFor, model: Model, jobs: list[tuple[Path, Path]], args: argparse.Namespace
) -> int:
    """Reads and writes files while others are on the device. Reports each failure, and counts the rest."""
    depths = {source: _depth_path(source, args.depth) for source, _ in jobs}
    protect_inputs([output for _, output in jobs], *depths, *depths.values(), args.model)
    if not args.force:
        protect_pictures(output for _, output in jobs if output != args.output)
    pending: deque[tuple[Path, Path, Metadata, Future[np.ndarray]]] = deque()
    written = 0
    for index, (source, output) in enumerate(tqdm(jobs, unit="file", leave=False, disable=len(jobs) == 1 or None)):
        try:
            picture = read_picture(source)
            _check_raw_range(model, source, picture.pixels, args.bits)
            depth = _read_depth(source, depths[source]) if model.needs_depth else None
            mode, metadata = _alpha(picture.metadata, args.alpha)
            if model.task == "isp":  # it develops a mosaic into sRGB, of which the file's tags say nothing true
                metadata = Metadata()
            upscale = upscaler_for(mode, metadata.linear)
            pending.append((source, output, metadata, upscale.submit(picture.pixels, depth)))
        except InputError as error:
            report(error)
        while len(pending) > (FRAMES_IN_FLIGHT if index + 1 < len(jobs) else 0):
            written += _write(*pending.popleft(), None if model.task == "isp" else args.bits)
    return written


def _alpha(metadata: Metadata, chosen: str | None) -> tuple[str, Metadata]:
    """The upscaler's mode, and what the result then holds.

    Premultiplied colour is right as it is to filter, and light may exceed its alpha, so by default it is left alone.
    """
    if chosen is None:
        return "straight" if metadata.alpha == "straight" else "independent", metadata
    if chosen == metadata.alpha:
        return chosen, metadata
    return chosen, dataclasses.replace(metadata, alpha="straight" if chosen == "straight" else "independent")


def _write(source: Path, output: Path, metadata: Metadata, result: Future[np.ndarray], bits: int | None) -> bool:
    try:
        pixels = result.result()
        if bits and pixels.dtype == np.uint16 and "uint16" not in image_format(output).samples:
            pixels = np.rint(pixels * (65535 / (2**bits - 1))).astype(np.uint16)
        write_picture(output, pixels, dataclasses.replace(metadata, signed=True))
    except (InputError, OSError) as error:
        report(f"{source}: {error}")
        return False
    return True


def _depth_path(source: Path, given: Path | None) -> Path | None:
    folder = given or source.absolute().parent.parent / "depth"
    return find_depth(folder, source) if folder.is_dir() else given


def _read_depth(source: Path, path: Path | None) -> np.ndarray:
    if path is None:
        raise InputError(f"this model needs depth, and {source} has none; give --depth, or choose a model without it")
    return read_depth(path)


def _check_raw_range(model: Model, source: Path, pixels: np.ndarray, bits: int | None) -> None:
    if (model.task == "isp" or bits) and pixels.dtype == np.uint16 and int(pixels.max()) >> (bits or 12):
        raise InputError(
            f"{source} holds values up to {pixels.max()}, over {bits or 12} bits; give its depth with --bits"
        )
