"""The `rsr` command. Each subcommand is a module with `add_arguments` and `run`."""

import importlib
import sys
from collections.abc import Sequence

from ..console import Parser, run_reporting
from ..console import report as report

COMMANDS = {
    "upscale": "upscale a picture, a folder, a clip or a stream of frames",
    "view": "compare upscalers on a live scene or on your own frames",
    "check": "find wrong jitter, motion or depth conventions in a clip",
    "evaluate": "compare models on frame sets or clips: quality, time and memory",
    "train": "train a model, or fine-tune one on your own frames",
    "capture": "render frame sets or clips from the demo scene",
    "profile": "time each step on your device",
    "plan": "show a frame's steps, resources and memory",
    "verify": "check your device's results against PyTorch",
    "tune": "find the fastest kernels for your device",
    "report": "check, tune and time your device, and write one report",
    "export": "write a model in another engine's format",
    "import": "convert an official SYENet checkpoint",
    "devices": "list the OpenCL devices and the OpenGL driver",
    "models": "list the shipped models",
}
MODULES = {"import": "import_checkpoint", "report": "device_report"}


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)

    def parse_and_run() -> int | None:
        args = _parser(arguments[:1]).parse_args(arguments)
        return args.run(args)

    return run_reporting(parse_and_run)


def _parser(chosen: list[str]) -> Parser:
    """Imports the chosen command alone, so that none pays for another's libraries."""
    parser = Parser(prog="rsr", description="A real-time neural upscaler for game frames.")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        if name in chosen:
            module = importlib.import_module(f"{__name__}.{MODULES.get(name, name)}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser
