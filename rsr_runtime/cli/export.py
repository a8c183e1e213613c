"""Write a model in another engine's format."""

import argparse
import re
from pathlib import Path

from ..data.files import write_file, write_files
from ..errors import InputError
from ..model import Model, load_model
from ..plan import PixelFormat, Request
from ..plan.frame import Constants
from ..plan.request import ALPHA_MODES
from . import options

FORMATS = ("glsl", "glsl-es", "mpv", "onnx", "onnx-int8")
TARGETS = {"rgba8": "UINT8", "rgba16f": "FLOAT16", "rgba32f": "FLOAT32", "rgba16": "UINT16", "rgb10_a2": "RGB10_A2"}
SHADER_OPTIONS = ("target_format", "hdr", "srgb", "alpha", "any_size", "half")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="M", help="a shipped name or a file")
    parser.add_argument("--to", choices=FORMATS, required=True)
    parser.add_argument("-o", "--output", type=Path, required=True, help="a folder for GLSL, otherwise a file")
    parser.add_argument("--sharpness", type=float, metavar="S", help="adds CAS; in GLSL its strength is then a uniform")
    parser.add_argument("--calibrate", type=Path, nargs="+", metavar="FOLDER", help="frame sets, for onnx-int8")
    shader = parser.add_argument_group("glsl and glsl-es")
    shader.add_argument("--target-format", choices=TARGETS, help="(default: rgba8, and rgba16f with --hdr)")
    shader.add_argument("--hdr", action="store_true", help="frames hold linear light")
    shader.add_argument("--srgb", action="store_true", help="the source is an sRGB texture")
    shader.add_argument("--alpha", choices=ALPHA_MODES, help="upscale alpha too (default: write 1)")
    shader.add_argument("--any-size", action="store_true", help="resample to the output size in the uniforms")
    shader.add_argument("--half", action="store_true", help="store features in half precision")
    options.add_depth_options(parser)


def run(args: argparse.Namespace) -> None:
    model = load_model(args.model)
    options.protect_inputs(args.output, args.model)
    if not 0 <= (args.sharpness or 0) <= 1:
        raise InputError(f"the sharpness is {args.sharpness}; give 0 (off) to 1")
    if args.to.startswith("glsl"):
        write_files(args.output, _shaders(model, args), obsolete=_earlier_passes(args.output))
    elif used := next((name for name in SHADER_OPTIONS if getattr(args, name)), None):
        raise InputError(f"--{used.replace('_', '-')} is for GLSL, and {args.to} cannot express it; leave it out")
    else:
        write_file(args.output, _single_file(model, args))
    print(f"Wrote {args.output}.")


def _earlier_passes(folder: Path) -> list[Path]:
    """An earlier export may have had more passes than the one that replaces it."""
    if not (folder / "manifest.json").is_file():
        return []
    return [path for path in folder.iterdir() if re.fullmatch(r"pass\d+\.(comp|weights)", path.name)]


def _shaders(model: Model, args: argparse.Namespace) -> dict[str, str | bytes]:
    from ..export.glsl import export_glsl

    target, raw = args.target_format or ("rgba16f" if args.hdr else "rgba8"), model.task == "isp"
    if args.hdr and not target.endswith("f"):
        raise InputError(f"{target} cannot hold HDR; choose rgba16f or rgba32f")
    pixels = PixelFormat(
        TARGETS[target],
        4 if args.alpha or raw else 3,
        alpha=args.alpha or "independent",
        hdr=args.hdr,
        raw=raw,
        srgb=args.srgb,
        rgba_target=True,
    )
    sharpness = model.sharpness if args.sharpness is None else args.sharpness
    resample = "enlarge" if args.any_size and not model.temporal else "none"
    request = Request(pixels, depth_kind=options.depth_convention(args).kind, sharpen=sharpness > 0, resample=resample)
    defaults = Constants(sharpness, *options.depth_convention(args).nearness_terms)
    return export_glsl(model, request, defaults, args.to == "glsl-es", args.half)


def _single_file(model: Model, args: argparse.Namespace) -> str | bytes:
    if args.to == "mpv":
        from ..export.mpv import export_mpv

        return export_mpv(model, args.sharpness or 0)
    from ..export.onnx_graph import export_onnx

    convention = options.depth_convention(args)
    if args.to == "onnx":
        return bytes(export_onnx(model, args.sharpness or 0, convention).SerializeToString())
    from ..export.int8 import export_int8

    if not args.calibrate:
        raise InputError("int8 takes its ranges from real frames; give a frame set with --calibrate FOLDER")
    return export_int8(model, args.calibrate, args.sharpness or 0, convention)
