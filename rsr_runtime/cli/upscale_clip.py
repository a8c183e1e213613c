"""`rsr upscale` on a clip: every frame in order, through one history."""

import argparse
import dataclasses

import numpy as np
from tqdm import tqdm

from ..data.clips import PARTS, Clip, ClipFrame
from ..data.files import real_path
from ..data.images import write_picture
from ..data.picture import FORMATS, Metadata
from ..errors import InputError
from ..model import TEMPORAL_MODEL
from ..quality.metrics import shifted
from ..runtime.options import Options
from ..upscaler import Upscaler
from . import options
from .outputs import protect_inputs, protect_pictures


def upscale_clip(args: argparse.Namespace) -> None:
    if len(args.inputs) > 1 or args.depth or args.bits:
        raise InputError("a clip goes alone, and has its own depth; leave out other inputs, --depth and --bits")
    clip, output = Clip(args.inputs[0]), args.output
    if output.is_file() or (output.suffix.lower() in FORMATS and not output.is_dir()):
        raise InputError(f"a clip gives one picture for each frame, so {output} must be a folder; give one")
    if real_path(output) in (real_path(clip.folder / part) for part in ("", *PARTS)):
        raise InputError(f"{output} is part of the clip, and is never overwritten; choose another output")
    paths = [output / (name + (".exr" if clip.hdr else ".png")) for name in clip.names]
    model = args.model or TEMPORAL_MODEL
    protect_inputs(paths, clip.folder, model)
    if not args.force:
        protect_pictures(paths)
    alpha = args.alpha or clip.alpha
    own = Options(
        output_size=args.size or clip.display_size or (2 * clip.render_size[0], 2 * clip.render_size[1]),
        hdr=clip.hdr,
        alpha="straight" if alpha == "straight" else "independent",  # premultiplied colour filters as it is
        depth_convention=options.depth_convention(args, clip.depth_convention),
    )
    with Upscaler(model, **options.engine_options(args) | own) as upscale:
        for path, frame in zip(paths, tqdm(clip, unit="frame", leave=False, disable=None), strict=True):
            write_picture(path, _upscaled(upscale, frame), Metadata(alpha, linear=clip.hdr, signed=True))
    print(f"Upscaled {len(clip)} frames to {output} ({upscale.plan} plan, {upscale.device.name}).")


def _upscaled(upscale: Upscaler, frame: ClipFrame) -> np.ndarray:
    if upscale.model.temporal:
        if frame.motion.shape[1::-1] != upscale.output_size:
            frame = dataclasses.replace(frame, motion=frame.render_motion)
        return upscale(frame.colour, **frame.inputs)
    picture = upscale(frame.colour, frame.depth)  # which is as jittered as its frame
    return shifted(picture, -np.multiply(frame.jitter, picture.shape[1::-1]) / frame.size)
