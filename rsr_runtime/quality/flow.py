"""Measuring how a clip's picture really moves, and how much of that its motion vectors and jitter account for.

Along each axis, a surface lay in the last frame at

    its pixel + motion_gain * motion + jitter_gain * (the last jitter - this jitter)

and in a right clip both gains are 1. Patches are tracked from frame to frame, and the gains are fitted to the tracks.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ..data.clips import ClipFrame
from .metrics import LUMA
from .sampling import blurred, inside, pixel_places, read_bilinear, read_nearest

PATCH = 12
PATCHES_ACROSS = 16
COARSE_WIDTH = 80
BEST_ACCURACY = 0.04  # pixels: aliasing leaves this much in the best of tracks
BIAS = 0.025  # pixels that do not average out, which makes the gain of slow motion unsure
PROPORTIONAL_ERROR = 0.02  # of a track's length, so that a few wild vectors cannot outvote the rest
STRAY_SHIFT = 0.12  # pixels by which a whole picture may seem to shake
AGREEING = 0.3  # pixels between a track and the fit
TEXTURED = 2  # levels by which a patch's brightness must spread
SPECKLED = 0.25  # of a patch's variance; if blurring leaves less, its detail is no larger than a pixel
FINALISTS, FINAL_STEPS = 8, 10


@dataclass(frozen=True)
class Fit:
    """Each array has x and y along its last axis. A doubt is a standard error, and infinite where nothing moved."""

    motion_gain: np.ndarray
    motion_doubt: np.ndarray
    jitter_gain: np.ndarray
    jitter_doubt: np.ndarray
    shifts: np.ndarray  # for each step, how far the whole picture moved beyond what the motion explains
    follows: bool  # most patches moved by the motion and that shift
    drift: float  # pixels each step that the typical patch keeps moving, with nothing to explain it
    scatter: float  # pixels by which the tracks of one step disagree. Aliasing can mislead all of them by as much
    shift_doubt: float  # pixels by which that scatter alone may move a shift
    as_given: np.ndarray  # for each step, the patches that moved just as the motion and the jitter say
    as_fitted: np.ndarray  # and those that moved by the fitted motion and the step's shift


class Tracker:
    """A step is a frame that follows another with no reset.

    `motion` is each step's, at the pixels of its patches. `textured` counts its patches that are not flat.
    """

    def __init__(self, frames: Sequence[ClipFrame]) -> None:
        height, width = frames[0].colour.shape[:2]
        self.size = np.array([width, height])
        self.steps = np.array([index for index in range(1, len(frames)) if not frames[index].reset], int)
        jitter = np.array([frame.jitter for frame in frames])
        self.jitter_steps = jitter[self.steps - 1] - jitter[self.steps]
        self.brightness = [_brightness(frame.colour) for frame in frames]
        self._fine = [blurred(plane, 2) for plane in self.brightness]
        self._shrink = max(width // COARSE_WIDTH, 1)
        self._coarse = [blurred(_shrunk(plane, self._shrink), 1) for plane in self._fine]
        spacing = max(PATCH, int(np.sqrt(width * height)) // PATCHES_ACROSS)
        corners = pixel_places(*((self.size - PATCH - 2) // spacing + 1)).reshape(-1, 1, 2) * spacing + 1
        self._places = corners + pixel_places(PATCH, PATCH).reshape(-1, 2)  # patches x pixels x 2
        self._columns, self._rows = self._places.astype(int).transpose(2, 0, 1)
        motion = np.array([frames[step].motion[self._rows, self._columns] for step in self.steps])
        sharp, soft = (
            np.array([planes[step][self._rows, self._columns].var(axis=1) for step in self.steps])
            for planes in (self.brightness, self._fine)
        )
        textured = soft > TEXTURED**2
        self.textured = textured.sum(axis=1)
        self.speckled = bool(np.sum(textured & (soft < SPECKLED * sharp)) > textured.sum() / 2)
        self.motion = np.nan_to_num(motion, posinf=0, neginf=0)

    def only(self, chosen: np.ndarray) -> "Tracker":
        """Of some of its steps, by their places in `steps`."""
        part = copy.copy(self)
        part.steps, part.jitter_steps = self.steps[chosen], self.jitter_steps[chosen]
        part.motion, part.textured = self.motion[chosen], self.textured[chosen]
        return part

    def light_ratios(self, frames: Sequence[ClipFrame], flow: np.ndarray) -> np.ndarray:
        """For each step, the stops by which the typical surface became brighter."""
        stops = []
        for step, each in zip(self.steps, flow, strict=True):
            now = (frames[step].colour[self._rows, self._columns] @ LUMA).mean(axis=1)
            before = (read_nearest(frames[step - 1].colour, self._places + each) @ LUMA).mean(axis=1)
            lit = (now > 0) & (before > 0) & np.isfinite(now + before)
            stops.append(np.median(np.log2(now[lit] / before[lit])) if lit.any() else 0)
        return np.array(stops)

    def fit(self, motion: np.ndarray, likely_gains: Sequence[np.ndarray]) -> Fit:
        gain, shifts = self._rough_gain(motion, likely_gains), np.zeros_like(self.jitter_steps)
        for _ in range(2):  # the second round starts from the first one's fit
            guesses = gain * motion + shifts[:, None, None]
            flow, variance = np.swapaxes(list(map(self._track, self.steps, guesses)), 0, 1)
            fit = _fit_gains(flow, variance, motion.mean(axis=2), self.jitter_steps, gain, self.textured.sum())
            gain, shifts = np.where(fit.motion_doubt < np.abs(fit.motion_gain), fit.motion_gain, gain), fit.shifts
        if self.speckled:  # such detail jumps by whole pixels, so its tracks agree with each other and are all wrong
            return replace(fit, scatter=max(fit.scatter, AGREEING), shift_doubt=max(fit.shift_doubt, AGREEING))
        return fit

    def _rough_gain(self, motion: np.ndarray, likely_gains: Sequence[np.ndarray]) -> np.ndarray:
        """Tracking reaches a pixel or two, so first find the units and signs that line small copies up best."""
        middle = PATCH * PATCH // 2 + PATCH // 2
        places, vectors = (self._places[:, middle] + 0.5) / self._shrink - 0.5, motion[:, :, middle] / self._shrink
        sizes = list(likely_gains)
        for shape in (np.ones(2), self.size):
            if typical := np.quantile(np.abs(vectors * shape).max(axis=2), 0.75):
                sizes += [shape * length / typical for length in np.geomspace(0.1, COARSE_WIDTH / 4, 40)]
        gains = np.array([size * signs for size in sizes for signs in product((1, -1), repeat=2)])
        errors = np.zeros(len(gains))
        for step, step_vectors in zip(self.steps, vectors, strict=True):
            before = read_bilinear(self._coarse[step - 1], places + gains[:, None] * step_vectors)
            errors += np.sqrt(np.abs(before - read_bilinear(self._coarse[step], places))).mean(axis=1)
        # One pixel of each patch is too few in a picture that is mostly dark, so whole patches choose among the best.
        finalists = np.concatenate([gains[: 4 * len(likely_gains)], gains[errors.argsort()[:FINALISTS]]])
        places, errors = (self._places[:, ::5] + 0.5) / self._shrink - 0.5, np.zeros(len(finalists))
        for index in np.argsort(-np.abs(motion[:, :, middle]).sum(axis=(1, 2)))[:FINAL_STEPS]:
            step, flow = self.steps[index], finalists[:, None, None] * motion[index, :, ::5] / self._shrink
            before = read_bilinear(self._coarse[step - 1], places + flow)
            errors += np.abs(before - read_bilinear(self._coarse[step], places)).mean(axis=(1, 2))
        errors[0] *= 0.95  # the vectors as they are win a near tie
        return finalists[errors.argmin()]

    def _track(self, step: int, guess: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Lucas-Kanade from `guess`: each patch's mean flow, and the variance of that."""
        now, before, rows, columns = self._fine[step], self._fine[step - 1], self._rows, self._columns
        along_x, along_y = (
            now[rows, columns + 1] - now[rows, columns - 1],
            now[rows + 1, columns] - now[rows - 1, columns],
        )
        slopes = _centred(np.stack([along_x, along_y], axis=-1) / 2)
        inverse = np.linalg.inv(slopes.swapaxes(1, 2) @ slopes + np.eye(2))
        offset = np.zeros((len(guess), 1, 2))
        for _ in range(5):
            places = self._places + guess + offset
            error = _centred(now[rows, columns] - read_bilinear(before, places))
            offset += np.clip(error[:, None] @ slopes @ inverse, -1, 1)
        # Blurring leaves about one independent error in ten pixels. Rounding to 8 bits is an error too.
        variance = 10 * (error.var(axis=1)[:, None] + 0.02) * inverse[:, [0, 1], [0, 1]] + BEST_ACCURACY**2
        lost = error.var(axis=1) > now[rows, columns].var(axis=1) / 2
        variance[lost | ~inside(before, places).all(axis=1)] = np.inf
        return guess.mean(axis=1) + offset[:, 0], variance


