"""Finding a wrong integration anywhere in a clip. It is judged a stretch at a time, so its length takes no memory."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from ..data.clips import Clip, ClipFrame
from ..errors import InputError
from .findings import Finding
from .sampling import pixel_places, read_bilinear, read_nearest
from .stretch import Stretch

MIN_STEPS, STRETCH_STEPS, MIN_SIDE = 5, 32, 32


def diagnose(clip: Clip) -> list[Finding]:
    judged: dict[str, list[Finding]] = {}
    for steps in np.array_split(np.arange(1, len(clip)), len(clip) // (STRETCH_STEPS + 2) + 1):
        if sum(step not in clip.resets for step in steps) >= MIN_STEPS:
            numbers = range(steps[0] - 1, steps[-1] + 1)
            frames = [clip[number] for number in numbers]
            if min(min(frame.size) for frame in frames) >= MIN_SIDE:
                judged[f"{numbers[0]} to {numbers[-1]}"] = Stretch(clip, numbers, frames, _alike(frames)).findings()
    if not judged:
        raise InputError(
            f"{clip.folder} is too little to check; record {MIN_STEPS + 1} or more frames in a row, "
            f"with no reset and {MIN_SIDE} pixels or more a side"
        )
    subjects = dict.fromkeys(finding.subject for findings in judged.values() for finding in findings)
    if len(subjects) > 1:
        subjects.pop("colour", None)  # a fade to black says nothing against the rest
    return [finding for subject in subjects for finding in _verdict(subject, judged)]


def _verdict(subject: str, judged: dict[str, list[Finding]]) -> list[Finding]:
    """A fault anywhere counts. A stretch that shows too little, as a rest does, takes nothing from the others."""
    found = {frames: [each for each in findings if each.subject == subject] for frames, findings in judged.items()}
    faulty = [frames for frames, findings in found.items() if any(each.verdict == "wrong" for each in findings)]
    if faulty and len(faulty) < len(found):
        return [each if each.frames else each.in_frames(faulty[0]) for each in found[faulty[0]]]
    if faulty:
        return found[faulty[0]]
    listed = [each for findings in found.values() for each in findings]
    return [min(listed, key=lambda each: (not each.frames, each.verdict != "ok"))]


def _alike(frames: Sequence[ClipFrame]) -> list[ClipFrame]:
    """All at the smallest render size, with their vectors and jitter in its pixels."""
    size = min(frame.size for frame in frames)

    def resized(frame: ClipFrame) -> ClipFrame:
        frame = dataclasses.replace(frame, colour=frame.rgb, motion=frame.render_motion)
        if frame.size == size:
            return frame
        ratio = np.divide(frame.size, size).astype(np.float32)
        places = (pixel_places(*size) + 0.5) * ratio - 0.5
        colour = read_bilinear(frame.colour.astype(np.float32), places).astype(frame.colour.dtype)
        x, y = (frame.jitter / ratio).tolist()
        depth, motion = read_nearest(frame.depth, places), read_nearest(frame.motion, places) / ratio
        return dataclasses.replace(frame, colour=colour, depth=depth, motion=motion, jitter=(x, y))

    return list(map(resized, frames))
