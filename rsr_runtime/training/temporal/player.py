"""The step, frame by frame, on NumPy arrays: what the kernels must give."""

import numpy as np
import torch
from torch import Tensor

from ...frames.colour import bounded, to_unit
from ...model import Model
from ...model.temporal import CONSTANTS
from ..graph_network import GraphNetwork
from . import light
from .step import Frame, empty_state, step, stored


class Player:
    """Arrays have the top row first, and jitter and motion have y down. A fourth channel is mixed as it is."""

    def __init__(
        self, model: Model, display_size: tuple[int, int], hdr: bool = False, network: GraphNetwork | None = None
    ) -> None:
        self._model, self._network = model, network or GraphNetwork(model).frozen()
        self._display_size, self._hdr = display_size, hdr
        self._cells = ((display_size[0] + 1) // 2, (display_size[1] + 1) // 2)
        self._started = False
        self._gain = 1.0  # that the history was stored with, for light with no pre-exposure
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
        (width, height), pixels = self._display_size, _batch(bounded(to_unit(colour)))
        if not self._started:
            self.state, reset = empty_state(1, self._cells, channels=pixels.shape[1]), True
        encoded = pixels.clamp(max=1)
        if self._hdr:
            next_gain = self._expose(pixels[0], pre_exposure, exposure, reset)
            encoded[:, :3] = light.encode(pixels[:, :3] * (self._gain / pre_exposure))
        frame = Frame(
            colour=encoded,
            nearness=(1 - _batch(depth).nan_to_num(1)).clamp(0, 1),
            motion=_batch(at_render_size(motion, depth.shape[:2], jitter)),
            reactive=_batch(np.zeros(depth.shape) if reactive is None else to_unit(reactive)).nan_to_num(1).clamp(0, 1),
            jitter=torch.tensor([jitter], dtype=torch.float32),
            ratio=torch.tensor([[width / colour.shape[1], height / colour.shape[0]]]),
            reset=torch.tensor([float(reset)]),
            hdr=torch.tensor([float(self._hdr)]),
        )
        result = step(self._model, self._network, frame, self.state)
        picture = result.state.history.clone()
        if self._hdr:
            picture[:, :3] = light.shown(result)[:, :3] * (pre_exposure / self._gain)
            history = result.state.history[:, :3]
            history.copy_(light.encode(light.decode(history) * (next_gain / self._gain)))
            self._gain = next_gain
        self.state, self.kept, self._started = stored(result.state), result.kept[0, 0].numpy(), True
        return picture[0, :, :height, :width].permute(1, 2, 0).numpy()

    def _expose(self, pixels: Tensor, pre_exposure: float, exposure: float | None, reset: bool) -> float:
        """A frame is mixed with the gain that its history has, and stored with the next. Returns that."""
        wanted = exposure or light.meter(pixels)
        next_gain = wanted * pre_exposure if wanted else pre_exposure if reset else self._gain
        if reset:
            self._gain = next_gain
        return next_gain if exposure else light.adapted(self._gain, next_gain)


def at_render_size(motion: np.ndarray, shape: tuple[int, ...], jitter: tuple[float, float]) -> np.ndarray:
    """Of vectors at the display's size, each sample takes the one under it. `shape` is the render's."""
    if motion.shape[:2] == shape:
        return motion
    scale = np.divide(motion.shape[:2], shape)
    rows, columns = (
        ((np.arange(shape[axis]) + 0.5 - jitter[1 - axis]) * scale[axis] + CONSTANTS.window_nudge)
        .clip(0, motion.shape[axis] - 1)
        .astype(int)
        for axis in (0, 1)
    )
    return motion[rows[:, None], columns] / scale[::-1]


def _batch(array: np.ndarray) -> Tensor:
    return torch.from_numpy(np.array(np.atleast_3d(array).transpose(2, 0, 1)[None], np.float32, order="C"))
