"""The viewer's command line."""

import argparse
import math
from contextlib import closing
from itertools import count
from pathlib import Path

from rsr_runtime import PRESETS, InputError, RsrError, console
from rsr_runtime.data.clips import is_clip
from rsr_runtime.data.images import image_format, write_picture
from rsr_runtime.frames.limits import check_input_size
from rsr_runtime.model import DEFAULT_MODEL, TEMPORAL_MODEL, Model, load_model, shipped_models
from rsr_runtime.runtime.options import BACKENDS

from .frame import Source
from .settings import DEPTH_MODEL, FILTERS, VIEWS, Settings

SCREENSHOT_FRAMES = 3  # the overlay takes two to settle its layout


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about = "a clip, a frame set or plain pictures (default: the live scene)"
    parser.add_argument("folder", nargs="?", type=Path, help=about)
    about = f"on the right (default: {TEMPORAL_MODEL}; for pictures, {DEPTH_MODEL}, or {DEFAULT_MODEL} without depth)"
    parser.add_argument("--model", "--right", "-m", action=console.Once, metavar="M", help=about)
    parser.add_argument("--left", default="bicubic", metavar="M", help=f"{', '.join(FILTERS)} or a model")
    parser.add_argument("--input", default="lr", metavar="NAME", help="the input folder of a frame set")
    parser.add_argument("--sharpness", type=float, metavar="S")
    parser.add_argument("--backend", choices=BACKENDS)
    parser.add_argument("--layered", action="store_true")
    parser.add_argument("--view", choices=VIEWS, default="picture")
    parser.add_argument(
        "--magnifier", type=float, nargs=2, metavar=("X", "Y"), help="open it here, in shares of the window"
    )
    parser.add_argument("--size", type=console.size, default=(1280, 720), metavar="WxH", help="of the window")
    parser.add_argument("--seed", type=console.whole, default=0, help="another village")
    parser.add_argument(
        "--lighting", choices=("modern", "classic"), default="modern", help="HDR dusk, or 8-bit daylight"
    )
    parser.add_argument("--time", type=console.finite, default=0.0, metavar="SECONDS", help="where the scene starts")
    parser.add_argument("--preset", choices=PRESETS, default="performance", help="the scene's render size")
    parser.add_argument("--headless", action="store_true", help="run with no display")
    parser.add_argument("--frames", type=console.count, metavar="N", help="stop after this many")
    parser.add_argument("--screenshot", type=Path, metavar="FILE", help="save the last frame")


def run(args: argparse.Namespace) -> None:
    from rsr_runtime.gl import TextureUpscaler

    from .folder_source import ClipSource, FolderSource
    from .methods import Methods
    from .scene_source import SceneSource
    from .screens import Offscreen, Window
    from .viewer import Viewer

    check_input_size(args.size[0], args.size[1], "the window")
    if args.screenshot:
        image_format(args.screenshot)
        console.protect_inputs(args.screenshot, args.folder, args.left, args.model)
    models = _models(args)
    frames = args.frames or (SCREENSHOT_FRAMES if args.headless or args.screenshot else None)
    screen = (Offscreen if args.headless else Window)(args.size)
    with closing(screen), closing(Methods(screen.ctx, models)) as methods:
        ctx = screen.ctx
        source: Source
        if args.folder:
            source = (
                ClipSource(ctx, args.folder) if is_clip(args.folder) else FolderSource(ctx, args.folder, args.input)
            )
        else:
            source = SceneSource(ctx, args.seed, args.time, args.lighting)
        right = args.model or source.default_model
        with TextureUpscaler(
            ctx, models.get(right, DEFAULT_MODEL), backend=args.backend, sharpness=args.sharpness
        ) as first:
            settings = Settings([*FILTERS, *models], args.left, right, first.backend, first.sharpness, view=args.view)
        settings.live, settings.preset, settings.lighting = not args.folder, args.preset, args.lighting
        settings.plan = "layered" if args.layered else "fused"
        if args.magnifier:
            settings.magnifier, settings.pointer = True, tuple(args.magnifier)
        viewer = Viewer(ctx, source, methods, settings, primed=bool(args.screenshot))
        for number in count(1):
            if args.screenshot and frames:  # it shows its own figures, and the overlay takes a frame to fit them
                viewer.measuring_due = 0 if number >= frames - 1 else math.inf
            picture = screen.show(viewer, read_back=bool(args.screenshot))
            if args.headless and viewer.problems:
                raise RsrError(viewer.problems[0])
            if settings.quit or number == frames:
                break
    if picture is not None:
        write_picture(args.screenshot, picture)
        print(f"Wrote {args.screenshot}.")


def _models(args: argparse.Namespace) -> dict[str, Model]:
    asked = [name for name in (args.left, args.model) if name and name not in FILTERS]
    models = {name: load_model(name) for name in (*shipped_models(), *asked)}
    if any(models[name].task == "isp" for name in asked):
        raise InputError("the viewer shows RGB frames, and this model takes RAW; use 'rsr upscale'")
    return {name: model for name, model in models.items() if model.task != "isp"}