def _fit_gains(
    flow: np.ndarray,
    variance: np.ndarray,
    motion: np.ndarray,
    jitter_steps: np.ndarray,
    start: np.ndarray,
    textured: int,
) -> Fit:
    """The first three are steps x patches x 2."""
    causes = np.stack([motion, np.broadcast_to(jitter_steps[:, None], motion.shape)], axis=-1)
    tracked = variance < AGREEING**2

    def regress(free_shifts: bool) -> np.ndarray:
        axes = ((causes[:, :, axis], flow[..., axis], variance[..., axis], start[axis]) for axis in (0, 1))
        return np.stack([_regress(*axis, free_shifts) for axis in axes], axis=-1)

    def shifts_at(gain: np.ndarray) -> np.ndarray:
        return np.ma.median(np.ma.masked_array(flow - gain * motion, ~tracked), axis=1).filled(0)

    (motion_gain, jitter_gain), (motion_doubt, jitter_doubt) = regress(False)

    def shaking(gain: np.ndarray) -> float:
        return spread(shifts_at(gain) - jitter_gain * jitter_steps)

    if shaking(motion_gain) > STRAY_SHIFT:
        # Shaking that the jitter does not explain would be put down to the motion.
        (free_gain, _), (free_doubt, _) = regress(True)
        free_gain = np.where(free_doubt < np.abs(free_gain) / 4, free_gain, motion_gain)
        if shaking(free_gain) < 1.5 * shaking(motion_gain):
            motion_gain, motion_doubt = free_gain, np.where(free_gain == motion_gain, motion_doubt, free_doubt)
    left_over, shifts = flow - motion_gain * motion, shifts_at(motion_gain)
    agreeing = tracked & (np.abs(left_over - shifts[:, None]) < AGREEING)
    follows = bool(agreeing.sum() > tracked.sum() / 2 and agreeing.any(axis=2).sum() > textured / 10)
    stray = np.ma.masked_array(left_over - shifts[:, None], ~tracked).mean(axis=0)
    stray += (shifts - jitter_gain * jitter_steps).mean(axis=0)
    drift = float(np.ma.median(np.abs(stray).max(axis=1)) or 0)
    scatter = float(np.ma.median(np.ma.masked_array(np.abs(left_over - shifts[:, None]), ~tracked)) or 0)
    shift_doubt = scatter * (0.5 + 3 / np.sqrt(max(tracked.sum(axis=1).mean(), 1)))
    as_given = tracked & (np.abs(flow - motion - jitter_steps[:, None]) < AGREEING)
    counts = (each.all(axis=2).sum(axis=1) for each in (as_given, agreeing))
    return Fit(
        motion_gain, motion_doubt, jitter_gain, jitter_doubt, shifts, follows, drift, scatter, shift_doubt, *counts
    )


