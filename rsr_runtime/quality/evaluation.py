"""Scoring a model's pictures, by the protocol of its task."""

from collections.abc import Iterable, Mapping

import numpy as np

from .metrics import psnr, rms_contrast, ssim, studio_luma

Scores = dict[str, float]


def score(picture: np.ndarray, truth: np.ndarray, task: str, scale: int) -> Scores:
    """Photo super-resolution is scored on luma without a border, as its papers do. All else is scored on RGB."""
    compared = (studio_luma(picture, scale), studio_luma(truth, scale)) if task == "sr" else (picture, truth)
    return {"psnr": psnr(*compared), "ssim": ssim(*compared), "rms_contrast": rms_contrast(picture)}


def mean_scores(scores: Iterable[Mapping[str, float]]) -> Scores:
    listed = list(scores)
    return {name: float(np.mean([each[name] for each in listed])) for name in listed[0]}
