"""Write a model in another engine's format."""

import argparse
import shutil
from pathlib import Path

from ..data.files import write_file
from ..errors import InputError, ModelError
from ..export.bundle_plans import APIS
from ..export.terms import as_comment, export_terms
from ..frames.depth import STANDARD_DEPTH
from ..model import Model, load_model
from ..plan import PixelFormat, Request
from ..plan.declarations import IMAGE_FORMATS
from ..plan.frame import Constants
from ..plan.request import ALPHA_MODES
from . import options
from .outputs import write_export

FORMATS = ("bundle", "glsl", "glsl-es", "mpv", "onnx", "onnx-int8", "webgpu")
TARGETS = {name: element for element, name in IMAGE_FORMATS.items()} | {"r11g11b10f": "FLOAT16"}
SHADER_OPTIONS = ("target_format", "hdr", "srgb", "alpha", "any_size", "half", "float")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="M", help="a shipped name or a file")
    parser.add_argument("--to", choices=FORMATS, required=True)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, help="a folder for GLSL and WebGPU, otherwise a file"
    )
    parser.add_argument("--sharpness", type=float, metavar="S", help="adds CAS; in GLSL its strength is then a uniform")
    parser.add_argument(
        "--api", choices=APIS, action="append", help="for a bundle, which may have several (default: all)"
    )
    parser.add_argument("--calibrate", type=Path, nargs="+", metavar="FOLDER", help="frame sets, for onnx-int8")
    parser.add_argument("--licence", "--license", metavar="TEXT", help="the terms of your own weights, to go with them")
    shader = parser.add_argument_group("glsl and glsl-es, and the defaults of a bundle")
    shader.add_argument("--target-format", choices=TARGETS, help="(default: rgba8, and rgba16f with --hdr)")
    shader.add_argument("--hdr", action="store_true", help="frames hold linear light")
    shader.add_argument("--srgb", action="store_true", help="the source is an sRGB texture")
    shader.add_argument("--alpha", choices=ALPHA_MODES, help="upscale alpha too (default: write 1)")
    shader = parser.add_argument_group("glsl and glsl-es (a bundle holds all of these)")
    shader.add_argument("--any-size", action="store_true", help="resample to the output size in the uniforms")
    precision = shader.add_mutually_exclusive_group()
    precision.add_argument("--half", action="store_true", help="at most store halves, and compute in float")
    precision.add_argument("--float", action="store_true", help="no halves (default: wherever they are safe)")
    options.add_depth_options(parser)


def run(args: argparse.Namespace) -> None:
    model = load_model(args.model)
    options.protect_inputs(args.output, args.model, *args.calibrate or ())
    if not 0 <= (args.sharpness or 0) <= 1:
        raise InputError(f"the sharpness is {args.sharpness}; give 0 (off) to 1")
    if args.api and args.to != "bundle":
        raise InputError("--api is for a bundle; leave it out")
    terms = export_terms(args.model, args.licence)
    if args.to.startswith("glsl"):
        write_export(args.output, _shaders(model, args, terms))
    elif args.to == "webgpu":
        write_export(args.output, _for_webgpu(model, args, terms))
    else:
        write_file(args.output, _single_file(model, args, terms))
    print(f"Wrote {args.output}.")


def _target_format(args: argparse.Namespace) -> str:
    return args.target_format or ("rgba16f" if args.hdr else "rgba8")


def _pixels(model: Model, args: argparse.Namespace) -> PixelFormat:
    target, raw = _target_format(args), model.task == "isp"
    if raw and (args.hdr or args.srgb or args.alpha):
        raise InputError("a RAW model takes none of --hdr, --srgb and --alpha; leave them out")
    if args.hdr and not target.endswith("f"):
        raise InputError(f"{target} cannot hold HDR; choose rgba16f or rgba32f")
    return PixelFormat(
        TARGETS[target],
        4 if args.alpha or raw else 3,
        alpha=args.alpha or "independent",
        hdr=args.hdr,
        raw=raw,
        srgb=args.srgb,
        rgba_target=True,
    )


def _sharpness(model: Model, args: argparse.Namespace) -> float:
    return model.sharpness if args.sharpness is None else args.sharpness


def _shaders(model: Model, args: argparse.Namespace, terms: str) -> dict[str, str | bytes]:
    from ..export.glsl import export_glsl

    if args.target_format == "r11g11b10f":
        raise InputError("only a bundle writes r11g11b10f; choose rgba16f, or export --to bundle")
    sharpness, depth = _sharpness(model, args), options.depth_convention(args)
    resample = "enlarge" if args.any_size and not model.temporal else "none"
    request = Request(_pixels(model, args), depth_kind=depth.kind, sharpen=sharpness > 0, resample=resample)
    defaults = Constants(sharpness, *depth.nearness_terms)
    fastest = "float" if args.float else "half-storage" if args.half else "half"
    return export_glsl(model, request, defaults, terms, args.to == "glsl-es", fastest)


def _for_webgpu(model: Model, args: argparse.Namespace, terms: str) -> dict[str, str | bytes]:
    from ..export.webgpu import export_webgpu

    used = [f"--{name.replace('_', '-')}" for name in (*SHADER_OPTIONS, "sharpness") if getattr(args, name)]
    used += ["the depth convention"] * (options.depth_convention(args) != STANDARD_DEPTH)
    if used:
        raise InputError(f"{used[0]} is chosen in JavaScript, when the upscaler is created; leave it out")
    return export_webgpu(model, terms)


def _apis(args: argparse.Namespace) -> list[str]:
    if args.api or shutil.which("spirv-cross"):
        return [api for api in APIS if api in (args.api or APIS)]
    print("The bundle lacks Direct3D 12, whose HLSL is written by spirv-cross; install it, or the Vulkan SDK.")
    return [api for api in APIS if api != "d3d12"]


def _single_file(model: Model, args: argparse.Namespace, terms: str) -> str | bytes:
    convention = options.depth_convention(args)
    if args.to == "bundle":
        from ..export.bundle import export_bundle

        return export_bundle(
            model, _pixels(model, args), _target_format(args), convention, _sharpness(model, args), terms, _apis(args)
        )
    expressed = ("hdr", "alpha") if model.temporal and args.to == "onnx" else ()
    if used := next((name for name in SHADER_OPTIONS if getattr(args, name) and name not in expressed), None):
        raise InputError(f"--{used.replace('_', '-')} is for GLSL, and {args.to} cannot express it; leave it out")
    if args.to == "mpv":
        from ..export.mpv import export_mpv

        return as_comment(terms) + "\n" + export_mpv(model, args.sharpness or 0)
    from ..export.onnx_graph import export_onnx, with_terms

    if args.to == "onnx" and model.temporal:
        from ..training.temporal.to_onnx import export_temporal_onnx

        if args.alpha == "straight":
            raise InputError("ONNX mixes alpha as it comes; multiply the colour by it, and give --alpha premultiplied")
        graph = export_temporal_onnx(model, args.sharpness or 0, convention, args.hdr, bool(args.alpha))
        return with_terms(graph.SerializeToString(), terms)
    if args.to == "onnx":
        return with_terms(export_onnx(model, args.sharpness or 0, convention).SerializeToString(), terms)
    from ..export.int8 import export_int8

    if model.temporal:
        raise ModelError("int8 is for single-frame models; export a temporal one with --to onnx")
    if not args.calibrate:
        raise InputError("int8 takes its ranges from real frames; give a frame set with --calibrate FOLDER")
    return with_terms(export_int8(model, args.calibrate, args.sharpness or 0, convention), terms)
