"""RenderSR (Dong, Yan, Parasar and Krisch): two 3x3 convolutions and a transposed one."""

import numpy as np
import torch
from torch import Tensor, nn

from ..model import GraphBuilder, Model
from .convrep import arrays_of, convolution_maker
from .grey import ALIKE, hidden_classes, tie
from .network import Network, bilinear, trim

CHANNELS_FOR_EACH_TRIPLE = 8  # with no skip, all colour passes through the tied channels
_YCBCR = np.array([[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]])
# (into the space, back to RGB), both about mid-grey
COLOUR_SPACES = {
    "rgb": (np.eye(3), np.eye(3)),
    "ycbcr": (_YCBCR, np.linalg.inv(_YCBCR)),
    "y": (_YCBCR[:1], np.ones((3, 1))),
}


class RenderSR(Network):
    """In the colour space "y" the network sees luma alone, and chroma is enlarged bilinearly."""

    margin = 3
    into_space: Tensor
    into_rgb: Tensor

    def __init__(self, width: int = 64, depth: bool = False, colour_space: str = "rgb", form: str = "plain") -> None:
        super().__init__()
        self.depth, self.colour_space = depth, colour_space
        for name, matrix in zip(("into_space", "into_rgb"), COLOUR_SPACES[colour_space], strict=True):
            self.register_buffer(name, torch.tensor(matrix, dtype=torch.float32), persistent=False)
        channels = len(self.into_space)
        make = convolution_maker(form, padded=False)
        self.conv1 = make(channels + depth, width, 3)
        self.conv2 = make(width, width, 3)
        self.deconv = nn.ConvTranspose2d(width, channels, 3, stride=2, padding=1, output_padding=1)
        for layer in (self.conv1, self.conv2, self.deconv):
            if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d) and layer.bias is not None:
                nn.init.xavier_uniform_(layer.weight)
                nn.init.zeros_(layer.bias)

    def keep_grey(self) -> None:
        if self.colour_space == "rgb":
            width = self.deconv.in_channels
            hidden = hidden_classes(width, -(-width // CHANNELS_FOR_EACH_TRIPLE))
            tie(self.conv1, [*ALIKE, *[3] * self.depth], hidden)
            tie(self.conv2, hidden, hidden)
            tie(self.deconv, hidden, ALIKE)

    def interior(self, pixels: Tensor) -> Tensor:
        colour = pixels[:, :3]
        features = _mix(self.into_space, colour * 2 - 1)
        if self.depth:
            features = torch.cat([features, pixels[:, 3:]], 1)
        features = self.conv2(self.conv1(features).relu_()).relu_()
        picture = _mix(self.into_rgb, trim(self.deconv(features), 2)) / 2 + 0.5
        if self.colour_space == "y":
            chroma = colour - _mix(self.into_space, colour)
            picture = picture + trim(bilinear(chroma, 2), 2 * self.margin)
        return picture

    def to_model(self) -> Model:
        """With no padding inside, the range and colour mappings fold exactly into the outer layers."""
        into_space, into_rgb = COLOUR_SPACES[self.colour_space]
        graph = GraphBuilder()
        source = graph.add("inputs", "concat", "colour", "depth") if self.depth else "colour"
        weight, bias = arrays_of(self.conv1)
        on_rgb = np.einsum("oshw,sc->ochw", weight[:, : len(into_space)], into_space)
        weight = np.concatenate([2 * on_rgb, weight[:, len(into_space) :]], axis=1)
        graph.add("conv1", "conv", source, activation="relu", weight=weight, bias=bias - on_rgb.sum(axis=(1, 2, 3)))
        weight, bias = arrays_of(self.conv2)
        graph.add("conv2", "conv", "conv1", activation="relu", weight=weight, bias=bias)
        weight, bias = arrays_of(self.deconv)
        weight = np.einsum("ishw,cs->ichw", weight, into_rgb) / 2
        graph.add("deconv", "conv_transpose", "conv2", weight=weight, bias=into_rgb @ bias / 2 + 0.5)
        if self.colour_space == "y":
            graph.add("chroma", "conv", "colour", weight=(np.eye(3) - into_space)[..., None, None])
            graph.add("picture", "add", "deconv", graph.add("skip", "resize", "chroma", factor=2))
        return Model(("colour", "depth") if self.depth else ("colour",), graph.nodes)


def _mix(matrix: Tensor, pixels: Tensor) -> Tensor:
    with torch.autocast(pixels.device.type, enabled=False):
        return (pixels.permute(0, 2, 3, 1).to(matrix.dtype) @ matrix.T).permute(0, 3, 1, 2)
