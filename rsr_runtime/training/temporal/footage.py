"""Clips held in memory, and the small moving windows on them that training plays."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from .reference import Frame

MARGIN = 2  # render pixels that the filters read beyond a window
SHIMMER_CHOICES = 6
FAINT_SHARE = 0.1  # HDR frames arrive on a logarithmic curve, with far less contrast


@dataclass(frozen=True)
class Footage:
    """Consecutive frames with their truth. Pictures are TxCxHxW."""

    colour: np.ndarray  # uint8
    nearness: np.ndarray  # float16: 1 - depth, which keeps its precision far away
    motion: np.ndarray  # float16, in render pixels
    truth: np.ndarray  # uint8
    jitter: np.ndarray  # Tx2
    ratio: np.ndarray  # x, y
    reactive: np.ndarray | None = None  # uint8
    loops: bool = False  # the first frame follows on from the last
    made_up: bool = False

    def __len__(self) -> int:
        return len(self.colour)


@dataclass(frozen=True)
class Shot:
    """A square window on some frames. Its renders may be larger than it needs, and its jitter says where it lies."""

    frames: Frame  # with time in place of the batch
    truth: Tensor
    contrast: float = 1.0  # what its colours were scaled by


def draw_shot(footage: Footage, first: int, length: int, side: int, rng: np.random.Generator) -> Shot:
    """The window follows the motion, or its history would leave it."""
    times = np.arange(first, first + length) % len(footage)
    corners = _follow_motion(footage, times, side, rng)
    places = corners[1:] / footage.ratio + footage.jitter[times]
    render_size = np.array(footage.colour.shape[:1:-1])
    extent = np.minimum(math.ceil(side / footage.ratio.min()) + 2 * MARGIN, render_size)
    origins = np.clip(np.round(places).astype(int) - MARGIN, 0, render_size - extent)

    def cut(pictures: np.ndarray, starts: np.ndarray = origins, size: np.ndarray = extent) -> Tensor:
        windows = [pictures[t, :, y : y + size[1], x : x + size[0]] for t, (x, y) in zip(times, starts, strict=True)]
        return torch.from_numpy(np.stack(windows)).float()

    def floats(values: np.ndarray) -> Tensor:
        return torch.tensor(values, dtype=torch.float32)

    depth = 1 - cut(footage.nearness)
    frames = Frame(
        colour=cut(footage.colour) / 255,
        depth=depth,
        motion=cut(footage.motion) + floats(np.diff(corners, axis=0) / footage.ratio)[:, :, None, None],
        reactive=torch.zeros_like(depth) if footage.reactive is None else cut(footage.reactive) / 255,
        jitter=floats(places - origins),
        ratio=floats(footage.ratio).expand(length, 2),
        reset=torch.zeros(length),
    )
    return Shot(frames, cut(footage.truth, corners[1:], np.array([side, side])) / 255)


def varied(shot: Shot, rng: np.random.Generator) -> Shot:
    """Flipped, turned and tinted at random, and at another distance."""
    for change in (_mirrored, _transposed, _mirrored):
        if rng.random() < 0.5:
            shot = change(shot)
    order = torch.from_numpy(rng.permutation(3))
    contrast = rng.uniform(0.15, 0.6) if rng.random() < FAINT_SHARE else rng.uniform(0.7, 1)
    black = rng.uniform(0, min(1 - contrast, 0.3)) * rng.integers(2)
    colour, truth = (each[:, order].mul_(contrast).add_(black) for each in (shot.frames.colour, shot.truth))
    depth = 1 - (1 - shot.frames.depth) * rng.uniform(0.2, 1)
    return Shot(shot.frames._replace(colour=colour, depth=depth), truth, contrast)


def _follow_motion(footage: Footage, times: np.ndarray, side: int, rng: np.random.Generator) -> np.ndarray:
    """The window's corner before the first frame and in each frame, in whole display pixels."""
    limit = np.array(footage.truth.shape[:1:-1]) - side
    if footage.loops:
        choices = rng.integers(limit + 1, size=(SHIMMER_CHOICES, 2))
        return np.tile(max(choices, key=lambda corner: _shimmer(footage, corner, side)), (len(times) + 1, 1))
    corners = [rng.integers(limit + 1)]
    for time in times[::-1]:
        x, y = ((corners[-1] + side // 2) / footage.ratio).astype(int)
        motion = footage.motion[time, :, y, x] * footage.ratio
        corners.append(np.clip(corners[-1] + np.round(motion), 0, limit).astype(int))
    return np.stack(corners[::-1])


def _shimmer(footage: Footage, corner: np.ndarray, side: int) -> float:
    """How much the jitter alone changes a window. Moiré is rare, and is what a network mistakes for motion."""
    (left, top), (right, bottom) = (np.array([corner, corner + side]) / footage.ratio).astype(int)
    green = torch.tensor(footage.colour[:6, 1, top:bottom, left:right], dtype=torch.float32)
    return float(torch.nn.functional.avg_pool2d(green, 2, 1).var(0).square().mean())


def _mirrored(shot: Shot) -> Shot:
    colour, depth, motion, reactive = (picture.flip(3) for picture in shot.frames[:4])
    motion[:, 0] *= -1
    jitter = shot.frames.jitter.clone()
    jitter[:, 0] = colour.shape[3] - shot.truth.shape[3] / shot.frames.ratio[:, 0] - jitter[:, 0]
    return Shot(Frame(colour, depth, motion, reactive, jitter, *shot.frames[5:]), shot.truth.flip(3))


def _transposed(shot: Shot) -> Shot:
    colour, depth, motion, reactive = (picture.mT for picture in shot.frames[:4])
    jitter, ratio, reset = shot.frames[4:]
    return Shot(Frame(colour, depth, motion.flip(1), reactive, jitter.flip(1), ratio.flip(1), reset), shot.truth.mT)
