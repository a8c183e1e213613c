"""A model as PyTorch runs it at its fastest, to time our kernels against."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from ..frames.depth import encode_depth
from ..model import Model
from .graph_network import GraphNetwork


class ByteNetwork(torch.nn.Module):
    """From HxWxC bytes to HxWxC bytes, as an upscaler's call goes."""

    def __init__(self, model: Model, dtype: torch.dtype) -> None:
        super().__init__()
        self.network, self.dtype = GraphNetwork(model).to(dtype).frozen(), dtype

    def forward(self, frame: torch.Tensor) -> torch.Tensor:
        pixels = frame[None].permute(0, 3, 1, 2)  # channels-last in memory
        picture = self.network(pixels.to(self.dtype, copy=True).div_(255))
        return picture.clamp_(0, 1).mul_(255).add_(0.5).to(torch.uint8)[0].permute(1, 2, 0).contiguous()


def network_input(frame: np.ndarray, inputs: dict[str, Any]) -> np.ndarray:
    """Depth is encoded beforehand, in the frame's own scale."""
    return np.dstack([frame, 255 * encode_depth(inputs["depth"])]) if "depth" in inputs else frame


def has_cuda() -> bool:
    return torch.cuda.is_available()


def cuda_timer(model: Model, frame: np.ndarray, inputs: dict[str, Any], half: bool) -> Callable[[], float]:
    """Milliseconds of device time with cuDNN, channels-last, in a CUDA graph, and with TF32 off.

    Of a temporal model it runs the network alone, with none of the warping or blending.
    """
    torch.backends.cudnn.benchmark, torch.backends.cudnn.allow_tf32 = True, False
    dtype = torch.float16 if half else torch.float32
    whole = ByteNetwork(model, dtype).cuda().eval()
    network: torch.nn.Module = whole.network if model.temporal else whole
    if model.temporal:
        features = torch.rand(1, model.shapes["features"].channels, *frame.shape[:2], dtype=dtype, device="cuda")
        pixels = features.contiguous(memory_format=torch.channels_last)
    else:
        pixels = torch.from_numpy(network_input(frame, inputs)).cuda()
    graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.no_grad():
        with torch.cuda.stream(side):
            for _ in range(3):
                network(pixels)
        torch.cuda.synchronize()
        with torch.cuda.graph(graph):
            picture = network(pixels)

    def timer(keep: object = (network, pixels, picture)) -> float:
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end))

    return timer
