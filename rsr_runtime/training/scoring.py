"""Scoring a network on the held-back pairs."""

import numpy as np
import torch

from ..data.images import to_bytes
from ..quality.metrics import psnr
from ..quality.pairs import Pair
from .batches import network_input, to_tensor
from .network import Network


@torch.no_grad()
def restore(network: Network, pair: Pair) -> np.ndarray:
    """The network's 8-bit picture of a pair from a `Dataset`."""
    pixels = to_tensor(network_input(pair.source, pair.depth)[None]).to(next(network.parameters()).device)
    return to_bytes(network(pixels)[0].permute(1, 2, 0).nan_to_num().cpu().numpy())


def mean_psnr(network: Network, pairs: list[Pair]) -> float:
    was_training = network.training
    network.eval()
    score = float(np.mean([psnr(restore(network, pair), pair.target) for pair in pairs]))
    network.train(was_training)
    return score
