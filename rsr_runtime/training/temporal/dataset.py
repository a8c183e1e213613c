"""Clips as footage to train on, with whole clips held back."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from tqdm import tqdm

from ...data.clips import TRUTH, Clip
from ...errors import InputError
from ...frames.colour import log_encode, to_bytes
from ...frames.depth import nearness
from ...quality.alignment import misalignment
from ...quality.metrics import shifted
from ..dataset import to_hold_back
from ..store import ArrayStore, Span
from .footage import Footage
from .streams import CHUNK, LONGEST_SHOT

log = logging.getLogger(__name__)

HELD_BACK_SHARE = 0.2

_Entry = tuple[dict[str, Span], dict[str, Any]]  # a Footage's pictures, and its other fields


@dataclass(frozen=True)
class ClipSet:
    training: list[Footage]
    held_back: dict[str, list[Footage]]  # the pieces of each clip, by its path


def load_clips(
    folders: Sequence[Path], side: int, open_clip: Callable[[Path], Clip], cache: BinaryIO, quiet: bool = False
) -> ClipSet:
    """Names and skips bad clips. `cache` is an empty scratch file, which must outlive the result."""
    store, clips = ArrayStore(cache), {}
    for folder in tqdm(folders, desc="reading", unit="clip", leave=False, disable=quiet or None):
        try:
            clip = open_clip(folder)
            clips[str(folder)] = [_store_piece(store, clip, span) for span in _usable_spans(clip, side)]
        except InputError as error:
            log.warning("skipping %s: %s", folder, error)
    if len(clips) < 2:
        raise InputError(f"training needs at least 2 good clips, one of them to hold back, and found {len(clips)}")
    loaded = {name: [_read_piece(store, entry) for entry in entries] for name, entries in clips.items()}
    held = [list(loaded)[number] for number in sorted(to_hold_back(len(loaded), HELD_BACK_SHARE))]
    held_back = {name: loaded.pop(name) for name in held}
    return ClipSet([piece for pieces in loaded.values() for piece in pieces], held_back)


def _usable_spans(clip: Clip, side: int) -> list[range]:
    pieces = (run[start : start + LONGEST_SHOT] for run in _runs(clip) for start in range(0, len(run), LONGEST_SHOT))
    spans = [piece[: len(piece) // CHUNK * CHUNK] for piece in pieces if len(piece) >= CHUNK]
    if not spans or clip.display_size is None:
        raise InputError(f"training needs the truth of {CHUNK} frames in a row with no reset, in {TRUTH}/")
    if min(clip.display_size) < side:
        raise InputError(f"its truth is smaller than a crop of {side} pixels; record larger, or lower --crop")
    if any(render > display for render, display in zip(clip.render_size, clip.display_size, strict=True)):
        raise InputError("its truth is smaller than its frames; record the truth at the display's size")
    return spans


def _runs(clip: Clip) -> Iterator[range]:
    """Consecutive frames that have a truth, between resets."""
    scored = clip.frames_with(TRUTH)
    known = set(scored)
    firsts = [index for index in scored if index - 1 not in known or index in clip.resets]
    lasts = [index for index in scored if index + 1 not in known or index + 1 in clip.resets]
    return (range(first, last + 1) for first, last in zip(firsts, lasts, strict=True))


def _store_piece(store: ArrayStore, clip: Clip, span: range) -> _Entry:
    encode = log_encode if clip.hdr else to_bytes
    frames = [clip[index] for index in span]
    colours = [encode(frame.colour) for frame in frames]
    truths = [encode(truth) for index in span if (truth := clip.picture(TRUTH, index)) is not None]
    ratio = np.divide(truths[0].shape[1::-1], clip.render_size)
    _require_alignment(colours, truths, clip.jitter[span] * ratio)

    pictures = {
        "colour": colours,
        "truth": truths,
        "nearness": [nearness(frame.depth, clip.depth_convention).astype(np.float16) for frame in frames],
        "motion": [_halves(frame.motion) for frame in frames],
    }
    if any(frame.reactive is not None for frame in frames):
        blank = np.zeros(frames[0].depth.shape, np.uint8)
        pictures["reactive"] = [blank if frame.reactive is None else to_bytes(frame.reactive) for frame in frames]
    still = all(np.array_equal(truth, truths[0]) for truth in truths)
    rests = still and all(np.abs(frame.motion).max() < 0.01 for frame in frames)
    spans = {name: store.write(_channels_first(each)) for name, each in pictures.items()}
    return spans, {"jitter": clip.jitter[span], "ratio": ratio, "loops": rests}


def _require_alignment(colours: list[np.ndarray], truths: list[np.ndarray], shifts: np.ndarray) -> None:
    """Aliasing can mislead the check on one frame, so the three with the most jitter must all fail it."""
    for index in np.argsort(np.abs(shifts).sum(1))[-3:]:
        problem = misalignment(colours[index], shifted(truths[index], shifts[index]))
        if problem is None:
            return
    if problem and "shifted" in problem:
        raise InputError("its truth is shifted; draw the truth with no jitter, and try 'rsr check' on the clip")
    raise InputError(problem)


def _halves(motion: np.ndarray) -> np.ndarray:
    """A NaN becomes a huge vector, which means the same."""
    most = float(np.finfo(np.float16).max)
    return np.nan_to_num(motion, nan=most).clip(-most, most).astype(np.float16)


def _channels_first(pictures: list[np.ndarray]) -> np.ndarray:
    return np.stack([np.atleast_3d(picture).transpose(2, 0, 1) for picture in pictures])


def _read_piece(store: ArrayStore, entry: _Entry) -> Footage:
    spans, fields = entry
    pictures: dict[str, Any] = {name: store.read(span) for name, span in spans.items()}
    return Footage(**pictures, **fields)
