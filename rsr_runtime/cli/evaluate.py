"""Score a model beside bicubic."""

import argparse
import json
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..data.images import to_bytes, write_picture
from ..errors import InputError
from ..quality.baseline import BASELINE_NAMES, baseline
from ..quality.crops import crop_row
from ..quality.evaluation import mean_scores, score
from ..quality.pairs import Pair, PairSpec, find_scenes
from ..runtime.base import Options
from ..upscaler import Upscaler
from . import options, report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", metavar="FOLDER", nargs="+", type=Path, help="frame sets, or folders of photos")
    parser.add_argument("--input", metavar="NAME", help="the input folder of a frame set (default: lr)")
    parser.add_argument("--crops", type=Path, metavar="FOLDER", help="write side-by-side crops here")
    parser.add_argument("--json", action="store_true")
    options.add_engine_options(parser)
    options.add_depth_options(parser)


def run(args: argparse.Namespace) -> int:
    convention, frames, failed = options.depth_convention(args), [], False
    with Upscaler(args.model, **(options.engine_options(args) | Options(depth_convention=convention))) as upscale:
        model = upscale.model
        spec = PairSpec(
            model.task, model.scale, model.needs_depth, [args.input or ("low" if model.task == "lowlight" else "lr")]
        )
        scenes = [scene for folder in args.folders for scene in find_scenes(folder, spec)]
        for number, scene in enumerate(tqdm(scenes, unit="frame", leave=False, disable=None)):
            try:
                frames += [_score_pair(upscale, pair, args.crops, number) for pair in scene()]
            except InputError as error:
                report(error)
                failed = True
    if frames:
        means = {method: mean_scores(frame[method] for frame in frames) for method in ("baseline", "model")}
        result: dict[str, Any] = {
            "baseline_name": BASELINE_NAMES[model.task],
            "channels": "Y" if model.task == "sr" else "RGB",
            **means,
        }
        result |= {"gain_db": means["model"]["psnr"] - means["baseline"]["psnr"], "frames": frames}
        print(json.dumps(result, indent=2) if args.json else _table(args.model, result))
    return int(failed)


def _score_pair(upscale: Upscaler, pair: Pair, crops: Path | None, number: int) -> dict[str, Any]:
    task, scale = upscale.model.task, upscale.model.scale
    plain, picture = baseline(task, pair), to_bytes(upscale(pair.source, pair.depth))
    if crops:
        row = crop_row({BASELINE_NAMES[task]: plain, "model": picture, "truth": pair.target})
        write_picture(crops / f"{number:04d}-{Path(pair.name).stem}.crops.png", row)
    return {
        "name": pair.name,
        "baseline": score(plain, pair.target, task, scale),
        "model": score(picture, pair.target, task, scale),
    }


def _table(name: str, result: dict[str, Any]) -> str:
    width = max(len(name), 10) + 2
    rows = (
        "{label:{width}}{psnr:9.2f}{ssim:9.4f}{rms_contrast:14.2f}".format(label=label, width=width, **result[method])
        for label, method in ((result["baseline_name"], "baseline"), (name, "model"))
    )
    gain = f"gain {result['gain_db']:+.2f} dB over {len(result['frames'])} pictures, on {result['channels']}"
    return "\n".join([f"{'':{width}}{'PSNR':>9}{'SSIM':>9}{'RMS contrast':>14}", *rows, gain])
