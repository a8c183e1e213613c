"""The reference, frame by frame, on NumPy arrays."""

import numpy as np
import torch
from torch import Tensor

from ...model import Model
from ..graph_network import GraphNetwork
from .reference import Frame, empty_state, prepare, step


class Player:
    """Arrays have the top row first, and jitter and motion are in render pixels with y down."""

    def __init__(self, model: Model, display_size: tuple[int, int]) -> None:
        self._network, self._display_size = GraphNetwork(model).frozen(), display_size
        self._cells = ((display_size[0] + 1) // 2, (display_size[1] + 1) // 2)
        self._started = False
        self.state = empty_state(1, self._cells)
        self.kept = np.zeros(self._cells[::-1], np.float32)  # the share of history that each cell kept last

    @torch.no_grad()
    def __call__(
        self,
        colour: np.ndarray,
        depth: np.ndarray,
        motion: np.ndarray,
        jitter: tuple[float, float],
        reset: bool = False,
        reactive: np.ndarray | None = None,
    ) -> np.ndarray:
        """HxWx3 floats in 0..1, from colour in uint8 or 0..1 and a standard depth buffer in 0..1."""
        width, height = self._display_size
        frame = Frame(
            colour=_batch(colour) / (255 if colour.dtype == np.uint8 else 1),
            depth=_batch(depth),
            motion=_batch(motion),
            reactive=_batch(np.zeros(depth.shape) if reactive is None else reactive),
            jitter=torch.tensor([jitter], dtype=torch.float32),
            ratio=torch.tensor([[width / colour.shape[1], height / colour.shape[0]]]),
            reset=torch.tensor([float(reset or not self._started)]),
        )
        picture, kept, self.state = step(self._network, prepare(frame, self._cells), self.state)
        self.kept, self._started = kept[0, 0].numpy(), True
        return picture[0, :, :height, :width].permute(1, 2, 0).numpy()


def _batch(array: np.ndarray) -> Tensor:
    return torch.from_numpy(np.array(np.atleast_3d(array).transpose(2, 0, 1)[None], np.float32, order="C"))
