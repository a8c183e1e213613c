"""The file from which an interrupted run resumes."""

import dataclasses
import hashlib
import io
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from ..data.files import write_file
from ..errors import InputError
from ..model import Model, model_bytes, model_from_bytes
from .recipe import Recipe

FORMAT_VERSION = 3


@dataclass(frozen=True)
class Settings:
    """A run is known by what its user gave. What followed from that is stored, since defaults and models change."""

    options: dict[str, Any]  # those that the command named, as plain values
    frames: list[list[str]]  # the names in each folder
    recipe: Recipe
    start: Model | None  # None for a new network


@dataclass(frozen=True)
class Checkpoint:
    settings: Settings
    state: dict[str, Any] | None = None  # None before the first step


Recognise = Callable[[dict[str, Any]], Checkpoint | None]
"""Gives the run in the stored checkpoint of format 1, or None if it is not the present command's."""


def checkpoint_path(output: Path) -> Path:
    return output.with_name(output.name + ".resume")


def write_checkpoint(output: Path, settings: Settings, state: dict[str, Any]) -> None:
    stored = {
        "format_version": FORMAT_VERSION,
        "options": settings.options,
        "frames": settings.frames,
        "recipe": dataclasses.asdict(settings.recipe),
        "start": torch.frombuffer(bytearray(model_bytes(settings.start)), dtype=torch.uint8)
        if settings.start
        else None,
        "output_digest": _digest(output),
        "state": state,
    }
    content = io.BytesIO()
    torch.save(stored, content)
    write_file(checkpoint_path(output), content.getvalue())


def starting_point(output: Path, wanted: Settings, recognise: Recognise, force: bool) -> Checkpoint:
    """The interrupted run that `wanted` repeats, or a new one. Only `force` lets it replace what is not its own."""
    path, own_digest, checkpoint = checkpoint_path(output), None, Checkpoint(wanted)
    if path.exists():
        stored = _load(path)
        first_format = stored["format_version"] == 1
        if resumed := recognise(stored) if first_format else _if_repeated(stored, wanted):
            checkpoint = resumed
            own_digest = _digest(output) if first_format else stored["output_digest"]
        elif not force:
            raise InputError(
                f"{path} belongs to an unfinished run with other settings; repeat that command, or give --force"
            )
    if not force and _digest(output) not in (None, own_digest):
        raise InputError(f"{output} holds an earlier model; choose another output, or give --force to replace it")
    return checkpoint


def _load(path: Path) -> dict[str, Any]:
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
        version = int(stored["format_version"])
    except (RuntimeError, OSError, pickle.UnpicklingError, EOFError, KeyError, TypeError, IndexError):
        raise InputError(f"{path} is damaged; delete it to train from the start") from None
    if version > FORMAT_VERSION:
        raise InputError(f"{path} was written by a newer release; upgrade rsr-runtime")
    return dict(stored)


def _if_repeated(stored: dict[str, Any], wanted: Settings) -> Checkpoint | None:
    if (stored["options"], stored["frames"]) != (wanted.options, wanted.frames):
        return None
    start = None if stored["start"] is None else model_from_bytes(stored["start"].numpy().tobytes())
    return Checkpoint(dataclasses.replace(wanted, recipe=Recipe(**stored["recipe"]), start=start), stored["state"])


def _digest(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None
