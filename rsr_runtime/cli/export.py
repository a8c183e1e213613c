"""Write a model in another engine's format."""

import argparse
from pathlib import Path

from ..data.files import write_file
from ..errors import InputError, ModelError
from ..export.terms import as_comment, export_terms
from ..frames.depth import STANDARD_DEPTH
from ..model import Model, load_model
from ..plan import PixelFormat, Request
from ..plan.frame import Constants
from ..plan.request import ALPHA_MODES
from . import options
from .outputs import write_export

FORMATS = ("bundle", "glsl", "glsl-es", "mpv", "onnx", "onnx-int8", "webgpu")
TARGETS = {"rgba8": "UINT8", "rgba16f": "FLOAT16", "rgba32f": "FLOAT32", "rgba16": "UINT16", "rgb10_a2": "RGB10_A2"}
SHADER_OPTIONS = ("target_format", "hdr", "srgb", "alpha", "any_size", "half")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="M", help="a shipped name or a file")
    parser.add_argument("--to", choices=FORMATS, required=True)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, help="a folder for GLSL and WebGPU, otherwise a file"
    )
    parser.add_argument("--sharpness", type=float, metavar="S", help="adds CAS; in GLSL its strength is then a uniform")
    parser.add_argument("--calibrate", type=Path, nargs="+", metavar="FOLDER", help="frame sets, for onnx-int8")
    parser.add_argument("--licence", "--license", metavar="TEXT", help="the terms of your own weights, to go with them")
    shader = parser.add_argument_group("bundle, glsl and glsl-es")
    shader.add_argument("--target-format", choices=TARGETS, help="(default: rgba8, and rgba16f with --hdr)")
    shader.add_argument("--hdr", action="store_true", help="frames hold linear light")
    shader.add_argument("--srgb", action="store_true", help="the source is an sRGB texture")
    shader.add_argument("--alpha", choices=ALPHA_MODES, help="upscale alpha too (default: write 1)")
    shader = parser.add_argument_group("glsl and glsl-es (a bundle always holds both)")
    shader.add_argument("--any-size", action="store_true", help="resample to the output size in the uniforms")
    shader.add_argument("--half", action="store_true", help="store features in half precision")
    options.add_depth_options(parser)


def run(args: argparse.Namespace) -> None:
    model = load_model(args.model)
    options.protect_inputs(args.output, args.model, *args.calibrate or ())
    if not 0 <= (args.sharpness or 0) <= 1:
        raise InputError(f"the sharpness is {args.sharpness}; give 0 (off) to 1")
    terms = export_terms(args.model, args.licence)
    if args.to.startswith("glsl"):
        write_export(args.output, _shaders(model, args, terms))
    elif args.to == "webgpu":
        write_export(args.output, _for_webgpu(model, args, terms))
    else:
        write_file(args.output, _single_file(model, args, terms))
    print(f"Wrote {args.output}.")


def _pixels(model: Model, args: argparse.Namespace) -> PixelFormat:
    target, raw = args.target_format or ("rgba16f" if args.hdr else "rgba8"), model.task == "isp"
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

    sharpness, depth = _sharpness(model, args), options.depth_convention(args)
    resample = "enlarge" if args.any_size and not model.temporal else "none"
    request = Request(_pixels(model, args), depth_kind=depth.kind, sharpen=sharpness > 0, resample=resample)
    defaults = Constants(sharpness, *depth.nearness_terms)
    return export_glsl(model, request, defaults, terms, args.to == "glsl-es", args.half)


def _for_webgpu(model: Model, args: argparse.Namespace, terms: str) -> dict[str, str | bytes]:
    from ..export.webgpu import export_webgpu

    used = [f"--{name.replace('_', '-')}" for name in (*SHADER_OPTIONS, "sharpness") if getattr(args, name)]
    used += ["the depth convention"] * (options.depth_convention(args) != STANDARD_DEPTH)
    if used:
        raise InputError(f"{used[0]} is chosen in JavaScript, when the upscaler is created; leave it out")
    return export_webgpu(model, terms)


def _single_file(model: Model, args: argparse.Namespace, terms: str) -> str | bytes:
    convention = options.depth_convention(args)
    if args.to == "bundle":
        from ..export.bundle import export_bundle

        return export_bundle(model, _pixels(model, args), convention, _sharpness(model, args), terms)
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
