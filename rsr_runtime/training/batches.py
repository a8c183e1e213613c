"""Random, augmented crops of training pairs."""

import numpy as np
import torch
from torch import Tensor

from ..errors import InputError
from ..frames.raw import RAW_WHITE
from ..quality.pairs import Pair

COLLAGE = 4
GREY_SHARE = 0.1  # few pictures are truly grey, and a network that never saw one tints it


def network_input(source: np.ndarray, depth: np.ndarray | None) -> np.ndarray:
    """HxWxC float32, as a network takes it."""
    pixels = source.astype(np.float32) / np.float32(255 if source.dtype == np.uint8 else RAW_WHITE)
    return pixels if depth is None else np.concatenate([pixels, depth[..., None]], axis=-1, dtype=np.float32)


def to_tensor(pictures: np.ndarray) -> Tensor:
    """NxHxWxC to NxCxHxW, still channels-last in memory, which convolutions like best."""
    return torch.from_numpy(np.ascontiguousarray(pictures)).permute(0, 3, 1, 2)


class Batches:
    """Draws from every folder equally often, so a small set is not lost beside a large one."""

    def __init__(self, folders: list[list[Pair]], task: str, crop: int, margin: int, seed: list[int]) -> None:
        largest = max(min(pair.source.shape[:2]) for pairs in folders for pair in pairs)
        self._crop, self._margin, self._task = min(crop, largest - 2 * margin), margin, task
        if self._crop < 8:
            raise InputError(f"the frames are too small to train on; inputs need {8 + 2 * margin} pixels a side")
        side = self._crop + 2 * margin
        fitting = ([pair for pair in pairs if min(pair.source.shape[:2]) >= side] for pairs in folders)
        self._folders = [pairs for pairs in fitting if pairs]
        areas = (np.cumsum([pair.source.size for pair in pairs], dtype=float) for pairs in self._folders)
        self._shares = [area / area[-1] for area in areas]
        self._rng = np.random.default_rng(seed)

    def draw(self, count: int) -> tuple[Tensor, Tensor]:
        sources, targets = zip(*(self._sample() for _ in range(count)), strict=True)
        return to_tensor(np.stack(sources)), to_tensor(np.stack(targets)) / 255

    def _sample(self) -> tuple[np.ndarray, np.ndarray]:
        rng = self._rng
        folder = rng.integers(len(self._folders))
        pair = self._folders[folder][np.searchsorted(self._shares[folder], rng.random())]
        if self._task == "lowlight":
            source, target = self._collage(pair)
        else:
            source, target = self._cut(pair, self._crop, *rng.random(2))
        if self._task == "isp":
            return source, target
        flips = int(rng.integers(8))
        source, target = (_flip(picture, flips) for picture in (source, target))
        order = rng.permutation(3) if self._task == "game" else np.arange(3)  # another game has other colours
        if self._task != "lowlight" and rng.random() < GREY_SHARE:
            order[:] = order[1]
        return source[..., [*order, *range(3, source.shape[2])]], target[..., order]

    def _cut(self, pair: Pair, size: int, down: float, across: float) -> tuple[np.ndarray, np.ndarray]:
        height, width = pair.source.shape[:2]
        scale, side = pair.target.shape[0] // height, size + 2 * self._margin
        top, left = int(down * (height - side + 1)), int(across * (width - side + 1))
        window = np.s_[top : top + side, left : left + side]
        top, left = (top + self._margin) * scale, (left + self._margin) * scale
        source = network_input(pair.source[window], None if pair.depth is None else pair.depth[window])
        return source, pair.target[top : top + size * scale, left : left + size * scale]

    def _collage(self, pair: Pair) -> tuple[np.ndarray, np.ndarray]:
        """Pieces from all over the picture, so that the gate sees the whole picture's exposure, as it will in use."""
        places = (np.indices((COLLAGE, COLLAGE)).reshape(2, -1).T + self._rng.random((COLLAGE**2, 2))) / COLLAGE
        size = self._crop // COLLAGE
        source, target = (
            np.array(pieces).reshape(COLLAGE, COLLAGE, size, size, 3).swapaxes(1, 2).reshape(COLLAGE * size, -1, 3)
            for pieces in zip(*(self._cut(pair, size, *place) for place in places), strict=True)
        )
        return source, target


def _flip(picture: np.ndarray, flips: int) -> np.ndarray:
    picture = picture[:: -1 if flips & 1 else 1, :: -1 if flips & 2 else 1]
    return picture.swapaxes(0, 1) if flips & 4 else picture
