"""Options that several commands share."""

import argparse
import re

from ..depth import DEPTH_KINDS, DepthConvention


def size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([1-9][0-9]{0,8})[xX]([1-9][0-9]{0,8})", text.strip())
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size; write it as 960x540")
    return int(match[1]), int(match[2])


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is too few; give 1 or more")
    return int(text)


def add_depth_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("depth convention")
    group.add_argument("--depth-kind", choices=DEPTH_KINDS, default="standard", help="standard has 0 at the near plane")
    group.add_argument("--near", type=float, help="distance of the near plane; linear depth needs it")
    group.add_argument("--far", type=float, help="distance of the far plane")
    group.add_argument("--infinite-far", action="store_true", help="the projection has no far plane")
    group.add_argument("--low-24-bits", action="store_true", help="uint32 depth is in the lower bits, as in Direct3D")


def depth_convention(args: argparse.Namespace) -> DepthConvention:
    return DepthConvention(args.depth_kind, args.near, args.far, args.infinite_far, args.low_24_bits)
