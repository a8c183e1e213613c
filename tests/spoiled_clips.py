"""The mistakes of an integration, made to copies of a right clip, with what `rsr check` must say of each."""

import json
import shutil

import numpy as np

from rsr_runtime import Clip
from rsr_runtime.frames.depth import unit_depth


def faults(clip):
    """For each name: the change, the subject at fault, and words that its finding must hold."""
    (width, height), ratio = clip.render_size, np.divide(clip.display_size, clip.render_size)
    size, steps = np.array([width, height]), np.roll(clip.jitter, 1, axis=0) - clip.jitter

    def jitter(change, *words):
        return {"jitter": change(clip.jitter)}, "jitter", words

    def motion(scale, *words, leak=0):
        return {"motion": lambda vectors, index: (vectors + leak * steps[index]) * scale}, "motion", words

    return {
        "jitter reversed": jitter(lambda j: -j, "is reversed", "by (-1, -1)"),
        "jitter y flipped": jitter(lambda j: j * (1, -1), "y flipped", "by (1, -1)"),
        "jitter x flipped": jitter(lambda j: j * (-1, 1), "x flipped", "by (-1, 1)"),
        "jitter doubled": jitter(lambda j: j * 2, "by (0.5, 0.5)"),
        "jitter halved": jitter(lambda j: j / 2, "by (2, 2)"),
        "jitter in NDC": jitter(lambda j: j * (2, -2) / size, "NDC", f"by ({width / 2:g}, {-height / 2:g})"),
        "jitter not given": jitter(lambda j: j * 0, "none is given"),
        "jitter from 0 to 1": jitter(lambda j: j + 0.5, "must span"),
        "jitter late": jitter(lambda j: np.roll(j, 1, axis=0), "the last frame's"),
        "motion y flipped": motion((1, -1), "y flipped", "motion_scale=(1, -1)"),
        "motion x flipped": motion((-1, 1), "x flipped", "motion_scale=(-1, 1)"),
        "motion reversed": motion(-1, "is reversed", "motion_scale=(-1, -1)"),
        "motion in UV": motion(1 / size, "UV", f"motion_scale=({width}, {height})"),
        "motion in NDC": motion((-2, 2) / size, "NDC", f"motion_scale=({-width / 2:g}, {height / 2:g})"),
        "motion in display pixels": motion(ratio, "display pixels"),
        "motion at any scale": motion(0.03, "wrong scale", "motion_scale=(3"),
        "motion missing": motion(0, "it is zero"),
        "motion with jitter": motion(1, "jitter left in", leak=1),
        "motion with negated jitter": motion(1, "jitter left in", leak=-1),
        "motion in UV with jitter": motion(1 / size, "jitter left in", "UV", leak=1),
        "depth reversed": ({"depth": lambda depth: 1 - depth}, "depth", ['DepthConvention("reversed")']),
    }


def spoiled_copy(clip, folder, jitter=None, motion=None, depth=None):
    shutil.copytree(clip.folder, folder, ignore=shutil.ignore_patterns("hr", "plain", "native", "depth"))
    (folder / "depth").mkdir()
    notes = clip.notes | {"display_size": clip.display_size}
    (folder / "clip.json").write_text(json.dumps(notes if jitter is None else notes | {"jitter": jitter.tolist()}))
    for index, (name, frame) in enumerate(zip(clip.names, clip, strict=True)):
        np.save(folder / "depth" / name, depth(unit_depth(frame.depth, False)) if depth else frame.depth)
        if motion:
            np.save(folder / "motion" / name, motion(frame.motion, index).astype(np.float32))
    return Clip(folder)


def misjudged(findings, subject, words):
    """Whether the fault went unnamed, or something that is right was blamed."""
    wrong = [finding for finding in findings if finding.verdict == "wrong"]
    said = " ".join(finding.text + " " + finding.remedy for finding in wrong)
    return {finding.subject for finding in wrong} != {subject} or not all(word in said for word in words)
