"""Train a model, or fine-tune one on your own frames or clips."""

import argparse
import dataclasses
import tempfile
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..data.clips import find_clips
from ..data.images import write_picture
from ..errors import InputError
from ..frames.colour import log_encode
from ..model import DEFAULT_MODEL, Model, load_model
from ..quality.baseline import BASELINE_NAMES, baseline
from ..quality.crops import crop_sheet
from ..quality.metrics import psnr
from ..quality.pairs import Pair, PairSpec, find_scenes
from ..training.recipe import FORMS, LOSS_NAMES, PRESETS, Recipe
from . import options

if TYPE_CHECKING:
    from ..training.checkpoint import Settings
    from ..training.loop import Run
    from ..training.network import Network

TEMPORAL_NETWORKS = ("temporal-fast", "temporal-balanced")
SYENETS = ("syenet-x2", "syenet-x4", "syenet-lowlight", "syenet-isp")
NETWORKS = ("fast", "balanced", "quality", "rendersr", *TEMPORAL_NETWORKS, *SYENETS)
DEFAULT_FOR_CLIPS = "temporal-balanced"
DEFAULT_MINUTES = 5
FINE_TUNING_RATE = 1.5e-3
CLIP_BATCH, CLIP_CROP = 8, 48
INTERRUPTED = 130


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", metavar="FOLDER", nargs="+", type=Path, help="frame sets, clips or photos")
    parser.add_argument("-o", "--output", metavar="FILE", type=Path, required=True, help="the .safetensors to write")
    parser.add_argument("--force", action="store_true", help="replace an earlier model, or unfinished run, there")
    start = parser.add_mutually_exclusive_group()
    usual = f"{DEFAULT_MODEL}, or {DEFAULT_FOR_CLIPS} on clips"
    start.add_argument("--from", dest="start", metavar="M", help=f"the model to fine-tune (default: {usual})")
    start.add_argument("--network", "--task", choices=NETWORKS, help="train this network from the start instead")
    parser.add_argument("--minutes", type=float, help=f"how long to train (default: {DEFAULT_MINUTES})")
    parser.add_argument("--steps", type=int, help="train for this many steps")
    parser.add_argument("--depth", action="store_true", help="give the model a depth input")
    parser.add_argument("--input", action="append", metavar="NAME", help="input folder (default: lr and lr_aa)")
    shape = parser.add_argument_group("shape of a new network")
    shape.add_argument("--widths", "--width", type=options.count, nargs="+", metavar="N", help="hidden channels")
    shape.add_argument("--colour-space", choices=("rgb", "ycbcr", "y"), default="rgb", help="for rendersr")
    shape.add_argument("--form", choices=FORMS, default="plain", help="train each convolution as parallel branches")
    recipe = parser.add_argument_group("recipe")
    recipe.add_argument("--preset", choices=PRESETS, help="the RenderSR paper's recipe")
    recipe.add_argument("--loss", choices=LOSS_NAMES)
    recipe.add_argument("--optimiser", choices=("soap", "adam"))
    recipe.add_argument("--rate", type=float, help="peak learning rate")
    recipe.add_argument("--batch", type=int, help="crops in a step, for each process")
    recipe.add_argument("--crop", type=int, help="input pixels on a crop's side; on clips, display pixels")
    recipe.add_argument("--masked-warm-up", type=float, metavar="SHARE", help="for syenet-lowlight and syenet-isp")
    recipe.add_argument("--teacher", metavar="M", help="distil from this model")
    recipe.add_argument("--bfloat16", action="store_true", default=None, help="faster where the processor has it")
    recipe.add_argument("--seed", type=int)
    options.add_depth_options(parser)
    parser.set_defaults(default_of=parser.get_default)


def run(args: argparse.Namespace) -> int:
    from ..training.checkpoint import Settings
    from .train_clips import train_on_clips

    output = args.output
    if output.suffix != ".safetensors" or output.is_dir():
        raise InputError(f"{output} cannot be a model file; end its name in .safetensors")
    options.protect_inputs(output, args.start, args.teacher)
    has_clips = not args.input and any(map(find_clips, args.folders))
    args.start = args.start or (DEFAULT_FOR_CLIPS if has_clips else DEFAULT_MODEL)
    start = None if args.network else load_model(args.start)
    temporal = start.temporal if start else args.network in TEMPORAL_NETWORKS
    if has_clips and not temporal:
        raise InputError(f"clips are jittered, and train only temporal models; give --from {DEFAULT_FOR_CLIPS}")
    wanted = Settings(_named_options(args), [], _recipe(args, temporal), start)
    result = train_on_clips(args, wanted) if temporal else _train_on_frames(args, wanted)
    return 0 if result.finished else INTERRUPTED


