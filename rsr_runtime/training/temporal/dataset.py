"""Clips as footage to train on, with whole clips held back."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from ...data.clips import TRUTH, Clip, ClipFrame
from ...errors import InputError
from ...frames.colour import bounded, to_bytes
from ...frames.depth import nearness
from ...quality.alignment import misalignment
from ...quality.metrics import shifted
from ..dataset import to_hold_back
from . import light
from .footage import LONGEST_SHOT, WHITE, Footage, Windows, pack_colour

log = logging.getLogger(__name__)

HELD_BACK_SHARE = 0.2
SHORTEST_SHOT = 8


@dataclass(frozen=True)
class ClipSet:
    training: list[Footage]
    clip_of: list[Path]  # each of those pieces
    held_back: dict[str, list[Footage]]  # the pieces of each clip, by its path
    host_texels: np.ndarray  # in a memory-mapped file, so that a set may be larger than memory
    texels: Tensor  # the same, on the training device if they fit there
    device: torch.device

    def windows(
        self, footage: Sequence[Footage], side: int, counts: Sequence[int], seed: Sequence[int], varied: bool
    ) -> Windows:
        rng = np.random.default_rng(seed)
        return Windows(footage, self.texels, self.host_texels, side, counts, rng, self.device, varied)


def load_clips(
    folders: Sequence[Path],
    side: int,
    open_clip: Callable[[Path], Clip],
    cache: BinaryIO,
    device: torch.device,
    quiet: bool = False,
) -> ClipSet:
    """Names and skips bad clips. `cache` is an empty scratch file, which must outlive the result."""
    writing = threading.Lock()

    def store(texels: np.ndarray) -> int:
        with writing:
            start = cache.tell() // texels.itemsize
            cache.write(texels.data)
        return start

    def read(folder: Path) -> list[Footage]:
        try:
            clip = open_clip(folder)
            return [_footage(store, clip, span) for span in _usable_spans(clip, side)]
        except InputError as error:
            log.warning("skipping %s: %s", folder, error)
            return []

    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        pieces = tqdm(pool.map(read, folders), "reading", len(folders), leave=False, unit="clip", disable=quiet or None)
        clips = {str(folder): each for folder, each in zip(folders, pieces, strict=True) if each}
    if len(clips) < 2:
        raise InputError(f"training needs at least 2 good clips, one of them to hold back, and found {len(clips)}")
    held = [list(clips)[number] for number in sorted(to_hold_back(len(clips), HELD_BACK_SHARE))]
    held_back = {name: clips.pop(name) for name in held}
    cache.flush()
    mapped = np.memmap(cache, np.int32, "r+")
    fits = device.type == "cuda" and mapped.nbytes < torch.cuda.mem_get_info(device)[0] // 2
    texels = torch.from_numpy(mapped).to(device if fits else "cpu")
    training = [piece for pieces in clips.values() for piece in pieces]
    clip_of = [Path(name) for name, pieces in clips.items() for _ in pieces]
    return ClipSet(training, clip_of, held_back, mapped, texels, device)


def _usable_spans(clip: Clip, side: int) -> list[range]:
    pieces = (run[start : start + LONGEST_SHOT] for run in _runs(clip) for start in range(0, len(run), LONGEST_SHOT))
    spans = [piece for piece in pieces if len(piece) >= SHORTEST_SHOT]
    if not spans or clip.display_size is None:
        raise InputError(
            f"training needs the truth of {SHORTEST_SHOT} frames in a row, of one size and with no reset, in {TRUTH}/"
        )
    if min(clip.display_size) < side:
        raise InputError(f"its truth is smaller than a crop of {side} pixels; record larger, or lower --crop")
    if any((np.array(clip.render_size_of(span[0])) > clip.display_size).any() for span in spans):
        raise InputError("its truth is smaller than its frames; record the truth at the display's size")
    return spans


def _runs(clip: Clip) -> Iterator[range]:
    """Consecutive frames of one size that have a truth, between resets."""
    sizes = {index: clip.render_size_of(index) for index in clip.frames_with(TRUTH)}

    def starts(index: int) -> bool:
        return sizes.get(index - 1) != sizes.get(index) or index in clip.resets

    firsts, lasts = [index for index in sizes if starts(index)], [index for index in sizes if starts(index + 1)]
    return (range(first, last + 1) for first, last in zip(firsts, lasts, strict=True))


def _footage(store: Callable[[np.ndarray], int], clip: Clip, span: range) -> Footage:
    frames = [clip[index] for index in span]
    gains = _gains(frames) if clip.hdr else [None] * len(frames)
    pictures = [truth for index in span if (truth := clip.picture(TRUTH, index)) is not None]
    colours = [_levels(frame.rgb, gain) for frame, gain in zip(frames, gains, strict=True)]
    truths = [_levels(truth, gain) for truth, gain in zip(pictures, gains, strict=True)]
    size, display = frames[0].size, (truths[0].shape[1], truths[0].shape[0])
    _require_alignment(colours, truths, clip.jitter[span] * np.divide(display, size))

    def planes(frame: ClipFrame, colour: np.ndarray) -> list[np.ndarray]:
        reactive = np.zeros(frame.depth.shape) if frame.reactive is None else frame.reactive
        surface = np.dstack([nearness(frame.depth, clip.depth_convention), reactive])
        return [pack_colour(colour), _two_halves(frame.render_motion), _two_halves(surface)]

    still = all(np.array_equal(truth, truths[0]) for truth in truths)
    return Footage(
        samples_at=store(np.array(list(map(planes, frames, colours)))),
        truth_at=store(np.array(list(map(pack_colour, truths)))),
        size=size,
        display=display,
        jitter=clip.jitter[span],
        hdr=clip.hdr,
        loops=still and all(np.abs(frame.motion).max() < 0.01 for frame in frames),
    )


def _gains(frames: list[ClipFrame]) -> list[float]:
    """What an upscaler would settle on in the middle of these frames, held throughout."""
    middle = frames[len(frames) // 2]
    gain = middle.exposure or float(light.meter(torch.from_numpy(bounded(middle.rgb)).permute(2, 0, 1))) or 1
    return [gain * middle.pre_exposure / frame.pre_exposure for frame in frames]


def _levels(picture: np.ndarray, gain: float | None) -> np.ndarray:
    if gain is None:
        return to_bytes(picture) * np.uint16(WHITE // 255)
    return (light.encode(torch.from_numpy(bounded(picture)) * gain).sqrt() * WHITE).round().short().numpy()


def _require_alignment(colours: list[np.ndarray], truths: list[np.ndarray], shifts: np.ndarray) -> None:
    """Aliasing can mislead the check on one frame, so the three with the most jitter must all fail it."""
    for index in np.argsort(np.abs(shifts).sum(1))[-3:]:
        colour, truth = ((each[index] // (WHITE // 255)).astype(np.uint8) for each in (colours, truths))
        problem = misalignment(colour, shifted(truth, shifts[index]))
        if problem is None:
            return
    if problem and "shifted" in problem:
        raise InputError("its truth is shifted; draw the truth with no jitter, and try 'rsr check' on the clip")
    raise InputError(problem)


def _two_halves(pairs: np.ndarray) -> np.ndarray:
    """A NaN becomes a huge number, which as a vector means the same."""
    most = float(np.finfo(np.float16).max)
    return np.nan_to_num(pairs, nan=most).clip(-most, most).astype(np.float16, order="C").view(np.int32)[..., 0]
