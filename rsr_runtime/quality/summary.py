"""The result of a comparison, as data and as a table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .evaluation import Scores, mean_scores
from .trials import Contestants

COLUMNS = (  # heading, key, format, and the unit that it is divided by
    ("PSNR", "psnr", ".2f", 1),
    ("gain dB", "gain_db", "+.2f", 1),
    ("SSIM", "ssim", ".4f", 1),
    ("FLIP", "flip", ".4f", 1),
    ("flicker", "flicker", ".2f", 1),
    ("RMS contrast", "rms_contrast", ".2f", 1),
    ("time ms", "milliseconds", ".2f", 1),
    ("device MB", "device_bytes", ".1f", 1e6),
)


def summarise(frames: Sequence[dict[str, Any]], contestants: Contestants) -> dict[str, Any]:
    """Each frame has its `name`, its `set` and its `methods`' scores. `model` and `gain_db` are the first model's."""
    methods = _means(frames)
    for label, cost in contestants.costs.items():
        methods[label] |= {"milliseconds": float(np.median(cost.milliseconds)), "device_bytes": cost.device_bytes}
    baseline, (label, model) = next(iter(methods)), next(iter(contestants.models.items()))
    sets = dict.fromkeys(frame["set"] for frame in frames)
    return {
        "baseline_name": baseline,
        "channels": "Y" if model.task == "sr" else "RGB",
        "device": contestants.device,
        "baseline": methods[baseline],
        "model": methods[label],
        "gain_db": methods[label]["gain_db"],
        "methods": methods,
        "sets": {name: _means([frame for frame in frames if frame["set"] == name]) for name in sets},
        "frames": [each | {"baseline": each["methods"][baseline], "model": each["methods"][label]} for each in frames],
    }


def format_summary(summary: dict[str, Any]) -> str:
    methods, sets = summary["methods"], summary["sets"]
    columns = [column for column in COLUMNS if any(column[1] in scores for scores in methods.values())]
    rows = [["", *(column[0] for column in columns)]]
    for label, scores in methods.items():
        rows.append(
            [label, *(f"{scores[key] / unit:{form}}" if key in scores else "" for _, key, form, unit in columns)]
        )
    note = f"Means of {len(summary['frames'])} pictures, on {summary['channels']}. Median times on {summary['device']}."
    if len(sets) == 1:
        return f"{_aligned(rows)}\n{note}"
    labels = list(methods)[1:]
    names = [Path(name).name for name in sets]
    gains = [["gain dB", *labels]]
    for name, scores in zip(names if len(set(names)) == len(sets) else sets, sets.values(), strict=True):
        gains.append([name, *(f"{scores[label]['gain_db']:+.2f}" for label in labels)])
    return f"{_aligned(gains)}\n\n{_aligned(rows)}\n{note}"


def _means(frames: Sequence[dict[str, Any]]) -> dict[str, Scores]:
    """Of the methods that every frame has, since a mean over other frames compares with nothing."""
    labels = [label for label in frames[0]["methods"] if all(label in frame["methods"] for frame in frames)]
    means = {label: mean_scores(frame["methods"][label] for frame in frames) for label in labels}
    return {label: scores | {"gain_db": scores["psnr"] - means[labels[0]]["psnr"]} for label, scores in means.items()}


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ([row[0].ljust(first), *map(str.rjust, row[1:], others)] for row in rows)
    return "\n".join("  ".join(line).rstrip() for line in lines)
