"""Options that several commands share."""

import argparse
import dataclasses

from ..console import Once
from ..console import count as count
from ..console import finite as finite
from ..console import protect_inputs as protect_inputs
from ..console import ratio as ratio
from ..console import size as size
from ..console import whole as whole
from ..frames.depth import DEPTH_KINDS, STANDARD_DEPTH, DepthConvention
from ..model import DEFAULT_MODEL
from ..runtime.options import BACKENDS, PRECISIONS, Options


def add_device_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--backend", choices=BACKENDS, help="(default: the fastest that this machine has)")
    parser.add_argument("--device", type=int, metavar="N", help="a number from 'rsr devices' (default: the best)")


def add_engine_options(parser: argparse.ArgumentParser, several_models: bool = False) -> None:
    """With `several_models`, `args.models` lists those that were named, and may be empty."""
    about = f"a shipped name or a file (default: {DEFAULT_MODEL})"
    if several_models:
        about += "; repeat it to compare several"
        parser.add_argument("--model", "-m", dest="models", action="append", default=[], metavar="M", help=about)
    else:
        parser.add_argument("--model", "-m", action=Once, default=DEFAULT_MODEL, metavar="M", help=about)
    parser.add_argument("--sharpness", type=float, metavar="S", help="0 (off) to 1 (default: the model's own)")
    parser.add_argument("--layered", action="store_true", help="one kernel for each layer, in place of the fused plan")
    parser.add_argument("--precision", choices=PRECISIONS, default="auto")
    add_device_options(parser)


def engine_options(args: argparse.Namespace) -> Options:
    plan = "layered" if args.layered else "fused"
    return Options(
        sharpness=args.sharpness, plan=plan, precision=args.precision, backend=args.backend, device=args.device
    )


def add_depth_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("depth convention")
    group.add_argument("--depth-kind", choices=DEPTH_KINDS, help="the default, standard, has 0 at the near plane")
    group.add_argument("--near", type=float, help="distance of the near plane; linear depth needs it")
    group.add_argument("--far", type=float, help="distance of the far plane")
    group.add_argument("--infinite-far", action="store_true", help="the projection has no far plane")
    group.add_argument("--low-24-bits", action="store_true", help="uint32 depth is in the lower bits, as in Direct3D")


def depth_convention(args: argparse.Namespace, recorded: DepthConvention = STANDARD_DEPTH) -> DepthConvention:
    """What a clip has `recorded`, changed only where an option says otherwise."""
    asked = {"kind": args.depth_kind, "near": args.near, "far": args.far}
    asked |= {name: True for name in ("infinite_far", "low_24_bits") if getattr(args, name)}
    return dataclasses.replace(recorded, **{name: value for name, value in asked.items() if value is not None})