def _regress(causes: np.ndarray, flow: np.ndarray, variance: np.ndarray, start: float, free_shifts: bool) -> np.ndarray:
    """The two gains, then their doubts. Tracks that fit badly, such as those of particles, lose their weight.

    With `free_shifts`, only differences within a step count, which leaves the jitter's gain meaningless.
    """
    units = np.sqrt(np.mean(causes**2, axis=(0, 1)))
    causes, gains = causes / np.where(units, units, 1), np.array([start, 0]) * units
    for reach in np.geomspace(30, 1, 12):
        weight = 1 / (variance + (PROPORTIONAL_ERROR * flow) ** 2 + (flow - causes @ gains) ** 2 / reach)
        if free_shifts:
            share = weight / (weight.sum(axis=1, keepdims=True) + 1e-9)
            causes = causes - np.einsum("sp,spi->si", share, causes)[:, None]
            flow = flow - np.einsum("sp,sp->s", share, flow)[:, None]
        normal = np.einsum("sp,spi,spj->sij", weight, causes, causes) + 1e-6 * np.eye(2)
        moment = np.einsum("sp,spi,sp->si", weight, causes, flow)
        gains = np.linalg.solve(normal.sum(axis=0), moment.sum(axis=0))
    # The patches of one step err together, so the doubt comes from leaving out one step at a time.
    others = np.linalg.solve(normal.sum(axis=0) - normal, (moment.sum(axis=0) - moment)[..., None])[..., 0]
    from_bias = BIAS**2 * (1 + weight.sum()) * np.diag(np.linalg.inv(normal.sum(axis=0)))
    doubts = np.sqrt((len(others) - 1) * others.var(axis=0) + from_bias)
    return np.divide([gains, doubts], units, out=np.array([[1, 1], [np.inf, np.inf]]), where=units > 0)


def spread(shifts: np.ndarray) -> float:
    """Like an RMS, but one bad step, such as a cut, does not move it."""
    return float(np.quantile(np.abs(shifts), 0.7))


def _brightness(colour: np.ndarray) -> np.ndarray:
    """In levels of about 0..255. HDR is metered and compressed, so that highlights do not outweigh the rest."""
    luma = colour @ LUMA.astype(np.float32)
    if colour.dtype == np.uint8:
        return luma
    luma = np.nan_to_num(luma, posinf=0).clip(0)
    typical = max(np.median(luma[::2, ::2]), luma.mean() / 64)  # the median of a night sky is black
    return 255 * np.sqrt(luma / (luma + 4 * typical + 1e-30))


def _shrunk(plane: np.ndarray, factor: int) -> np.ndarray:
    rows, columns = max(plane.shape[0] // factor, 1), plane.shape[1] // factor
    return plane[: rows * factor, : columns * factor].reshape(rows, -1, columns, factor).mean(axis=(1, 3))


def _centred(patches: np.ndarray) -> np.ndarray:
    """So that a change of light is not taken for motion."""
    return patches - patches.mean(axis=1, keepdims=True)
