"""Render frame sets or clips from the demo scene."""

import argparse
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from PIL import ImageFont
from tqdm import tqdm

from ..data.recorder import Recorder
from ..errors import InputError
from ..frames.limits import check_input_size
from . import options

FRAME_DEFAULTS = {"looks": 100, "interfaces": 0, "specks": 0, "fonts": (), "size": (320, 240)}
CLIP_DEFAULTS = {
    "display": (480, 270),
    "frames": 32,
    "supersampling": 3,
    "baselines": False,
    "scored": None,
    "lighting": "classic",
}
TAKE_OPTIONS = ("camera", "frozen", "pan_speed", "cut_every", "ratio", "mip_bias")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="the frame set, or the folder of clips, to write or add to")
    parser.add_argument("--seed", type=options.whole, default=1, help="the first variation; 0 is the viewer's village")

    frames = parser.add_argument_group("a frame set", argument_default=argparse.SUPPRESS).add_argument
    frames("--looks", type=options.whole, help="scene variations, of 3 frames each (default: 100)")
    frames("--interfaces", type=options.whole, metavar="N", help="add frames of small text and interface art")
    frames("--fonts", type=Path, nargs="+", metavar="FILE", help="for that text (default: Pillow's own)")
    frames("--specks", type=options.whole, metavar="N", help="add frames of dense foliage, snow and stars")
    frames("--size", type=options.size, metavar="WxH", help="of the input frames (default: 320x240)")

    about = "Each clip is another variation. Its camera, world, ratio and mip bias are drawn at random unless given."
    clips = parser.add_argument_group("clips", about, argument_default=argparse.SUPPRESS).add_argument
    clips("--clips", type=options.count, metavar="N", help="write this many clips, in place of a frame set")
    clips("--display", type=options.size, metavar="WxH", help="the size of the truth (default: 480x270)")
    clips("--frames", type=options.count, metavar="N", help="in each clip (default: 32)")
    clips("--scored", type=options.whole, metavar="N", help="only the last N frames get a truth (default: all)")
    clips("--baselines", action="store_true", help="also draw those with no jitter, at both sizes, for 'rsr evaluate'")
    clips("--supersampling", type=options.count, metavar="N", help="the truth averages NxN samples (default: 3)")
    clips("--lighting", choices=("classic", "modern"), help="8-bit daylight (default), or dusk in HDR with noise")
    clips("--camera", choices=("walk", "pan", "rest"))
    clips("--pan-speed", type=options.finite, metavar="PIXELS", help="of the display, each frame")
    clips("--frozen", action=argparse.BooleanOptionalAction, help="nothing moves but the camera")
    clips("--cut-every", type=options.count, metavar="N", help="frames between camera cuts (default: no cuts)")
    clips("--ratio", type=options.ratio, metavar="R", help="display size over render size, or a preset's name")
    clips("--mip-bias", type=options.finite, metavar="B")


def run(args: argparse.Namespace) -> None:
    wants_clips = "clips" in args
    for name in FRAME_DEFAULTS if wants_clips else (*CLIP_DEFAULTS, *TAKE_OPTIONS):
        if name in args:
            remedy = "is for frame sets, and clips take --display" if wants_clips else "is for clips; add --clips N"
            raise InputError(f"--{name.replace('_', '-')} {remedy}")
    if wants_clips:
        _capture_clips(argparse.Namespace(**CLIP_DEFAULTS | vars(args)))
    else:
        _capture_frames(argparse.Namespace(**FRAME_DEFAULTS | vars(args)))


def _capture_frames(args: argparse.Namespace) -> None:
    from ..backends.glsl.context import headless_context
    from ..demo.scene.frames import record_interfaces, record_specks, record_variations

    check_input_size(4 * args.size[0], 4 * args.size[1], "the supersampled truth")
    for font in args.fonts:
        try:
            ImageFont.truetype(font)
        except OSError:
            raise InputError(f"{font} is no font that can be read; give TrueType or OpenType files") from None

    def seeds(count: int, unit: str) -> Iterable[int]:
        return tqdm(range(args.seed, args.seed + count), unit=unit, disable=None if count else True)

    recorder = Recorder(args.folder)
    record_variations(headless_context(), recorder, seeds(args.looks, "look"), args.size)
    record_interfaces(recorder, seeds(args.interfaces, "frame"), args.size, args.fonts)
    record_specks(recorder, seeds(args.specks, "frame"), args.size)


def _capture_clips(args: argparse.Namespace) -> None:
    from ..backends.glsl.context import headless_context
    from ..demo.scene import Look, Scene
    from ..demo.scene.clips import choose_take, record_clip

    width, height = args.display
    check_input_size(width * args.supersampling, height * args.supersampling, "the supersampled truth")
    choices = {name: getattr(args, name) for name in TAKE_OPTIONS if name in args}
    scored = args.frames if args.scored is None else args.scored
    ctx = headless_context()
    for seed in tqdm(range(args.seed, args.seed + args.clips), unit="clip", disable=None):
        look = replace(Look.random(seed) if seed else Look(), modern=args.lighting == "modern")
        take = choose_take(seed, look, args.display, **choices)
        with closing(Scene(ctx, seed, look, lively=True)) as scene:
            folder = _free_folder(args.folder, f"{'dusk' if look.modern else 'village'}-{seed:04d}")
            record_clip(folder, scene, take, args.frames, scored, args.supersampling, args.baselines)
        tqdm.write(f"Wrote {folder}.")


def _free_folder(parent: Path, name: str) -> Path:
    folder, number = parent / name, 1
    while folder.exists():
        number += 1
        folder = parent / f"{name}-{number}"
    return folder
