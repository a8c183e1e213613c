"""Render training frames from the demo scene."""

import argparse
from importlib import import_module
from pathlib import Path

from tqdm import tqdm

from ..data.recorder import Recorder
from ..frames.limits import check_input_size
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="the frame set to write or add to")
    parser.add_argument("--looks", type=options.count, default=100, help="scene variations, of 3 frames each")
    parser.add_argument("--seed", type=options.count, default=1, help="the first variation")
    parser.add_argument("--size", type=options.size, default=(320, 240), metavar="WxH", help="of the input frames")


def run(args: argparse.Namespace) -> None:
    from ..backends.glsl.context import headless_context

    check_input_size(4 * args.size[0], 4 * args.size[1], "the supersampled truth")
    seeds = tqdm(range(args.seed, args.seed + args.looks), unit="look", disable=None)
    frames = import_module("rsr_runtime.demo.scene.frames")
    frames.record_variations(headless_context(), Recorder(args.folder), seeds, args.size)
