"""clip.json. A value that could mean two things is refused, and so is a key that is one slip away from ours."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..frames.depth import DepthConvention
from ..frames.limits import check_input_size

FORMAT_VERSION = 2
NOTES = "clip.json"
ALPHA_MODES = ("independent", "straight", "premultiplied")
# The types that each key's value may have.
KEYS: dict[str, tuple[type, ...]] = {
    "jitter": (list,),
    "display_size": (list,),
    "motion_scale": (list,),
    "jittered_motion": (bool,),
    "depth": (dict,),
    "resets": (list,),
    "pre_exposure": (list, int, float),
    "exposure": (list, int, float),
    "format": (int,),
}
# In format 1 these names were free for the user's own notes.
STORAGE_KEYS: dict[str, tuple[type, ...]] = {
    "hdr": (bool,),
    "bits": (int,),
    "alpha": (str,),
    "top_row_first": (bool,),
    "finished_frames": (int,),
}
OTHER_NAMES = {"depth_convention": "depth"}  # as the upscaler calls it


class ClipNotes:
    """The checked values, for a clip with `found` frames in lr/. A killed recorder may not have finished the last."""

    def __init__(self, folder: Path, found: int) -> None:
        self._path = folder / NOTES
        self.stored = _read(self._path)
        self._values = {key: value for key, value in self.stored.items() if value is not None}
        self.format = self._whole_number("format", range(1, 1000), "1 or 2") or 1
        if self.format > FORMAT_VERSION:
            raise InputError(f"{self._path} has format {self.format}, and this version reads 2; upgrade rsr-runtime")
        if self.format == 1:
            self._drop_own_notes()
        check_spelling(self._values, str(self._path))

        self.was_recorded = "finished_frames" in self._values
        finished, listed = self._values.get("finished_frames"), self._values.get("jitter")
        cut_short = isinstance(listed, list) and len(listed) == finished == found - 1
        self.count = found - cut_short
        self.jitter = self._numbers("jitter", (self.count, 2), f"one [x, y] for each of the {found} frames in lr/")
        self.motion_scale = self._read_motion_scale()
        self.jittered_motion = self._flag("jittered_motion", False)
        self.resets = self._read_resets()
        self.depth_convention = self._read_depth_convention()
        self.pre_exposure = [factor or 1.0 for factor in self._factors("pre_exposure")]
        self.exposure = self._factors("exposure")
        self.floats_are_light = self._flag("hdr", True)
        self.top_row_first = self._flag("top_row_first", True)
        self.bits = self._whole_number("bits", range(8, 17), "the bits in use in a 16-bit sample, from 8 to 16")
        self.alpha: str | None = self._values.get("alpha")
        if self.alpha not in (None, *ALPHA_MODES):
            raise self._refusal("alpha", f"one of {', '.join(ALPHA_MODES)}")

    def display_size(self) -> tuple[int, int] | None:
        if "display_size" not in self._values:
            return None
        wanted = "[width, height] in whole pixels"
        width, height = self._numbers("display_size", (2,), wanted).tolist()
        if min(width, height) < 1 or width % 1 or height % 1:
            raise self._refusal("display_size", wanted)
        check_input_size(int(width), int(height), f"'display_size' in {self._path}")
        return int(width), int(height)

    def _drop_own_notes(self) -> None:
        for key in STORAGE_KEYS:
            self._values.pop(key, None)
        exposure = self._array("exposure")
        if exposure is None or not (exposure > 0).all():
            self._values.pop("exposure", None)

    def _array(self, key: str) -> np.ndarray | None:
        """None unless it is all numbers, or nulls, which become NaN. True is not 1."""
        try:
            values = np.array(self._values.get(key), object)
            return None if any(isinstance(value, bool) for value in values.ravel()) else values.astype(np.float64)
        except (TypeError, ValueError, OverflowError):
            return None

    def _numbers(self, key: str, shape: tuple[int, ...], wanted: str) -> np.ndarray:
        values = self._array(key)
        if values is None or values.shape != shape or not np.isfinite(values).all():
            raise self._refusal(key, wanted)
        return values

    def _whole_number(self, key: str, allowed: range, wanted: str) -> int | None:
        if key not in self._values:
            return None
        if (value := float(self._numbers(key, (), wanted))) not in allowed:
            raise self._refusal(key, wanted)
        return int(value)

    def _flag(self, key: str, default: bool) -> bool:
        if (value := self._values.get(key, default)) not in (False, True):
            raise self._refusal(key, "true or false")
        return bool(value)

    def _factors(self, key: str) -> list[float | None]:
        values = self._array(key)
        if values is None or values.shape not in ((), (self.count,)) or (values <= 0).any() or np.isinf(values).any():
            raise self._refusal(key, f"a number above 0, or one for each of the {self.count} frames")
        return [None if np.isnan(value) else value for value in np.broadcast_to(values, self.count).tolist()]

    def _read_motion_scale(self) -> np.ndarray:
        self._values.setdefault("motion_scale", [1, 1])
        if not (scale := self._numbers("motion_scale", (2,), "[x, y]")).any():
            raise self._refusal("motion_scale", "[x, y], not both 0, which would cancel all motion")
        return scale

    def _read_resets(self) -> frozenset[int]:
        self._values.setdefault("resets", [])
        values = self._array("resets")
        resets = [-1] if values is None or values.ndim != 1 else values.tolist()
        are_flags = len(resets) == self.count > len(set(resets))
        if are_flags or not all(index in range(self.count) for index in resets):
            raise self._refusal("resets", f"a list of frame numbers from 0 to {self.count - 1}, each once")
        return frozenset(map(int, resets))

    def _read_depth_convention(self) -> DepthConvention:
        try:
            fields = {**self._values.get("depth", {})}
            fields |= {plane: float(fields[plane]) for plane in ("near", "far") if isinstance(fields.get(plane), str)}
            convention = DepthConvention(**fields)
        except (TypeError, ValueError) as error:
            raise self._refusal("depth", f"the fields of a DepthConvention ({error})") from None
        flags = convention.infinite_far, convention.low_24_bits, convention.zero_to_one
        if any(flag not in (False, True, None) for flag in flags) or bool in map(
            type, (convention.near, convention.far)
        ):
            raise self._refusal("depth", "numbers for near and far, and true or false for the switches")
        return convention

    def _refusal(self, key: str, wanted: str) -> InputError:
        return InputError(f"'{key}' in {self._path} is missing or wrong; give {wanted}")


def check_spelling(notes: Mapping[str, Any], where: str) -> None:
    """Other keys are the user's own. One that has nearly our name, and our type of value, was meant to be ours."""
    known = KEYS | STORAGE_KEYS
    for name in sorted(notes.keys() - known.keys()):
        value = notes[name]
        holds_text = isinstance(value, list) and any(isinstance(each, str) for each in value)
        for key, types in (known if notes.get("format") == FORMAT_VERSION else KEYS).items():
            alike = _one_slip_apart(OTHER_NAMES.get(name, name), key)
            if alike and isinstance(value, types) and not holds_text and value != notes.get(key):
                raise InputError(f"'{name}' in {where} looks like '{key}'; correct it, or give your note another name")


def _one_slip_apart(first: str, second: str) -> bool:
    """Case and separators aside: a letter added, lost or changed, or two swapped."""
    first, second = (re.sub("[^a-z0-9]", "", name.lower()) for name in (first, second))
    while first and first[:1] == second[:1]:
        first, second = first[1:], second[1:]
    swapped = first[1::-1] + first[2:]
    return second in (first[1:], swapped) or second[1:] in (first, first[1:])


def _read(path: Path) -> dict[str, Any]:
    try:
        notes = json.loads(path.read_bytes(), object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        near = error.doc[max(error.pos - 20, 0) : error.pos + 20]
        where = f"line {error.lineno} is not JSON near {near!r}" if error.doc.strip() else "it is empty"
        raise InputError(
            f"cannot read {path}: {where}; write plain JSON, with no comments or trailing commas"
        ) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"cannot read {path} ({error}); mend it, or record the clip again") from None
    if not isinstance(notes, dict):
        raise InputError(f'{path} holds no JSON object; write it as {{"jitter": [[x, y], ...]}}')
    return notes


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    for key, value in pairs:
        if key in KEYS | STORAGE_KEYS and value != values[key]:
            raise ValueError(f"'{key}' has two values")
    return values
