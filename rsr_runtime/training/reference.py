"""What the engine should compute, in PyTorch and double precision."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..frames.depth import encode_depth
from ..frames.sharpening import sharpening_share
from ..model import Model
from .batches import to_tensor
from .graph_network import GraphNetwork


def neighbours(picture: Tensor) -> Tensor:
    """The four beside each pixel, along a new first axis. Edge pixels repeat."""
    padded = functional.pad(picture, [1] * 4, mode="replicate")
    return torch.stack([padded[..., :-2, 1:-1], padded[..., 2:, 1:-1], padded[..., 1:-1, :-2], padded[..., 1:-1, 2:]])


def sharpen(picture: Tensor, sharpness: float) -> Tensor:
    """Contrast Adaptive Sharpening, as AMD defines it."""
    ring = neighbours(picture)
    darkest, brightest = torch.cat([ring, picture[None]])[:, :, 1:2].aminmax(dim=0)
    weight = -(torch.minimum(darkest, 1 - brightest) / brightest).nan_to_num().clamp(0, 1).sqrt() / (8 - 3 * sharpness)
    sharpened = (picture + weight * ring.sum(0)) / (1 + 4 * weight)
    return picture.lerp(sharpened, sharpening_share(sharpness)).clamp(0, 1)


@torch.no_grad()
def reference_picture(
    model: Model,
    frame: np.ndarray,
    depth: np.ndarray | None = None,
    sharpness: float = 0,
    size: tuple[int, int] | None = None,
) -> np.ndarray:
    """From HxWxC in 0..1 and a standard depth buffer."""
    picture = GraphNetwork(model).double()(_inputs(model, frame, depth)).clamp(0, 1)
    if size:
        picture = functional.interpolate(picture, size[::-1], mode="bicubic", antialias=True).clamp(0, 1)
    return (sharpen(picture, sharpness) if sharpness else picture)[0].permute(1, 2, 0).numpy()


@torch.no_grad()
def reference_layers(model: Model, frame: np.ndarray, depth: np.ndarray | None = None) -> dict[str, np.ndarray]:
    network, results = GraphNetwork(model).double(), {}
    for node, layer in zip(model.nodes, network.layers, strict=True):
        layer.register_forward_hook(lambda _, __, result, name=node.name: results.update({name: result[0]}))
    network(_inputs(model, frame, depth))
    layers = {}
    for name, result in results.items():
        height, width = (-int(-side * model.shapes[name].scale // 1) for side in frame.shape[:2])
        edge = (result.shape[1] - height) // 2
        layers[name] = result[:, edge : edge + height, edge : edge + width].permute(1, 2, 0).numpy()
    return layers


def _inputs(model: Model, frame: np.ndarray, depth: np.ndarray | None) -> Tensor:
    planes = [frame, encode_depth(depth)] if model.needs_depth and depth is not None else [frame]
    return to_tensor(np.dstack(planes).astype(np.float64)[None])
