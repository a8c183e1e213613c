"""The step, frame by frame, on NumPy arrays: what the kernels must give."""

import numpy as np
import torch
from torch import Tensor

from ...frames.colour import to_unit
from ...model import Model
from ..graph_network import GraphNetwork
from .playback import Call, play
from .step import empty_state, stored


class Player:
    """Arrays have the top row first, and jitter and motion have y down. A fourth channel is mixed as it is."""

    def __init__(
        self,
        model: Model,
        display_size: tuple[int, int],
        hdr: bool = False,
        network: GraphNetwork | None = None,
        sharpness: float = 0,
    ) -> None:
        self._model, self._network = model, network or GraphNetwork(model).frozen()
        self._display_size, self._hdr, self._sharpness = display_size, hdr, sharpness
        self._cells = ((display_size[0] + 1) // 2, (display_size[1] + 1) // 2)
        self._started, self._gain = False, torch.ones(1)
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
        pre_exposure: float = 1.0,
        exposure: float | None = None,
    ) -> np.ndarray:
        """HxWxC floats, from a standard depth buffer in 0..1, and motion in its own picture's pixels."""
        width, height = self._display_size
        if not self._started:
            self.state, reset = empty_state(1, self._cells, channels=colour.shape[2]), True
        call = Call(
            colour=_batch(to_unit(colour)),
            nearness=1 - _batch(depth),
            motion=_batch(motion),
            reactive=_batch(np.zeros(depth.shape) if reactive is None else to_unit(reactive)),
            jitter=_floats(*jitter),
            ratio=_floats(width / colour.shape[1], height / colour.shape[0]),
            reset=_floats(reset),
        )
        if self._hdr:
            call = call._replace(pre_exposure=_floats(pre_exposure), exposure=_floats(exposure or 0))
        played = play(self._model, self._network, call, self.state, self._gain, self._sharpness, stored)
        self.state, self._gain, self.kept, self._started = played.state, played.gain, played.kept[0, 0].numpy(), True
        return played.picture[0, :, :height, :width].permute(1, 2, 0).numpy()


def _floats(*values: float) -> Tensor:
    return torch.tensor([float(value) for value in values])


def _batch(array: np.ndarray) -> Tensor:
    return torch.from_numpy(np.array(np.atleast_3d(array).transpose(2, 0, 1)[None], np.float32, order="C"))
