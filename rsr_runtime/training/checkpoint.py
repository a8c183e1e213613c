"""The file from which an interrupted run resumes."""

import pickle
from pathlib import Path
from typing import Any

import torch

from ..data.files import replacing
from ..errors import InputError

FORMAT_VERSION = 1


def checkpoint_path(output: Path) -> Path:
    return output.with_name(output.name + ".resume")


def write_checkpoint(path: Path, settings: str, state: dict[str, Any]) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        torch.save({"format_version": FORMAT_VERSION, "settings": settings, "state": state}, file)


def read_checkpoint(path: Path, settings: str) -> dict[str, Any] | None:
    """The state of the run that had these settings, or None if none was interrupted."""
    if not path.exists():
        return None
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
        version, stored_settings, state = stored["format_version"], stored["settings"], stored["state"]
    except (RuntimeError, pickle.UnpicklingError, EOFError, KeyError, TypeError, IndexError):
        raise InputError(f"{path} is damaged; delete it to train from the start") from None
    if version > FORMAT_VERSION:
        raise InputError(f"{path} was written by a newer release; upgrade rsr-runtime")
    if stored_settings != settings:
        raise InputError(f"{path} belongs to an unfinished run with other settings; repeat that command, or delete it")
    return dict(state)
