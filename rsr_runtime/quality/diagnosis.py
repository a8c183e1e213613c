"""Finding a wrong integration in a clip, and naming the setting that mends it."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from ..data.clips import Clip, ClipFrame
from ..errors import InputError
from ..frames.depth import DepthConvention, unit_depth
from .depth_order import greater_is_farther, uncovered_votes
from .flow import STRAY_SHIFT, Fit, Tracker, spread
from .jitter_leak import likeliest_leak, smoothing

MIN_STEPS, MAX_FRAMES, MIN_SIDE = 5, 32, 32
MOTION_TOLERANCE, JITTER_TOLERANCE = 0.08, 0.2  # shares of a gain
MAX_DRIFT = 0.33  # pixels each frame
SOME_SMOOTHING, CLEAR_SMOOTHING = 0.15, 1.0
MIN_PATCHES = 30
PIXELS = "render pixels"

Units = Mapping[str, np.ndarray]
"""For each unit's name, the gain that turns it into render pixels."""


class Finding(NamedTuple):
    subject: str
    verdict: Literal["ok", "wrong", "unknown"]
    text: str
    remedy: str = ""


def diagnose(clip: Clip) -> list[Finding]:
    frames = [clip[index] for index in range(min(len(clip), MAX_FRAMES))]
    if sum(not frame.reset for frame in frames[1:]) < MIN_STEPS or min(clip.render_size) < MIN_SIDE:
        raise InputError(
            f"{clip.folder} is too little to check; record {MIN_STEPS + 1} or more frames in a row, "
            f"with no reset and {MIN_SIDE} pixels or more a side"
        )
    tracker, units = Tracker(frames), _units(clip)
    if tracker.textured < MIN_PATCHES:
        return [Finding("colour", "unknown", "the picture is too flat to follow", "record a lit, textured scene")]

    fit = tracker.fit(tracker.motion, list(units.values()))
    findings = []
    leak, certain = _jitter_in_motion(tracker, fit, units)
    if leak is not None:
        fit = tracker.fit(tracker.motion - leak * tracker.jitter_steps[:, None, None], list(units.values()))
        remedy = "compute it from this frame's and the last frame's matrices, both without jitter"
        findings.append(Finding("motion", "wrong", "it has the jitter left in", remedy))
    motion = _motion_finding(fit, frames, units, clip.motion_scale)
    blank = not tracker.motion.any()
    if fit.follows and not blank and _stray(fit, tracker) > STRAY_SHIFT:
        motion = Finding("motion", "unknown", "it cannot be measured until the jitter fits")
    if motion.verdict == "wrong" or not findings:
        findings.append(motion)
    if not fit.follows or (blank and motion.verdict == "wrong"):
        jitter = Finding("jitter", "unknown", "it cannot be measured until the motion fits")
    else:
        jitter = _jitter_finding(fit, tracker, np.array([frame.jitter for frame in frames]), units)
    if not certain:
        text = f"{jitter.text}, or else the motion has the jitter left in"
        jitter = jitter._replace(text=text, remedy="record with a steadier camera, to tell which")
    return [jitter, *findings, _depth_finding(frames, clip.depth_convention, tracker, fit, 0 if leak is None else leak)]


def _units(clip: Clip) -> Units:
    size = np.array(clip.render_size, float)
    units = {PIXELS: np.ones(2), "UV units": size, "clip-space units (NDC)": size / 2}
    if clip.display_size and clip.display_size != clip.render_size:
        units["display pixels"] = size / clip.display_size
    return units


def _near(measured: np.ndarray, expected: np.ndarray | float, tolerance: float | np.ndarray) -> bool:
    return bool(np.all(np.abs(measured - expected) <= tolerance * np.abs(expected)))


