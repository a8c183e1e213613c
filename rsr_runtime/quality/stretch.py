"""Judging some consecutive frames of a clip: each input in turn, as far as the others allow."""

from collections.abc import Callable, Sequence

import numpy as np

from ..data.clips import Clip, ClipFrame
from ..frames.depth import DepthConvention, unit_depth
from .depth_order import greater_is_farther, turns_round, uncovered_votes
from .findings import (
    MOTION_TOLERANCE,
    UNRELATED_JITTER,
    Finding,
    explain,
    exposure_findings,
    is_near,
    jitter_finding,
    jitter_in_motion,
    motion_finding,
    stray_shift,
    units_of,
)
from .flow import STRAY_SHIFT, Fit, Tracker
from .outlines import coincide, displacement, outlines

MIN_PATCHES = 30
LAPSE, MIN_AGREEING, LONG_LAPSE = 0.3, 12, 4  # a share of the usual agreement; patches; steps
VOTING_PIXELS = 2_000_000  # of depth, over all the steps that are asked what hides what

Flow = Callable[[int], np.ndarray]
"""For a step, by its place in the tracker's: where each pixel lay in the last frame, less where it is."""

UNTIL_MOTION_FITS = Finding("jitter", "unknown", "it cannot be measured until the motion fits")


class Stretch:
    """`frames` are the clip's `recorded` ones, all at one size and with their motion in its pixels."""

    def __init__(self, clip: Clip, numbers: range, recorded: Sequence[ClipFrame], frames: Sequence[ClipFrame]) -> None:
        self._clip, self._numbers, self._frames = clip, numbers, frames
        self._tracker = Tracker(frames)
        self._units = units_of(frames[0].size, clip.display_size)
        self._motion_units = self._units
        if recorded[0].motion.shape[1::-1] != recorded[0].size:
            self._motion_units = units_of(recorded[0].motion.shape[1::-1], recorded[0].size, ("display", "render"))

    def findings(self) -> list[Finding]:
        tracker, frames, units = self._tracker, self._frames, self._motion_units
        if tracker.textured.sum() < MIN_PATCHES:
            return [Finding("colour", "unknown", "the picture is too flat to follow", "record a lit, textured scene")]

        vectors, findings = tracker.motion, []
        fit = tracker.fit(vectors, list(units.values()))
        leak, certain = jitter_in_motion(tracker, fit, units)
        if leak is not None:
            fit = tracker.fit(vectors - leak * tracker.jitter_steps[:, None, None], list(units.values()))
            findings.append(self._leak_finding(leak * fit.motion_gain))
        motion, gain = motion_finding(fit, tracker, frames, units, self._clip.motion_scale)
        blank = not vectors.any()
        if fit.follows and not blank and stray_shift(fit, tracker) > max(STRAY_SHIFT, fit.shift_doubt):
            motion = Finding("motion", "unknown", "it cannot be measured until the jitter fits")
        if not fit.follows and motion.verdict == "unknown":
            jitter = motion._replace(subject="jitter")
        elif not fit.follows or (blank and motion.verdict == "wrong"):
            jitter = UNTIL_MOTION_FITS
        else:
            jitter = jitter_finding(fit, tracker, self._clip.jitter[self._numbers], frames, self._units)
        if not certain:
            text = f"{jitter.text}, or else the motion has the jitter left in"
            jitter = jitter._replace(text=text, remedy="record with a steadier camera, to tell which")
        if not findings and motion.verdict != "wrong" and (lapse := self._lapse(fit)):
            if jitter.verdict != "wrong":
                jitter, motion = (lapse if lapse.subject == each.subject else each for each in (jitter, motion))
            elif jitter.text == UNRELATED_JITTER and (lapse.subject, lapse.verdict) == ("motion", "wrong"):
                jitter, motion = UNTIL_MOTION_FITS, lapse

        shifts = tracker.jitter_steps if jitter.verdict != "wrong" else fit.shifts
        gain = gain if motion.verdict == "wrong" else np.ones(2)

        def flow_at(index: int) -> np.ndarray:
            given = np.nan_to_num(frames[tracker.steps[index]].motion, posinf=0, neginf=0)
            return gain * (given - (0 if leak is None else leak) * tracker.jitter_steps[index]) + shifts[index]

        depths = [_depth_values(frame, self._clip.depth_convention) for frame in frames]
        misfit, turned, shown = self._outline_faults(depths)
        depth = self._depth_finding(depths, misfit, shown, flow_at if fit.follows else None)
        if turned:
            motion = Finding("motion", "wrong", f"its picture is {turned}", _read_like_the_colour(turned))
        if motion.verdict == "wrong" or not findings:
            findings.append(motion)
        flow = gain * vectors + shifts[:, None, None]
        return [jitter, *findings, depth, *(exposure_findings(tracker, frames, flow) if fit.follows else [])]

    def _outline_faults(self, depths: Sequence[np.ndarray]) -> tuple[str | None, str | None, bool]:
        """How the depth's picture is misplaced, how the motion's is, and whether the depth's outlines show at all."""
        is_distance = self._clip.depth_convention.kind == "linear"
        depth = outlines([1 / np.maximum(each, 1e-6) for each in depths] if is_distance else depths)
        colour, motion = outlines(self._tracker.brightness), outlines([frame.motion for frame in self._frames])
        of_depth, of_motion = displacement(depth, colour), displacement(motion, colour)
        if not (of_depth or of_motion):
            if coincide(depth, colour):
                of_motion = displacement(motion, depth, or_in_time=False)
            else:
                of_depth = displacement(depth, motion, or_in_time=False)
        return of_depth, of_motion, coincide(depth, colour) or coincide(depth, motion)

    def _leak_finding(self, leak: np.ndarray) -> Finding:
        is_change_of_jitter = bool(is_near(np.abs(leak), 1, 0.3) and ((leak < 0) == self._clip.jittered_motion).all())
        if is_change_of_jitter and self._clip.jittered_motion:
            return Finding("motion", "wrong", "it has no jitter in it to take out", "leave out jittered_motion")
        remedy = "compute it from this frame's and the last frame's matrices, both without jitter"
        remedy = f"pass jittered_motion=True, or {remedy}" if is_change_of_jitter else remedy
        return Finding("motion", "wrong", "it has the jitter left in", remedy)

    def _lapse(self, fit: Fit) -> Finding | None:
        """A fault of a few steps, which the fit of the whole stretch passes over."""
        tracker = self._tracker
        usual = np.quantile(fit.as_given / np.maximum(tracker.textured, 1), 0.75) * tracker.textured
        lapses = np.flatnonzero((usual >= MIN_AGREEING) & (fit.as_given < LAPSE * usual))
        if not lapses.size:
            return None
        chosen = np.resize(lapses, max(lapses.size, 2))  # a doubt takes two steps
        part = tracker.only(chosen)
        own = part.fit(part.motion, list(self._motion_units.values()))
        apart = (own.motion_gain - 1) * part.motion.mean(axis=(1, 2)) + own.shifts - part.jitter_steps
        beyond_aliasing = (np.abs(apart).max(axis=1) > 1) | (not tracker.speckled)
        fits = own.as_fitted > np.maximum(2 * LAPSE * usual[chosen], 3 * fit.as_given[chosen])
        explained = chosen[fits & beyond_aliasing]
        numbers = np.add(tracker.steps[explained if explained.size else lapses], self._numbers[0])
        frames = f"{numbers.min()} to {numbers.max()}"
        if explained.size:
            shaken = np.abs(own.shifts - part.jitter_steps).max() > 2 * STRAY_SHIFT
            moved = explain(own.motion_gain, own.motion_doubt, self._motion_units, MOTION_TOLERANCE)[1]
            subject = "jitter" if shaken and not moved and part.motion.any() else "motion"
            remedy = "keep one convention in every frame, and give reset at a cut"
            return Finding(subject, "wrong", "it does not fit the picture as in the others", remedy).in_frames(frames)
        if np.convolve((usual >= MIN_AGREEING) & (fit.as_given < usual / 10), np.ones(LONG_LAPSE)).max() == LONG_LAPSE:
            remedy = "look at those frames, or check a clip without them"
            return Finding("motion", "unknown", "the picture cannot be followed", remedy).in_frames(frames)
        return None

    def _depth_finding(
        self, depths: Sequence[np.ndarray], misfit: str | None, shown: bool, flow: Flow | None
    ) -> Finding:
        """`shown` says that its outlines are the picture's, and `misfit` how they are not."""
        kind, steps = self._clip.depth_convention.kind, self._tracker.steps
        samples = np.array([depth[::4, ::4] for depth in depths])
        if not np.ptp(samples[steps]):
            remedy = "in a 3D game, read it before it is cleared"
            return Finding("depth", "unknown", "it has one value everywhere", remedy)
        if np.median(samples) > 1 and kind != "linear":
            remedy = 'pass depth_convention=DepthConvention("linear", near=...)'
            return Finding("depth", "wrong", "it holds distances", remedy)
        if misfit:
            return Finding("depth", "wrong", f"it is {misfit}", _read_like_the_colour(misfit))
        for step in steps:
            if turns_round(samples[step], samples[step - 1]):
                text = f"it turns round at frame {self._numbers[step]}"
                return Finding("depth", "wrong", text, "keep one convention in every frame")
        stands_still = all(np.array_equal(samples[step], samples[step - 1]) for step in steps)
        if shown and stands_still and flow and sum(np.abs(flow(index)).mean() for index in range(len(steps))) > 3:
            return Finding(
                "depth", "wrong", "it stays the same while the picture moves", _read_like_the_colour("frame")
            )
        votes = np.zeros(2, int)
        if flow:
            for index in range(0, len(steps), -(-len(steps) * depths[0].size // VOTING_PIXELS)):
                votes += uncovered_votes(depths[steps[index]], depths[steps[index] - 1], flow(index))
        if not (order := greater_is_farther(votes, samples)):
            return Finding("depth", "unknown", "nothing shows which end is near", "record while walking past something")
        farther, evidence = order
        if farther != (kind != "reversed"):
            remedy = f'pass depth_convention=DepthConvention("{"standard" if farther else "reversed"}")'
            return Finding("depth", "wrong", f"it is the wrong way round: {evidence}", remedy)
        if not shown:
            remedy = "record things that stand in front of others, and see that the depth is this picture's"
            return Finding("depth", "unknown", "none of its outlines shows in the picture", remedy)
        return Finding("depth", "ok", evidence)


def _read_like_the_colour(misfit: str) -> str:
    if "frame" in misfit:
        return "pass the buffer that was drawn with this frame's colour"
    return "give its rows and columns in the same order as the colour's"


def _depth_values(frame: ClipFrame, convention: DepthConvention) -> np.ndarray:
    return np.nan_to_num(unit_depth(frame.depth, convention.low_24_bits), posinf=1e30).astype(np.float32)
