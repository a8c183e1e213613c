"""What the `rsr` command and the demo's own command lines share: argument types, guards and one-line failures."""

import argparse
import io
import logging
import math
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NoReturn

from .data.clip_notes import NOTES
from .data.files import identity
from .data.picture import FORMATS
from .errors import InputError, RsrError
from .frames.presets import PRESETS
from .model import shipped_models

DATA_SUFFIXES = (*FORMATS, ".npy")
EXTRAS = {
    "torch": "train",
    "onnx": "onnx",
    "onnxruntime": "onnx",
    "moderngl": "gl",
    "glfw": "viewer",
    "imgui_bundle": "viewer",
    "OpenGL": "viewer",
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see '{self.prog} --help')\n")


class Once(argparse.Action):
    """Refuses a second value, which argparse would let replace the first."""

    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, value: object, flag: str | None = None
    ) -> None:
        if vars(namespace).setdefault(f"_first_{self.dest}", value) != value:
            parser.error(f"{flag} is given twice, and this command takes one")
        setattr(namespace, self.dest, value)


def run_reporting(command: Callable[[], int | None]) -> int:
    """Returns the exit status."""
    logging.basicConfig(format="rsr: %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file's name may not fit the console's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return int(command() or 0)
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


def protect_inputs(outputs: Path | Iterable[Path], *inputs: Path | str | None) -> None:
    """An input is a file, a shipped model's name, or a folder, which stands for all the pictures and arrays in it."""
    existing = {
        found: path for path in ([outputs] if isinstance(outputs, Path) else outputs) if (found := identity(path))
    }
    if not existing:
        return
    for name in filter(None, inputs):
        path = shipped_models().get(name, Path(name)) if isinstance(name, str) else name
        for each in (path, *_data_in(path)):
            if (found := identity(each)) in existing:
                raise InputError(f"{existing[found]} is an input, and is never overwritten; choose another output")


def _data_in(folder: Path) -> list[Path]:
    if identity(folder) is None or not folder.is_dir():
        return []
    found = (path for depth in ("*", "*/*", "*/*/*") for path in folder.glob(depth))  # as deep as a folder of clips
    return [path for path in found if path.suffix.lower() in DATA_SUFFIXES or path.name == NOTES]


def size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([1-9][0-9]{0,8})[xX]([1-9][0-9]{0,8})", text.strip())
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size; write it as 960x540")
    return int(match[1]), int(match[2])


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is too few; give 1 or more")
    return int(text)


def whole(text: str) -> int:
    if int(text) < 0:
        raise argparse.ArgumentTypeError(f"{text} is negative; give 0 or more")
    return int(text)


def finite(text: str) -> float:
    if not math.isfinite(float(text)):
        raise argparse.ArgumentTypeError(f"{text} is not a finite number")
    return float(text)


def ratio(text: str) -> float:
    value = PRESETS.get(text) or float(text)
    if not 1 <= value <= 3:
        raise argparse.ArgumentTypeError(f"{text} is out of range; give 1 to 3, or one of {', '.join(PRESETS)}")
    return value
