"""Random, augmented crops of training pairs, cut on the device that trains."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..errors import InputError
from ..frames.raw import RAW_WHITE
from .dataset import Dataset
from .recipe import Recipe

MOST_BYTES_ON_DEVICE = 2 << 30  # a larger set stays mapped from its file, and only its crops travel
GREY_SHARE = 0.1  # few pictures are truly grey, and a network that never saw one tints it
COLLAGE = 4  # pieces along each side of a low-light crop
TIGHTEST_FRAMING = 0.6  # of a picture's side
TINT = 0.1  # stops of white balance for each stop of exposure


class Batch(NamedTuple):
    pixels: Tensor  # NxCxHxW, with the network's margin
    target: Tensor
    baseline_error: Tensor  # N: the mean squared error of each crop's whole frame with no network


def to_tensor(pictures: np.ndarray) -> Tensor:
    """NxHxWxC to NxCxHxW, still channels-last in memory, which convolutions like best."""
    return torch.from_numpy(np.ascontiguousarray(pictures)).permute(0, 3, 1, 2)


class Batches:
    """Draws from each folder by its share, so a small set is not lost beside a large one.

    The host only works out which rows, columns and channels each crop has. It never waits for the device.
    """

    def __init__(self, dataset: Dataset, recipe: Recipe, margin: int, device: torch.device, seed: list[int]) -> None:
        largest = max(min(pair.size) for pair in dataset.training)
        self._crop = min(recipe.crop, largest - 2 * margin)
        if self._crop < 8:
            raise InputError(f"the frames are too small to train on; inputs need {8 + 2 * margin} pixels a side")
        self._margin, self._spec, self._recipe, self._device = margin, dataset.spec, recipe, device
        pairs = [pair for pair in dataset.training if min(pair.size) >= self._crop + 2 * margin]
        self._sizes = np.array([pair.size for pair in pairs])
        self._folders = np.array([pair.folder for pair in pairs])
        self._offsets = np.array([(pair.source, pair.target, pair.depth) for pair in pairs])
        self._baseline_errors = np.array([pair.baseline_error for pair in pairs], np.float32)
        self._content = torch.from_numpy(dataset.content)
        if dataset.content.nbytes <= MOST_BYTES_ON_DEVICE:
            self._content = self._content.to(device)
        self._rng = np.random.default_rng(seed)
        self.favour(np.ones(len(pairs)))

    def __len__(self) -> int:
        return len(self._sizes)

    def favour(self, weights: np.ndarray) -> None:
        """Within its folder, each pair is from now on drawn by its area times its weight."""
        chances = weights * self._sizes.prod(axis=1)
        chances = chances / np.bincount(self._folders, chances)[self._folders]
        if self._recipe.shares:
            chances *= np.array(self._recipe.shares)[self._folders]
        self._chances = chances / chances.sum()

    def draw(self) -> Batch:
        return self.cut(self._rng.choice(len(self), self._recipe.batch, p=self._chances))

    def cut(self, pairs: np.ndarray) -> Batch:
        """One crop from each of the pairs with these numbers."""
        task, scale, margin = self._spec.task, self._spec.scale, self._margin
        lines = self._collage_lines(pairs) if task == "lowlight" else self._window_lines(pairs)
        inner = lines[..., margin : lines.shape[2] - margin]
        target_lines = (inner[..., None] * scale + np.arange(scale)).reshape(len(pairs), 2, -1)
        turns = self._rng.random((len(pairs), 3)) < (0 if task == "isp" else 0.5)  # a mosaic cannot be turned
        colours, widths = self._colours(len(pairs)), self._sizes[pairs, 1]
        source_at, target_at, depth_at = self._offsets[pairs].T

        if task == "isp":
            pixels = self._gather(torch.int16, source_at, widths, lines, turns, _in_order(len(pairs), 4)) / RAW_WHITE
        else:
            pixels = self._gather(torch.uint8, source_at, widths, lines, turns, colours) / 255
        target = self._gather(torch.uint8, target_at, widths * scale, target_lines, turns, colours) / 255
        if self._spec.with_depth:
            depth = self._gather(torch.float16, depth_at, widths, lines, turns, _in_order(len(pairs), 1))
            pixels = torch.cat([pixels, depth], 3)
        if self._recipe.exposure_jitter:
            pixels, target = self._exposed_anew(pixels, target)
        return Batch(pixels.permute(0, 3, 1, 2), target.permute(0, 3, 1, 2), self._send(self._baseline_errors[pairs]))

    def _window_lines(self, pairs: np.ndarray) -> np.ndarray:
        """Nx2xS: the rows and the columns of each crop."""
        side = self._crop + 2 * self._margin
        return self._rng.integers(self._sizes[pairs] - side + 1)[..., None] + np.arange(side)

    def _collage_lines(self, pairs: np.ndarray) -> np.ndarray:
        """Pieces from all over the picture, so that the gate sees its whole exposure, as it will in use."""
        side, sizes, rng = self._crop + 2 * self._margin, self._sizes[pairs], self._rng
        framed = np.maximum(sizes * rng.uniform(TIGHTEST_FRAMING, 1, sizes.shape), side).astype(int)
        gaps = (framed - side)[..., None] * (np.arange(COLLAGE) + rng.random((*sizes.shape, COLLAGE))) / COLLAGE
        lines = np.arange(side)
        return rng.integers(sizes - framed + 1)[..., None] + gaps.astype(int)[..., lines * COLLAGE // side] + lines

    def _colours(self, count: int) -> np.ndarray:
        order = _in_order(count, 3)
        if self._spec.task == "game":  # another game has other colours
            order = self._rng.permuted(order, axis=1)
        if self._spec.task in ("game", "sr"):
            order = np.where(self._rng.random((count, 1)) < GREY_SHARE, order[:, 1:2], order)
        return order

    def _gather(
        self,
        dtype: torch.dtype,
        offsets: np.ndarray,
        widths: np.ndarray,
        lines: np.ndarray,
        turns: np.ndarray,
        channels: np.ndarray,
    ) -> Tensor:
        """NxSxSxC floats. `turns` says for each crop whether to flip its rows, flip its columns, and swap the two."""
        steps = np.stack([widths, np.ones_like(widths)], axis=1) * channels.shape[1]
        places = lines * steps[..., None]
        places = np.where(turns[:, :2, None], places[..., ::-1], places)
        places = np.where(turns[:, 2:, None], places[:, ::-1], places)
        down = places[:, 0] + offsets[:, None] // dtype.itemsize
        across = places[:, 1, :, None] + channels[:, None]
        down_there, across_there = (self._send(each, self._content.device) for each in (down, across))
        values = self._content.view(dtype).take(down_there[:, :, None, None] + across_there[:, None])
        return values.to(self._device, non_blocking=True).float()

    def _exposed_anew(self, pixels: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        """The same scene in another light, so that the gate cannot know a training picture by its mean colour."""
        stops, count = self._recipe.exposure_jitter, len(pixels)
        exposure = self._rng.normal(0, stops, (count, 1, 1, 1))
        tint = self._rng.normal(0, stops * TINT, (count, 1, 1, 3))
        pixel_gain, target_gain = (self._send(np.exp2(each, dtype=np.float32)) for each in (exposure + tint, tint))
        return (pixels * pixel_gain).clamp(max=1), (target * target_gain).clamp(max=1)

    def _send(self, array: np.ndarray, device: torch.device | None = None) -> Tensor:
        return torch.from_numpy(array).to(device or self._device, non_blocking=True)


def _in_order(count: int, channels: int) -> np.ndarray:
    return np.tile(np.arange(channels), (count, 1))
