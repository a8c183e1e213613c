"""Train a model, or fine-tune one on your own frames or clips."""

import argparse
import dataclasses
import tempfile
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..data.clips import find_clips
from ..data.files import same_file
from ..data.images import write_picture
from ..data.picture import Metadata
from ..errors import InputError
from ..model import DEFAULT_MODEL, TEMPORAL_MODEL, load_model, write_model
from ..quality.crops import crop_sheet
from ..training.recipe import FORMS, LOSS_NAMES, PRESETS, Recipe
from . import options
from .outputs import protect_inputs, protect_pictures

if TYPE_CHECKING:
    from ..training.checkpoint import Settings
    from ..training.loop import Run
    from ..training.network import Network
    from .train_course import Course

NETWORKS = {  # with their tasks
    **dict.fromkeys(("fast", "balanced", "quality", "rendersr"), "game"),
    **dict.fromkeys(("temporal-fast", "temporal-balanced"), "temporal"),
    **dict.fromkeys(("syenet-x2", "syenet-x4"), "sr"),
    "syenet-lowlight": "lowlight",
    "syenet-isp": "isp",
}
DEFAULT_MINUTES = 5
FINE_TUNING_RATE = 1.5e-3
TASK_RECIPES: dict[str, dict[str, Any]] = {
    "game": {"loss": "relative", "hard_frames": True},
    "temporal": {"batch": 8, "crop": 48, "steps_for_each_chunk": 12},
}
INTERRUPTED = 130


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", metavar="FOLDER", nargs="+", type=Path, help="frame sets, clips or photos")
    parser.add_argument("-o", "--output", metavar="FILE", type=Path, required=True, help="the .safetensors to write")
    parser.add_argument("--force", action="store_true", help="replace an earlier model, or unfinished run, there")
    usual = f"{DEFAULT_MODEL}, or {TEMPORAL_MODEL} on clips"
    parser.add_argument("--from", dest="start", metavar="M", help=f"the model to fine-tune (default: {usual})")
    parser.add_argument(
        "--network", "--task", choices=NETWORKS, help="train this network from the start, or a temporal one --from M"
    )
    parser.add_argument("--minutes", type=float, help=f"how long to train (default: {DEFAULT_MINUTES})")
    parser.add_argument("--steps", type=int, help="train for this many steps")
    parser.add_argument("--depth", action="store_true", help="give the model a depth input")
    parser.add_argument("--input", action="append", metavar="NAME", help="input folder (default: lr and lr_aa)")
    parser.add_argument("--shares", type=float, nargs="+", metavar="N", help="how often each folder is drawn from")
    parser.add_argument(
        "--hold-back", type=Path, metavar="FOLDER", help="score on this folder, and train on all frames"
    )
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
    recipe.add_argument("--reach", type=int, help="on clips: frames in a step, through which the gradient reaches back")
    recipe.add_argument(
        "--steps-for-each-chunk", type=int, metavar="N", help="on clips, with no GPU: 1 plays new frames in every step"
    )
    recipe.add_argument("--masked-warm-up", type=float, metavar="SHARE", help="for syenet-lowlight and syenet-isp")
    recipe.add_argument("--exposure-jitter", type=float, metavar="STOPS", help="for syenet-lowlight")
    recipe.add_argument("--teacher", metavar="M", help="distil from this model")
    recipe.add_argument("--bfloat16", action="store_true", default=None, help="faster where the processor has it")
    recipe.add_argument("--keep", choices=("best", "last"), help="which weights to write (default: the best held back)")
    recipe.add_argument("--seed", type=int)
    options.add_depth_options(parser)
    parser.set_defaults(default_of=parser.get_default)


def run(args: argparse.Namespace) -> int:
    from ..training.checkpoint import starting_point
    from ..training.cluster import join_cluster
    from ..training.half_precision import with_safe_precisions

    course, wanted = _course(args)
    _check_outputs(args, course)
    args.output.parent.mkdir(parents=True, exist_ok=True)
    # The decoded data goes beside the output, since the system's scratch folder may be held in memory.
    with join_cluster() as cluster, tempfile.TemporaryFile(dir=args.output.parent) as cache:
        from_format1 = partial(course.from_format1, wanted)
        checkpoint = cluster.from_leader(
            starting_point(args.output, wanted, from_format1, args.force) if cluster.leads else None
        )
        assert checkpoint is not None
        network = course.first_network(checkpoint.settings)
        result = course.trainer(network, checkpoint, cluster, cache).train()
        if cluster.leads and result.finished:  # until then, the checkpoint knows the file by its content
            write_model(with_safe_precisions(load_model(args.output)), args.output)
        if cluster.leads:
            _report(course, checkpoint.settings, result, network)
    return 0 if result.finished else INTERRUPTED


