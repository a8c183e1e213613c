"""What a fit of the picture says of the jitter, motion and exposure, and the setting that mends a fault."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from ..data.clips import ClipFrame
from .flow import STRAY_SHIFT, Fit, Tracker, spread
from .jitter_leak import likeliest_leak, smoothing

MOTION_TOLERANCE, JITTER_TOLERANCE = 0.08, 0.2  # shares of a gain
MAX_DRIFT = 0.33  # pixels each frame
SOME_SMOOTHING, CLEAR_SMOOTHING = 0.15, 1.0
MIN_STOPS = 0.05
UNRELATED_JITTER = "the picture shifts, but not by the jitter given"
WRONG_SCALE = "has the wrong scale"
LARGER_SHAPES = "record a lit scene with larger shapes and textures"

Units = Mapping[str, np.ndarray]
"""For each unit's name, the gain that turns it into the right one, which is the first."""


class Finding(NamedTuple):
    subject: str
    verdict: Literal["ok", "wrong", "unknown"]
    text: str
    remedy: str = ""
    frames: str = ""  # unless it holds for the whole clip

    def in_frames(self, frames: str) -> "Finding":
        return self._replace(text=f"in frames {frames}, {self.text}", frames=frames)


def units_of(
    size: tuple[int, ...], other: tuple[int, int] | None, names: tuple[str, str] = ("render", "display")
) -> Units:
    """Of vectors whose picture has `size`. The first are the right ones."""
    pixels = np.array(size, float)
    units = {f"{names[0]} pixels": np.ones(2), "UV units": pixels, "clip-space units (NDC)": pixels / 2}
    return units | ({f"{names[1]} pixels": pixels / other} if other and other != size else {})


def is_near(measured: np.ndarray, expected: np.ndarray | float, tolerance: float | np.ndarray) -> bool:
    return bool(np.all(np.abs(measured - expected) <= tolerance * np.abs(expected)))


def explain(gain: np.ndarray, doubt: np.ndarray, units: Units, tolerance: float) -> tuple[np.ndarray, list[str]]:
    """The likeliest exact gain, and the mistakes that it stands for. An unmeasured axis takes the other's units."""
    known = doubt < np.abs(gain) / 4
    if not known.any():
        return np.ones(2), []
    signs = np.where(known, np.sign(gain), 1)
    slack = tolerance + 2 * doubt[known] / np.abs(gain[known])
    plain = {f"{factor} times its true size": np.full(2, 1 / factor) for factor in (2, 0.5)}
    for name, size in [*units.items(), *plain.items()]:
        if is_near(np.abs(gain[known]), size[known], slack):
            mistakes = [] if name == next(iter(units)) else [f"is in {name}" if name in units else f"is {name}"]
            break
    else:
        size, mistakes = np.where(known, np.abs(gain), np.abs(gain[known]).mean()), [WRONG_SCALE]
        size = np.array([float(f"{value:.3g}") for value in size])
    if (signs < 0).any():
        mistakes.append("is reversed" if (signs < 0).all() else f"has its {'xy'[signs.argmin()]} flipped")
    return size * signs, mistakes


def motion_finding(
    fit: Fit, tracker: Tracker, frames: Sequence[ClipFrame], units: Units, scale: np.ndarray
) -> tuple[Finding, np.ndarray]:
    """Also the gain that makes the vectors right, as far as is known."""
    doubt = _doubt_beside_aliasing(
        fit.motion_gain, fit.motion_doubt, np.abs(tracker.motion).mean(axis=(0, 1, 2)), fit.scatter, MOTION_TOLERANCE
    )
    gain, mistakes = explain(fit.motion_gain, doubt, units, MOTION_TOLERANCE)
    unmeasured = " or ".join(np.array(["x", "y"])[doubt >= np.abs(fit.motion_gain) / 4])
    return _motion_verdict(fit, tracker, frames, gain, scale, mistakes, unmeasured), gain


