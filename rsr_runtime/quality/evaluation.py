"""Scoring a model's pictures, by the protocol of its task."""

from collections.abc import Iterable, Mapping

import numpy as np

from .metrics import LUMA, flicker, flip, psnr, rms_contrast, ssim, studio_luma

CLIP_BORDER = 4  # pixels that enter the screen have no history, in any upscaler

Scores = dict[str, float]


def score(picture: np.ndarray, truth: np.ndarray, task: str, scale: int) -> Scores:
    """Photo super-resolution is scored on luma without a border, as its papers do. All else is scored on RGB."""
    compared = (studio_luma(picture, scale), studio_luma(truth, scale)) if task == "sr" else (picture, truth)
    scores = {"psnr": psnr(*compared), "ssim": ssim(*compared)}
    return scores | {"flip": flip(picture, truth), "rms_contrast": rms_contrast(picture)}


def without_border(picture: np.ndarray) -> np.ndarray:
    """The part of a clip's frame that is scored."""
    border = min(CLIP_BORDER, (min(picture.shape[:2]) - 1) // 2)
    return picture[border : picture.shape[0] - border, border : picture.shape[1] - border]


def mean_scores(scores: Iterable[Mapping[str, float]]) -> Scores:
    """Each score's mean over the frames that have it."""
    listed = list(scores)
    names = dict.fromkeys(name for each in listed for name in each)
    return {name: float(np.mean([each[name] for each in listed if name in each])) for name in names}


class ClipScorer:
    """Scores one method's frames of one clip, in order."""

    def __init__(self) -> None:
        self._last_error: np.ndarray | None = None

    def __call__(self, picture: np.ndarray, truth: np.ndarray, motion: np.ndarray | None) -> Scores:
        """With `motion`, the last frame that was scored is the one before this."""
        scores = score(without_border(picture), without_border(truth), "game", 1)
        last_error, self._last_error = self._last_error, (picture.astype(np.float32) - truth) @ LUMA
        change = None if motion is None or last_error is None else flicker(self._last_error, last_error, motion)
        return scores if change is None else scores | {"flicker": change}
