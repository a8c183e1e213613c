"""Scoring a network on the held-back pairs."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from ..frames.colour import to_bytes
from ..frames.raw import RAW_WHITE
from ..quality.metrics import psnr
from ..quality.pairs import Pair
from .batches import to_tensor
from .network import Network


@torch.no_grad()
def restore(network: Network, pair: Pair) -> np.ndarray:
    """The network's 8-bit picture of a pair from a `Dataset`."""
    planes = [pair.source / np.float32(255 if pair.source.dtype == np.uint8 else RAW_WHITE)]
    if pair.depth is not None:
        planes.append(pair.depth)
    pixels = to_tensor(np.dstack(planes)[None]).to(next(network.parameters()).device)
    return to_bytes(network(pixels)[0].permute(1, 2, 0).nan_to_num().cpu().numpy())


def mean_psnr(network: Network, pairs: list[Pair]) -> float:
    with evaluating(network):
        return float(np.mean([psnr(restore(network, pair), pair.target) for pair in pairs]))


@contextmanager
def evaluating(network: Network) -> Iterator[None]:
    was_training = network.training
    network.eval()
    yield
    network.train(was_training)
