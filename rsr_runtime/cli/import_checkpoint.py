"""Convert an official SYENet checkpoint."""

import argparse
from pathlib import Path

from ..model import write_model
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", type=Path, help="training or slim form; .pkl, .pth or .safetensors")
    parser.add_argument("-o", "--output", metavar="FILE", type=Path, required=True)


def run(args: argparse.Namespace) -> None:
    from ..training.half_precision import with_safe_precisions
    from ..training.importer import import_checkpoint

    options.protect_inputs(args.output, args.checkpoint)
    model = with_safe_precisions(import_checkpoint(args.checkpoint).to_model())
    write_model(model, args.output)
    print(f"Wrote {args.output}: task {model.task}, x{model.scale}, {model.parameter_count:,} parameters.")
