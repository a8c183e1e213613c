"""Find the fastest kernels for your device."""

import argparse

from ..frames.limits import check_input_size
from ..model import DEFAULT_MODEL, load_model, shipped_models
from ..runtime.choice import backends_in_use
from ..runtime.options import Options, read_options
from ..runtime.tuner import Trial, Tuner
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", "-m", action="append", metavar="M", help=f"may be repeated (default: {DEFAULT_MODEL})"
    )
    parser.add_argument("--all", action="store_true", help="every shipped model")
    parser.add_argument("--size", type=options.size, default=(960, 540), metavar="WxH", help="of the input")
    options.add_device_options(parser)


def run(args: argparse.Namespace) -> None:
    check_input_size(*args.size)
    for name in shipped_models() if args.all else args.model or [DEFAULT_MODEL]:
        model = load_model(name)
        for backend in backends_in_use(read_options(model, Options(backend=args.backend, device=args.device))):
            tuner = Tuner(model, args.size, Options(backend=backend, device=args.device))
            print(f"{name}, {backend} on {tuner.device.name}")
            _tune(tuner)


def trial_line(trial: Trial) -> str:
    outcome = f"refused: {trial.problem}" if trial.problem else f"{trial.milliseconds:9.3f} ms"
    return f"  {trial.variant!s:64}{outcome}"


def _tune(tuner: Tuner) -> None:
    trials = []
    for trial in tuner.trials():
        trials.append(trial)
        print(trial_line(trial))
    print(f"  stored: {tuner.store(trials).variant}")