def _explain(gain: np.ndarray, doubt: np.ndarray, units: Units, tolerance: float) -> tuple[np.ndarray, list[str]]:
    """The likeliest exact gain, and the mistakes that it stands for. An unmeasured axis takes the other's units."""
    known = doubt < np.abs(gain) / 4
    if not known.any():
        return np.ones(2), []
    signs = np.where(known, np.sign(gain), 1)
    slack = tolerance + 2 * doubt[known] / np.abs(gain[known])
    plain = {f"{factor} times its true size": np.full(2, 1 / factor) for factor in (2, 0.5)}
    for name, size in [*units.items(), *plain.items()]:
        if _near(np.abs(gain[known]), size[known], slack):
            mistakes = [] if name == PIXELS else [f"is in {name}" if name in units else f"is {name}"]
            break
    else:
        size, mistakes = np.where(known, np.abs(gain), np.abs(gain[known]).mean()), ["has the wrong scale"]
        size = np.array([float(f"{value:.3g}") for value in size])
    if (signs < 0).any():
        mistakes.append("is reversed" if (signs < 0).all() else f"has its {'xy'[signs.argmin()]} flipped")
    return size * signs, mistakes


def _motion_finding(fit: Fit, frames: Sequence[ClipFrame], units: Units, scale: np.ndarray) -> Finding:
    contract = "give where each surface was in the last frame less where it is now, or pass reprojection="
    if not all(np.isfinite(frame.motion).all() for frame in frames[1:]):
        return Finding("motion", "wrong", "it holds NaN or infinity", "clear the buffer, and guard the division by w")
    blank = not any(frame.motion.any() for frame in frames)
    # Skies and water drift in a right clip too. Jitter that was not given adds up to a pixel at most.
    drifting = fit.drift > (STRAY_SHIFT if blank else MAX_DRIFT) + 1 / len(fit.shifts)
    if not fit.follows or drifting:
        text = "it is zero, but the picture moves" if blank else "no scale or sign makes it fit the picture"
        return Finding("motion", "wrong", text, contract)
    gain, mistakes = _explain(fit.motion_gain, fit.motion_doubt, units, MOTION_TOLERANCE)
    unmeasured = " or ".join(np.array(["x", "y"])[fit.motion_doubt >= np.abs(fit.motion_gain) / 4])
    if mistakes:
        remedy = f"pass motion_scale={_pair(gain * scale)}"
        if not _near(np.abs(gain), 1, 0):
            remedy += " at this render size"
        caveat = f" (too little moves along {unmeasured} to check that axis)" if unmeasured else ""
        return Finding("motion", "wrong", "it " + " and ".join(mistakes) + caveat, remedy)
    if unmeasured:
        remedy = "record while the camera turns both sideways and upwards"
        text = "it is zero everywhere" if blank else f"too little moves along {unmeasured}"
        return Finding("motion", "unknown", text, remedy)
    return Finding("motion", "ok", f"the picture moves by {_measured(fit.motion_gain)} times the vectors")


def _jitter_finding(fit: Fit, tracker: Tracker, jitter: np.ndarray, units: Units) -> Finding:
    def wrong(text: str, remedy: str) -> Finding:
        return Finding("jitter", "wrong", text, remedy)

    draw = "draw each frame with jittered_projection(projection, jitter_offset(...), ...), and pass that jitter"
    shaking = spread(fit.shifts) > STRAY_SHIFT
    if not tracker.jitter_steps.any(axis=0).all():
        if shaking and not tracker.jitter_steps.any():
            return wrong("none is given, but the picture is jittered", "pass the jitter that each frame was drawn with")
        return wrong("there is none, or it does not change along both axes", draw)

    stray = _stray(fit, tracker)
    for lag, whose in ((1, "the last frame's"), (-1, "the next frame's")):
        drawn = np.roll(jitter, -lag, axis=0)
        if spread(fit.shifts - (drawn[tracker.steps - 1] - drawn[tracker.steps])) < min(stray / 2, STRAY_SHIFT):
            return wrong(f"each frame has {whose} jitter", "pass the jitter that this frame was drawn with")
    if stray > STRAY_SHIFT:
        return wrong("the picture shifts, but not by the jitter given", draw)
    reach = np.abs(fit.jitter_gain) * np.ptp(jitter, axis=0)
    if reach.max() < 0.15:
        return wrong("the picture is not jittered", draw)

    gain, mistakes = _explain(fit.jitter_gain, fit.jitter_doubt, units, JITTER_TOLERANCE)
    if mistakes:
        return wrong("it " + " and ".join(mistakes), f"multiply the jitter that you pass by {_pair(gain)}")
    if np.abs(jitter).max() > 0.51 or reach.min() < 0.35:
        return wrong(f"it runs from {jitter.min():.2f} to {jitter.max():.2f}, and must span -0.5 to 0.5", draw)
    if (fit.jitter_doubt >= np.abs(fit.jitter_gain) / 4).any():
        return Finding("jitter", "unknown", "its effect is lost in the picture's other changes", "record more frames")
    return Finding("jitter", "ok", f"the picture shifts by {_measured(fit.jitter_gain)} times the jitter")