def _doubt_beside_aliasing(
    gain: np.ndarray, doubt: np.ndarray, length: np.ndarray, error: float, tolerance: float
) -> np.ndarray:
    """Thin things and moiré mislead all tracks alike. A gain that only such an `error` parts from 1 is not known."""
    is_off = np.abs(gain - 1) > tolerance + 2 * doubt / np.maximum(np.abs(gain), 1e-9)
    return np.where(is_off & (np.abs(gain - 1) * length < error), np.inf, doubt)


def _motion_verdict(
    fit: Fit,
    tracker: Tracker,
    frames: Sequence[ClipFrame],
    gain: np.ndarray,
    scale: np.ndarray,
    mistakes: list[str],
    unmeasured: str,
) -> Finding:
    contract = "give where each surface was in the last frame less where it is now, or pass reprojection="
    if not all(np.isfinite(frame.motion).all() for frame in frames[1:]):
        return Finding("motion", "wrong", "it holds NaN or infinity", "clear the buffer, and guard the division by w")
    blank = not any(frame.motion.any() for frame in frames)
    # Skies and water drift in a right clip too. Jitter that was not given adds up to a pixel at most.
    drifting = fit.drift > (STRAY_SHIFT if blank else MAX_DRIFT) + 1 / len(fit.shifts)
    if tracker.speckled and (not fit.follows or WRONG_SCALE in mistakes or (drifting and fit.drift < 1)):
        return Finding("motion", "unknown", "the picture's detail is too fine to follow", LARGER_SHAPES)
    if not fit.follows or drifting:
        text = "it is zero, but the picture moves" if blank else "no scale or sign makes it fit the picture"
        return Finding("motion", "wrong", text, contract)
    if mistakes:
        remedy = f"pass motion_scale={_pair(gain * scale)}"
        if not is_near(np.abs(gain), 1, 0):
            remedy += " at this render size"
        caveat = f" (too little moves along {unmeasured} to check that axis)" if unmeasured else ""
        return Finding("motion", "wrong", "it " + " and ".join(mistakes) + caveat, remedy)
    if unmeasured:
        remedy = "record while the camera turns both sideways and upwards"
        text = "it is zero everywhere" if blank else f"too little moves along {unmeasured}"
        return Finding("motion", "unknown", text, remedy)
    return Finding("motion", "ok", f"the picture moves by {_measured(fit.motion_gain)} times the vectors")


def jitter_finding(
    fit: Fit, tracker: Tracker, passed: np.ndarray, frames: Sequence[ClipFrame], units: Units
) -> Finding:
    """`passed` is the jitter as it was recorded, each in its own frame's pixels."""

    def wrong(text: str, remedy: str) -> Finding:
        return Finding("jitter", "wrong", text, remedy)

    draw = "draw each frame with jittered_projection(projection, jitter_offset(...), ...), and pass that jitter"
    jitter, shaking = np.array([frame.jitter for frame in frames]), spread(fit.shifts) > STRAY_SHIFT
    hidden = Finding("jitter", "unknown", "the picture shows too little of it", LARGER_SHAPES)
    if not tracker.jitter_steps.any(axis=0).all():
        if shaking and not tracker.jitter_steps.any():
            return wrong("none is given, but the picture is jittered", "pass the jitter that each frame was drawn with")
        return wrong("there is none, or it does not change along both axes", draw)

    stray = stray_shift(fit, tracker)
    for lag, whose in ((1, "the last frame's"), (-1, "the next frame's")):
        drawn = np.roll(jitter, -lag, axis=0)
        if spread(fit.shifts - (drawn[tracker.steps - 1] - drawn[tracker.steps])) < min(stray / 2, STRAY_SHIFT):
            return wrong(f"each frame has {whose} jitter", "pass the jitter that this frame was drawn with")
    if stray > STRAY_SHIFT:
        return wrong(UNRELATED_JITTER, draw) if stray > fit.shift_doubt and not tracker.speckled else hidden
    length = np.abs(tracker.jitter_steps).mean(axis=0)
    doubt = _doubt_beside_aliasing(fit.jitter_gain, fit.jitter_doubt, length, fit.shift_doubt, JITTER_TOLERANCE)
    if np.isinf(doubt).all():
        return hidden
    reach = np.abs(fit.jitter_gain) * np.ptp(jitter, axis=0)
    if reach.max() < 0.15:
        return wrong("the picture is not jittered", draw)

    gain, mistakes = explain(fit.jitter_gain, doubt, units, JITTER_TOLERANCE)
    if mistakes:
        return wrong("it " + " and ".join(mistakes), f"multiply the jitter that you pass by {_pair(gain)}")
    if np.abs(passed).max() > 0.51 or (np.abs(gain) * np.ptp(passed, axis=0)).min() < 0.35:
        return wrong(f"it runs from {passed.min():.2f} to {passed.max():.2f}, and must span -0.5 to 0.5", draw)
    if (doubt >= np.abs(fit.jitter_gain) / 4).any():
        return hidden
    return Finding("jitter", "ok", f"the picture shifts by {_measured(fit.jitter_gain)} times the jitter")


