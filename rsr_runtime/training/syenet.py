"""SYENet (Gou et al., ICCV 2023) for its four tasks. Parameter names are those of the official checkpoints."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..model import GraphBuilder, Model
from .convrep import ConvolutionMaker, arrays_of, convolution_maker, kernel_of
from .grey import ALIKE, tie
from .network import Network, bilinear, to_array
from .prelu import Prelu

MEAN = (0.4488, 0.4371, 0.4040)
OFFICIAL_PIXEL_SCALE = 255.0
LEAK = 0.1
DARKNESS = 8  # how much dimmer a low-light input is than the first weights expect


def add_conv(
    graph: GraphBuilder,
    name: str,
    conv: nn.Module,
    source: str,
    gain: float = 1,
    input_gain: float = 1,
    slope: np.ndarray | None = None,
) -> str:
    weight, bias = arrays_of(conv)
    activation = "none" if slope is None else "prelu" if slope.any() else "relu"
    slope = slope if activation == "prelu" else None
    return graph.add(
        name, "conv", source, activation=activation, weight=weight * gain * input_gain, bias=bias * gain, slope=slope
    )


class QuadraticUnit(nn.Module):
    """The QCU: q * block1(x) * block2(x) + bias."""

    def __init__(self, block1: nn.Module, block2: nn.Module, width: int, q: float) -> None:
        super().__init__()
        self.block1, self.block2, self.q = block1, block2, q
        self.bias = nn.Parameter(torch.randn(1, width, 1, 1))
        if isinstance(block2, nn.Conv2d) and block2.bias is not None:
            # Without batch norm, a product of two random maps trains badly; start close to block1 alone.
            nn.init.ones_(block2.bias)
            nn.init.zeros_(self.bias)

    def forward(self, features: Tensor) -> Tensor:
        first, second = self.block1(features), self.block2(features)
        return torch.addcmul(self.bias.to(first.dtype), first, second, value=self.q)

    def export(self, graph: GraphBuilder, name: str, first: str, source: str) -> str:
        second = add_conv(graph, f"{name}.block2", self.block2, source, gain=self.q)
        return graph.add(name, "qcu", first, second, bias=to_array(self.bias).ravel())


class SyeNet(Network):
    """The core that all tasks share. The form "plain" is the official slim form."""

    def __init__(self, inputs: int, width: int, form: str) -> None:
        super().__init__()
        self.make: ConvolutionMaker = convolution_maker(form, padded=True)
        make, q = self.make, 1.0 if form == "plain" else 0.1
        deep = nn.Sequential(make(inputs, width, 5), Prelu(width), make(width, width, 3))
        self.head = QuadraticUnit(deep, make(inputs, width, 5), width, q)
        self.body = QuadraticUnit(make(width, width, 3), make(width, width, 1), width, q)
        self.att = nn.Sequential(
            nn.AdaptiveAvgPool2d(1), make(width, width, 1), Prelu(width), make(width, width, 1), nn.Sigmoid()
        )

    def core(self, features: Tensor) -> Tensor:
        body = self.body(self.head(features))
        return body * self.att(body)

    def export_core(self, graph: GraphBuilder, source: str) -> str:
        wide, activation, narrow = self.head.block1.children()
        name = add_conv(graph, "head.block1.0", wide, source, slope=_slope(activation))
        head = self.head.export(graph, "head", add_conv(graph, "head.block1.2", narrow, name), source)
        body = self.body.export(graph, "body", add_conv(graph, "body.block1", self.body.block1, head), head)
        (squeeze, squeeze_bias), (excite, excite_bias) = arrays_of(self.att[1]), arrays_of(self.att[3])
        return graph.add(
            "att",
            "se_gate",
            body,
            squeeze_weight=squeeze[..., 0, 0],
            squeeze_bias=squeeze_bias,
            slope=_slope(self.att[2]),
            excite_weight=excite[..., 0, 0],
            excite_bias=excite_bias,
        )


def _slope(activation: nn.Module) -> np.ndarray:
    return to_array(next(activation.parameters()))


class Restorer(SyeNet):
    """Low-light enhancement ("lowlight") or RAW to RGB ("isp")."""

    def __init__(self, task: str, width: int = 12, form: str = "plain") -> None:
        inputs = 4 if task == "isp" else 3
        super().__init__(inputs, width, form)
        self.task = task
        self.tail = (
            nn.Sequential(nn.PixelShuffle(2), self.make(width // 4, 3, 3)) if task == "isp" else self.make(width, 3, 3)
        )
        self.tail_warm = self.make(width, inputs, 3)
        if task == "lowlight":
            for layer in (next(self.head.block1.children()), self.head.block2):
                if isinstance(layer, nn.Conv2d):  # ConvRep's batch norm finds the scale by itself
                    layer.weight.data *= DARKNESS

    def interior(self, pixels: Tensor) -> Tensor:
        return self.tail(self.core(pixels))

    def warm_up(self, pixels: Tensor, mask: Tensor, warming: Tensor) -> tuple[Tensor, Tensor]:
        """The output and the reconstructed input. While `warming`, from the pixels in `mask` and without the gate.

        It takes one path either way, so that a step can be replayed on a GPU.
        """
        body = self.body(self.head(torch.where(warming, pixels * mask, pixels)))
        return self.tail(body * torch.where(warming, 1, self.att(body))), self.tail_warm(body)

    def to_model(self) -> Model:
        graph, source = GraphBuilder(), "raw" if self.task == "isp" else "colour"
        name = self.export_core(graph, source)
        if isinstance(self.tail, nn.Sequential):
            add_conv(graph, "tail", self.tail[1], graph.add("shuffle", "shuffle", name))
        else:
            add_conv(graph, "tail", self.tail, name)
        return Model((source,), graph.nodes, border="zero", task=self.task)


def random_mask(pixels: Tensor) -> Tensor:
    """Hides about two fifths of the pixels, in blocks of 3x3."""
    marks = torch.rand_like(pixels[:, :1]) < 0.5 / 9
    return 1 - functional.max_pool2d(marks.to(pixels.dtype), 3, 1, 1)


class SuperResolver(SyeNet):
    """Official weights work on values times 255. Plain convolutions train far better on values near 1."""

    scale: int
    mean: Tensor
    tail: nn.Sequential

    def __init__(self, width: int, form: str, pixel_scale: float) -> None:
        super().__init__(3, width, form)
        self.pixel_scale = pixel_scale
        self.register_buffer("mean", torch.tensor(MEAN)[:, None, None], persistent=False)

    def keep_grey(self) -> None:
        last = self.tail[-1]
        tie(last, range(kernel_of(last)[0].shape[1]), ALIKE)

    def resolve(self, pixels: Tensor, prepare: Callable[[Tensor], Tensor]) -> Tensor:
        detail = self.tail(self.core(prepare((pixels - self.mean) * self.pixel_scale)))
        return bilinear(pixels, self.scale) + detail / self.pixel_scale

    def export(self, prepare: Callable[[GraphBuilder, str], str]) -> Model:
        graph = GraphBuilder()
        name = self.export_core(graph, prepare(graph, graph.add("centred", "add", "colour", bias=-np.array(MEAN))))
        for index, layer in enumerate(self.tail):
            if isinstance(layer, nn.PixelShuffle):
                name = graph.add(f"tail.{index}", "shuffle", name)
            else:
                name = add_conv(
                    graph, f"tail.{index}", layer, name, 1 / self.pixel_scale if layer is self.tail[-1] else 1
                )
        graph.add("picture", "add", name, graph.add("skip", "resize", "colour", factor=self.scale))
        return Model(("colour",), graph.nodes, border="zero", task="sr")


class _FeatureExtraction(nn.Module):
    def __init__(self, make: ConvolutionMaker) -> None:
        super().__init__()
        self.conv_first, self.conv_up, self.conv_last = make(3, 8, 3), make(8, 32, 3), make(16, 3, 3)

    def forward(self, pixels: Tensor) -> Tensor:
        fine = functional.leaky_relu(self.conv_first(pixels), LEAK)
        coarse = functional.pixel_shuffle(functional.leaky_relu(self.conv_up(_pool(fine)), LEAK), 2)
        coarse = coarse[..., : fine.shape[2], : fine.shape[3]]  # an odd side comes back one longer
        return self.conv_last(torch.cat([coarse, fine], 1))


class SyeNetX2(SuperResolver):
    scale = 2

    def __init__(self, width: int = 12, form: str = "plain", pixel_scale: float = OFFICIAL_PIXEL_SCALE) -> None:
        super().__init__(width, form, pixel_scale)
        self.feature_extraction = _FeatureExtraction(self.make)
        self.tail = nn.Sequential(nn.PixelShuffle(2), self.make(width // 4, 3, 3))

    def interior(self, pixels: Tensor) -> Tensor:
        return self.resolve(pixels, self.feature_extraction)

    def to_model(self) -> Model:
        def prepare(graph: GraphBuilder, source: str) -> str:
            block = self.feature_extraction
            fine = add_conv(graph, "conv_first", block.conv_first, source, 1, self.pixel_scale, np.full(8, LEAK))
            up = add_conv(graph, "conv_up", block.conv_up, graph.add("pool", "pool", fine), slope=np.full(32, LEAK))
            both = graph.add("both", "concat", graph.add("coarse", "shuffle", up), fine)
            return add_conv(graph, "conv_last", block.conv_last, both)

        return self.export(prepare)


class _ResidualBlock(nn.Module):
    def __init__(self, make: ConvolutionMaker) -> None:
        super().__init__()
        self.conv1, self.conv2 = make(3, 3, 3), make(3, 3, 3)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.conv2(self.conv1(features).relu())

    def export(self, graph: GraphBuilder, name: str, source: str) -> str:
        hidden = add_conv(graph, f"{name}.conv1", self.conv1, source, slope=np.zeros(3))
        return graph.add(name, "add", source, add_conv(graph, f"{name}.conv2", self.conv2, hidden))


class _Addend(nn.Module):
    def __init__(self, make: ConvolutionMaker) -> None:
        super().__init__()
        self.conv_first, self.resblock = make(3, 3, 3), _ResidualBlock(make)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.resblock(self.conv_first(pixels))

    def export(self, graph: GraphBuilder, name: str, source: str, input_gain: float) -> str:
        return self.resblock.export(
            graph, name, add_conv(graph, f"{name}.first", self.conv_first, source, 1, input_gain)
        )


class _TwoScales(nn.Module):
    def __init__(self, make: ConvolutionMaker) -> None:
        super().__init__()
        self.addend1, self.addend2 = _Addend(make), _Addend(make)
        self.bias = nn.Parameter(torch.randn(1, 3, 1, 1))

    def forward(self, pixels: Tensor) -> Tensor:
        coarse = functional.interpolate(self.addend2(_pool(pixels)), pixels.shape[2:], mode="bilinear")
        return self.addend1(pixels) + self.addend2.resblock(coarse) + self.bias


class SyeNetX4(SuperResolver):
    scale = 4

    def __init__(self, width: int = 12, form: str = "plain", pixel_scale: float = OFFICIAL_PIXEL_SCALE) -> None:
        super().__init__(width, form, pixel_scale)
        self.headpre, self.resblock = _TwoScales(self.make), _ResidualBlock(self.make)
        self.tail = nn.Sequential(self.make(width, 48, 3), nn.PixelShuffle(2), nn.PixelShuffle(2), self.make(3, 3, 3))

    def interior(self, pixels: Tensor) -> Tensor:
        return self.resolve(pixels, lambda centred: self.resblock(self.headpre(centred)))

    def to_model(self) -> Model:
        def prepare(graph: GraphBuilder, source: str) -> str:
            block = self.headpre
            coarse = block.addend2.export(graph, "coarse", graph.add("pool", "pool", source), self.pixel_scale)
            coarse = block.addend2.resblock.export(graph, "refined", graph.add("enlarged", "resize", coarse, factor=2))
            fine = block.addend1.export(graph, "fine", source, self.pixel_scale)
            both = graph.add("headpre", "add", coarse, fine, bias=to_array(block.bias).ravel())
            return self.resblock.export(graph, "resblock", both)

        return self.export(prepare)


def _pool(features: Tensor) -> Tensor:
    return functional.max_pool2d(features, 3, 2, 1)
