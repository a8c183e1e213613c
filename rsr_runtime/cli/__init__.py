"""The `rsr` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import importlib
import io
import logging
import sys
from collections.abc import Sequence
from typing import NoReturn

from ..errors import RsrError

COMMANDS = {
    "upscale": "upscale a picture, a folder or a stream of frames",
    "view": "compare upscalers on a live scene or on your own frames",
    "evaluate": "score a model beside bicubic",
    "train": "train a model, or fine-tune one on your own frames",
    "capture": "render training frames from the demo scene",
    "profile": "time each step on your device",
    "verify": "check your device's results against PyTorch",
    "tune": "find the fastest kernels for your device",
    "export": "write a model in another engine's format",
    "import": "convert an official SYENet checkpoint",
    "devices": "list the OpenCL devices",
    "models": "list the shipped models",
}
MODULES = {"import": "import_checkpoint"}
EXTRAS = {"torch": "train", "onnx": "onnx", "onnxruntime": "onnx"} | dict.fromkeys(
    ("moderngl", "glfw", "imgui_bundle", "OpenGL"), "gl"
)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see '{self.prog} --help')\n")


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    logging.basicConfig(format="rsr: %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file's name may not fit the console's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = _parser(arguments[:1]).parse_args(arguments)
        return int(args.run(args) or 0)
    except (RsrError, OSError) as error:
        report(error)
    except MemoryError:
        report("out of memory; close other programs, or use smaller frames")
    except ModuleNotFoundError as error:
        if error.name not in EXTRAS:
            raise
        report(f"this needs {error.name}; install rsr-runtime with its '{EXTRAS[error.name]}' extra")
    except KeyboardInterrupt:
        return 130
    return 1


def report(problem: object) -> None:
    print("rsr:", " ".join(str(problem).splitlines()), file=sys.stderr)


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