def _train_on_frames(args: argparse.Namespace, wanted: "Settings") -> "Run":
    from ..training.checkpoint import starting_point
    from ..training.checkpoint_format1 import recognise
    from ..training.cluster import join_cluster
    from ..training.dataset import load_dataset
    from ..training.trainer import Trainer

    output, model = args.output, _network(args, wanted.start).to_model()
    teacher = load_model(args.teacher) if args.teacher else None
    spec = PairSpec(
        model.task,
        model.scale,
        model.needs_depth,
        args.input,
        options.depth_convention(args),
        variations=True,
        hdr_curve=log_encode,
    )
    frames = [[scene.name for scene in find_scenes(folder, spec)] for folder in args.folders]
    wanted, build = dataclasses.replace(wanted, frames=frames), partial(_first_network, args)
    from_format1 = partial(recognise, wanted=wanted, folders=args.folders, spec=spec, build=build)
    output.parent.mkdir(parents=True, exist_ok=True)
    # The decoded frames go beside the output, since the system's scratch folder may be held in memory.
    with join_cluster() as cluster, tempfile.TemporaryFile(dir=output.parent) as cache:
        checkpoint = cluster.from_leader(
            starting_point(output, wanted, from_format1, args.force) if cluster.leads else None
        )
        assert checkpoint is not None
        network = build(checkpoint.settings)
        dataset = load_dataset(args.folders, spec, cache, quiet=not cluster.leads)
        result = Trainer(network, dataset, checkpoint, output, cluster, teacher).train()
        if cluster.leads:
            _report(args, result, model.task, checkpoint.settings.start, network, dataset.held_back)
    return result


def _named_options(args: argparse.Namespace) -> dict[str, Any]:
    """What a command must repeat to resume a run. Its files may have moved since."""
    given = vars(args).keys() - {"folders", "output", "force", "start"}
    named = {name: getattr(args, name) for name in given if getattr(args, name) != args.default_of(name)}
    if not args.network:
        named["start"] = Path(args.start).name
    if args.teacher:
        named["teacher"] = Path(args.teacher).name
    return named


def _recipe(args: argparse.Namespace, temporal: bool) -> Recipe:
    given = {field.name: getattr(args, field.name, None) for field in dataclasses.fields(Recipe)}
    base = PRESETS.get(args.preset) or Recipe(
        minutes=DEFAULT_MINUTES, rate=Recipe.rate if args.network else FINE_TUNING_RATE
    )
    if temporal:
        base = dataclasses.replace(base, batch=CLIP_BATCH, crop=CLIP_CROP)
    if args.steps is not None or args.minutes is not None:
        base = dataclasses.replace(base, steps=args.steps, minutes=args.minutes)
    return dataclasses.replace(base, **{name: value for name, value in given.items() if value is not None})


def _first_network(args: argparse.Namespace, settings: "Settings") -> "Network":
    import torch

    torch.manual_seed(settings.recipe.seed)
    return _network(args, settings.start)


def _network(args: argparse.Namespace, start: Model | None) -> "Network":
    from ..training.architectures import build_network
    from ..training.graph_network import GraphNetwork, with_depth_input

    if start is None:
        return build_network(args.network, args.widths, args.depth, args.colour_space, args.form)
    if args.widths or args.colour_space != "rgb" or args.form != "plain":
        raise InputError("a trained model keeps its shape; give --network to train a new one")
    return GraphNetwork(with_depth_input(start) if args.depth else start)


def _report(
    args: argparse.Namespace, result: "Run", task: str, start: Model | None, network: "Network", held_back: list[Pair]
) -> None:
    from ..training.scoring import restore

    plain = float(np.mean([psnr(baseline(task, pair), pair.target) for pair in held_back]))
    print(f"{result.step} steps in {result.seconds / 60:.1f} min. PSNR on {len(held_back)} held-back pictures:")
    print(f"  {BASELINE_NAMES[task]:9}{plain:6.2f} dB")
    if not args.network:
        print(f"  {'before':9}{result.start_score:6.2f} dB")
    print(f"  {'after':9}{result.best_score:6.2f} dB, {result.best_score - plain:+.3f} over {BASELINE_NAMES[task]}")
    if result.best_score == result.start_score:
        print("Training gained nothing, so the model is as it started. Try more frames or more minutes.")
    before = {"before": _network(args, start)} if start else {}
    networks = {name: each.eval() for name, each in (before | {"after": network}).items()}
    rows = [
        {BASELINE_NAMES[task]: baseline(task, pair)}
        | {name: restore(each, pair) for name, each in networks.items()}
        | {"truth": pair.target}
        for pair in held_back[:: -(-len(held_back) // 4)]
    ]
    crops = args.output.with_suffix(".crops.png")
    write_picture(crops, crop_sheet(rows))
    print(f"Wrote {args.output} and {crops}." + ("" if result.finished else " Repeat the command to resume."))