def _jitter_in_motion(tracker: Tracker, fit: Fit, units: Units) -> tuple[np.ndarray | None, bool]:
    """The leak if there is one, and whether that is certain."""
    if _near(fit.jitter_gain, 1, JITTER_TOLERANCE) and fit.jitter_doubt.max() < JITTER_TOLERANCE / 2:
        return None, True
    gain, _ = _explain(fit.motion_gain, fit.motion_doubt, units, MOTION_TOLERANCE)
    lacking = 1 - fit.jitter_gain  # what the picture seems to lack is what the vectors would hold
    if _near(np.abs(lacking), 1, JITTER_TOLERANCE) and fit.jitter_doubt.max() < JITTER_TOLERANCE:
        evidence = smoothing(tracker, np.sign(lacking) / gain)
        return np.sign(lacking) / gain if evidence > SOME_SMOOTHING else None, abs(evidence) > SOME_SMOOTHING
    leak = likeliest_leak(tracker)  # at rest the vectors hold nothing else, and the fit says nothing
    return leak if smoothing(tracker, leak) > CLEAR_SMOOTHING else None, True


def _depth_finding(
    frames: Sequence[ClipFrame], convention: DepthConvention, tracker: Tracker, fit: Fit, leak: np.ndarray | float
) -> Finding:
    def read(index: int) -> np.ndarray:
        return np.nan_to_num(unit_depth(frames[index].depth, convention.low_24_bits), posinf=1e30).astype(np.float32)

    samples = np.array([read(step)[::4, ::4] for step in tracker.steps])
    if not np.ptp(samples):
        return Finding("depth", "unknown", "it has one value everywhere", "in a 3D game, read it before it is cleared")
    if np.median(samples) > 1 and convention.kind != "linear":
        return Finding(
            "depth", "wrong", "it holds distances", 'pass depth_convention=DepthConvention("linear", near=...)'
        )
    votes = np.zeros(2, int)
    for step, jitter_step, shift in zip(tracker.steps, tracker.jitter_steps, fit.shifts, strict=True):
        motion = np.nan_to_num(frames[step].motion, posinf=0, neginf=0) - leak * jitter_step
        if fit.follows:
            votes += uncovered_votes(read(step), read(step - 1), fit.motion_gain * motion + shift)
    if not (order := greater_is_farther(votes, samples)):
        return Finding("depth", "unknown", "nothing shows which end is near", "record while walking past something")
    farther, evidence = order
    if farther == (convention.kind != "reversed"):
        return Finding("depth", "ok", evidence)
    remedy = f'pass depth_convention=DepthConvention("{"standard" if farther else "reversed"}")'
    return Finding("depth", "wrong", f"it is the wrong way round: {evidence}", remedy)


def _stray(fit: Fit, tracker: Tracker) -> float:
    """How much the picture shakes beyond any multiple of the jitter."""
    stray = fit.shifts - fit.jitter_gain * tracker.jitter_steps
    return spread(np.diff(stray, axis=0)) / np.sqrt(2)  # a slow drift is the motion's fault


def _pair(values: np.ndarray) -> str:
    return f"({values[0]:.4g}, {values[1]:.4g})"


def _measured(gain: np.ndarray) -> str:
    return f"({gain[0]:.2f}, {gain[1]:.2f})"