def _course(args: argparse.Namespace) -> tuple["Course[Any]", "Settings"]:
    from ..training.checkpoint import Settings
    from ..training.temporal.networks import redesigned
    from .train_clips import ClipCourse
    from .train_frames import FrameCourse

    has_clips = not args.input and any(map(find_clips, args.folders))
    if not args.network:
        args.start = args.start or (TEMPORAL_MODEL if has_clips else DEFAULT_MODEL)
    start = load_model(args.start) if args.start else None
    if start and args.network:
        if NETWORKS[args.network] != "temporal":
            raise InputError(f"--network {args.network} trains from the start; leave out either it or --from")
        start = redesigned(start, args.network)
    task = start.task if start else NETWORKS[args.network]
    temporal = task == "temporal"
    if has_clips and not temporal:
        raise InputError(f"clips are jittered, and train only temporal models; give --from {TEMPORAL_MODEL}")
    if start and (args.widths or args.colour_space != "rgb" or args.form != "plain"):
        raise InputError("a trained model keeps its shape; give --network to train a new one")
    wanted = Settings(_named_options(args), [], _recipe(args, task), start)
    course: Course[Any] = ClipCourse(args, wanted) if temporal else FrameCourse(args, wanted)
    return course, dataclasses.replace(wanted, frames=course.contents)


def _check_outputs(args: argparse.Namespace, course: "Course[Any]") -> None:
    from ..training.checkpoint import checkpoint_path

    output, crops = args.output, _crops_path(args.output)
    if output.suffix != ".safetensors" or output.is_dir():
        raise InputError(f"{output} cannot be a model file; end its name in .safetensors")
    folders = [folder for folder in course.read_folders if folder.is_dir()]
    if any(same_file(output.parent, folder) for folder in folders):
        raise InputError(f"{crops} would be taken for a picture to train on; choose an output in another folder")
    protect_inputs([output, crops, checkpoint_path(output)], args.start, args.teacher, *folders)
    if not (args.force or checkpoint_path(output).exists()):  # earlier releases did not sign a stopped run's crops
        protect_pictures([crops])


def _crops_path(output: Path) -> Path:
    return output.with_suffix(".crops.png")


def _named_options(args: argparse.Namespace) -> dict[str, Any]:
    """What a command must repeat to resume a run. Its files may have moved since."""
    given = vars(args).keys() - {"folders", "output", "force", "start"}
    named = {name: getattr(args, name) for name in given if getattr(args, name) != args.default_of(name)}
    if args.start:
        named["start"] = Path(args.start).name
    return named | {name: Path(named[name]).name for name in ("teacher", "hold_back") if name in named}


def _recipe(args: argparse.Namespace, task: str) -> Recipe:
    given = {field.name: getattr(args, field.name, None) for field in dataclasses.fields(Recipe)}
    usual = Recipe(
        minutes=DEFAULT_MINUTES,
        rate=Recipe.rate if args.network else FINE_TUNING_RATE,
        grey_ties=args.form == "plain",
    )
    base = PRESETS.get(args.preset) or dataclasses.replace(usual, **TASK_RECIPES.get(task, {}))
    if args.steps is not None or args.minutes is not None:
        base = dataclasses.replace(base, steps=args.steps, minutes=args.minutes)
    return dataclasses.replace(base, **{name: value for name, value in given.items() if value is not None})


def _report(course: "Course[Any]", settings: "Settings", result: "Run", network: "Network") -> None:
    earlier = course.baseline_scores() | ({"before": result.start_score} if settings.start else {})
    print(f"{result.step} steps in {result.seconds / 60:.1f} min. PSNR on {course.held_back()}:")
    for name, score in earlier.items():
        print(f"  {name:9}{score:6.2f} dB")
    gains = "".join(f", {result.best_score - score:+.3f} over {name}" for name, score in earlier.items())
    print(f"  {'after':9}{result.best_score:6.2f} dB{gains}")
    if result.best_score == result.start_score:
        print("Training gained nothing, so the model is as it started. Try more data or more minutes.")
    networks = ({"before": course.first_network(settings)} if settings.start else {}) | {"after": network}
    output = course.args.output
    crops = _crops_path(output)
    rows = course.crop_rows({name: each.eval() for name, each in networks.items()})
    write_picture(crops, crop_sheet(rows), Metadata(signed=True))
    print(f"Wrote {output} and {crops}." + ("" if result.finished else " Repeat the command to resume."))
