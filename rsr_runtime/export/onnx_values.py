"""Arithmetic that writes an ONNX graph as it goes, and filters built on it. Pictures are 1xCxHxW."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np
from onnx import TensorProto

from .onnx_graph import OnnxBuilder

AXES = 3, 2  # of a picture, for x and y


class Value:
    """A tensor of the graph. Write Python numbers beside floats as floats."""

    def __init__(self, graph: OnnxBuilder, name: str) -> None:
        self.graph, self.name = graph, name

    def op(self, kind: str, *others: Any, **attributes: Any) -> "Value":
        return self.of(kind, self, *others, **attributes)

    def of(self, kind: str, *inputs: Any, **attributes: Any) -> "Value":
        """An operation in the same graph, on any inputs."""
        names = (each.name if isinstance(each, Value) else each for each in inputs)
        return Value(self.graph, self.graph.op(kind, *names, **attributes))

    def __add__(self, other: Any) -> "Value":
        return self.op("Add", other)

    def __sub__(self, other: Any) -> "Value":
        return self.op("Sub", other)

    def __rsub__(self, other: Any) -> "Value":
        return self.of("Sub", other, self)

    def __mul__(self, other: Any) -> "Value":
        return self.op("Mul", other)

    def __truediv__(self, other: Any) -> "Value":
        return self.op("Div", other)

    def __abs__(self) -> "Value":
        return self.op("Abs")

    __radd__, __rmul__ = __add__, __mul__

    def clip(self, low: float = 0.0, high: float = 1.0) -> "Value":
        return self.op("Clip", low, high)

    def below(self, limit: float, then: Any, otherwise: Any) -> "Value":
        return self.op("Less", limit).op("Where", then, otherwise)

    def unless_nan(self, instead: float) -> "Value":
        return self.op("IsNaN").op("Where", instead, self)

    def floats(self) -> "Value":
        return self.op("Cast", to=TensorProto.FLOAT)

    def part(self, start: int, count: int = 1, axis: int = 1) -> "Value":
        return self.op("Slice", [start], [start + count], [axis])

    def length(self, axis: int) -> "Value":
        """Of a picture, along x (0) or y (1)."""
        return self.op("Shape").op("Gather", AXES[axis]).floats()

    def centres(self, axis: int) -> "Value":
        return self.of("Range", 0.0, self.length(axis), 1.0) + 0.5

    def along(self, axis: int) -> "Value":
        """A vector, shaped to multiply a picture."""
        return self.op("Unsqueeze", [1]) if axis else self

    def mean(self) -> "Value":
        return self.op("ReduceMean", axes=[1])

    def spread(self) -> "Value":
        """From cells to their pixels."""
        return self.op(
            "Resize", "", [1.0, 1.0, 2.0, 2.0], coordinate_transformation_mode="asymmetric", nearest_mode="floor"
        )

    def pooled(self) -> "Value":
        return self.op("AveragePool", kernel_shape=[2, 2], strides=[2, 2])

    def unshuffled(self) -> "Value":
        """One channel becomes the four pixels of each cell."""
        return self.op("SpaceToDepth", blocksize=2)

    def shuffled(self) -> "Value":
        return self.op("DepthToSpace", blocksize=2, mode="CRD")


Kernel = Callable[[Value], Value]  # from a pixel's centre less the place that is read, to its weight


def total(terms: Iterable[Value]) -> Value:
    return reduce(add, terms)


def weighted(values: Sequence[Value], weights: Sequence[Value]) -> Value:
    return total(value * weight for value, weight in zip(values, weights, strict=True))


def joined(first: Value, *others: Value, axis: int = 1) -> Value:
    return first.op("Concat", *others, axis=axis)


def lerp(start: Value, end: Value, share: Value) -> Value:
    return start + (end - start) * share


def clamped_index(pixel: Value, length: Value) -> Value:
    return pixel.op("Clip", 0.0, length - 1.0).op("Cast", to=TensorProto.INT32)


class Taps(NamedTuple):
    """The pixels nearest to each of some places on one axis."""

    axis: int
    pixels: list[Value]
    offsets: Value  # [tap][place]

    @classmethod
    def around(cls, places: Value, count: int, picture: Value, axis: int) -> "Taps":
        pixels = (places - (count - 1) / 2).op("Floor") + np.arange(float(count))[:, None]
        indices = clamped_index(pixels, picture.length(axis))
        return cls(axis, [indices.op("Gather", tap) for tap in range(count)], pixels + 0.5 - places)

    def weights(self, kernel: Kernel) -> list[Value]:
        weights = kernel(self.offsets)
        return [weights.op("Gather", tap).along(self.axis) for tap in range(len(self.pixels))]

    def read(self, picture: Value) -> list[Value]:
        if self.axis:
            return [picture.op("Gather", rows, axis=2) for rows in self.pixels]
        # Gather copies single values one call at a time, which is several times slower.
        shape = picture.op("Shape", end=3).op("Concat", [1], axis=0)
        return [picture.op("GatherElements", columns.op("Expand", shape), axis=3) for columns in self.pixels]

    def filter(self, picture: Value, kernel: Kernel) -> Value:
        return weighted(self.read(picture), self.weights(kernel))


def catmull_rom(offset: Value) -> Value:
    d = abs(offset)
    return d.below(1.0, (1.5 * d - 2.5) * d * d + 1.0, ((2.5 - 0.5 * d) * d - 4.0) * d + 2.0)


def cubic_spline(offset: Value) -> Value:
    d, rest = abs(offset), 2.0 - abs(offset)
    return d.below(1.0, (0.5 * d - 1.0) * d * d + 2 / 3, rest * rest * rest / 6.0)


def spline_slope(offset: Value) -> Value:
    d, rest = abs(offset), 2.0 - abs(offset)
    return offset.op("Sign") * d.below(1.0, (2.0 - 1.5 * d) * d, rest * rest / 2.0)


def quadratic_spline(offset: Value) -> Value:
    d, rest = abs(offset), 1.5 - abs(offset)
    return d.below(0.5, 0.75 - d * d, rest * rest / 2.0)


def tent(offset: Value) -> Value:
    return 1.0 - abs(offset)


def bump(offset: Value) -> Value:
    d = abs(offset).clip()
    return 1.0 - d * d * (3.0 - 2.0 * d)


def lanczos3(offset: Value) -> Value:
    """Up to a factor, as its weights are normalised."""
    angle = abs(offset * np.pi).op("Max", 1e-6)
    return angle.op("Sin") * (angle / 3.0).op("Sin") / (angle * angle)