def jitter_in_motion(tracker: Tracker, fit: Fit, units: Units) -> tuple[np.ndarray | None, bool]:
    """The leak if there is one, and whether that is certain."""
    if is_near(fit.jitter_gain, 1, JITTER_TOLERANCE) and fit.jitter_doubt.max() < JITTER_TOLERANCE / 2:
        return None, True
    gain, _ = explain(fit.motion_gain, fit.motion_doubt, units, MOTION_TOLERANCE)
    lacking = 1 - fit.jitter_gain  # what the picture seems to lack is what the vectors would hold
    if is_near(np.abs(lacking), 1, JITTER_TOLERANCE) and fit.jitter_doubt.max() < JITTER_TOLERANCE:
        evidence = smoothing(tracker, np.sign(lacking) / gain)
        return np.sign(lacking) / gain if evidence > SOME_SMOOTHING else None, abs(evidence) > SOME_SMOOTHING
    leak = likeliest_leak(tracker)  # at rest the vectors hold nothing else, and the fit says nothing
    return leak if smoothing(tracker, leak) > CLEAR_SMOOTHING else None, True


def exposure_findings(tracker: Tracker, frames: Sequence[ClipFrame], flow: np.ndarray) -> list[Finding]:
    """Only of a `pre_exposure` that changes and is wrong: light that changes by itself may be the scene's own."""
    levels = np.log2([frame.pre_exposure for frame in frames])
    declared = levels[tracker.steps] - levels[tracker.steps - 1]
    if frames[0].colour.dtype.kind != "f" or np.abs(declared).max() < MIN_STOPS:
        return []
    seen = tracker.light_ratios(frames, flow)
    changing = np.abs(declared) > np.abs(declared).max() / 3
    gain = np.median(seen[changing] / declared[changing])
    if gain > 0.5 or np.abs(declared[changing]).mean() < 2 * np.abs(seen - gain * declared)[changing].mean():
        return []
    text = "is the inverse of" if gain < -0.5 else "changes, but not with"
    remedy = "pass what this frame's colour was multiplied by"
    return [Finding("exposure", "wrong", f"pre_exposure {text} the light", remedy)]


def stray_shift(fit: Fit, tracker: Tracker) -> float:
    """How much the picture shakes beyond any multiple of the jitter."""
    stray = fit.shifts - fit.jitter_gain * tracker.jitter_steps
    return spread(np.diff(stray, axis=0)) / np.sqrt(2)  # a slow drift is the motion's fault


def _pair(values: np.ndarray) -> str:
    return f"({values[0]:.4g}, {values[1]:.4g})"


def _measured(gain: np.ndarray) -> str:
    return f"({gain[0]:.2f}, {gain[1]:.2f})"
