"""`rsr upscale` on a clip: every frame in order, through one history."""

import argparse

from tqdm import tqdm

from ..data.clips import PARTS, Clip
from ..data.files import real_path
from ..data.images import write_picture
from ..data.picture import FORMATS
from ..errors import InputError
from ..model import TEMPORAL_MODEL
from ..runtime.options import Options
from ..upscaler import Upscaler
from . import options


def upscale_clip(args: argparse.Namespace) -> None:
    if len(args.inputs) > 1 or args.depth or args.bits:
        raise InputError("a clip goes alone, and has its own depth; leave out other inputs, --depth and --bits")
    clip, output = Clip(args.inputs[0]), args.output
    if output.is_file() or (output.suffix.lower() in FORMATS and not output.is_dir()):
        raise InputError(f"a clip gives one picture for each frame, so {output} must be a folder; give one")
    if real_path(output) in (real_path(clip.folder / part) for part in ("", *PARTS)):
        raise InputError(f"{output} is part of the clip, and is never overwritten; choose another output")
    own = Options(
        output_size=args.size or clip.display_size or (2 * clip.render_size[0], 2 * clip.render_size[1]),
        hdr=clip.hdr,
        depth_convention=options.depth_convention(args, clip.depth_convention),
    )
    with Upscaler(args.model or TEMPORAL_MODEL, **options.engine_options(args) | own) as upscale:
        for name, frame in zip(clip.names, tqdm(clip, unit="frame", leave=False, disable=None), strict=True):
            write_picture(output / (name + (".exr" if clip.hdr else ".png")), upscale(frame.colour, **frame.inputs))
    print(f"Upscaled {len(clip)} frames to {output} ({upscale.plan} plan, {upscale.device.name}).")
