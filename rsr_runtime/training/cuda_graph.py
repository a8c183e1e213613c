"""A training step as a CUDA graph. Our networks are so small that launching a kernel costs more than running it."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils import _pytree as pytree

WARM_UP_STEPS = 3  # in which libraries choose their kernels and compile


class Replay:
    """Calls `backward`, which fills in the parameters' gradients, on arguments that keep their shapes."""

    def __init__(self, backward: Callable[..., None], parameters: Sequence[Tensor]) -> None:
        self._backward, self._parameters = backward, parameters
        self._calls = 0
        self._stream, self._graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        self._inputs: list[Tensor] = []
        self._gradients: list[Tensor | None] = []

    def __call__(self, *arguments: Any) -> None:
        tensors, structure = pytree.tree_flatten(arguments)
        self._calls += 1
        if self._calls == 1:
            self._inputs = [tensor.clone() for tensor in tensors]
        for kept, tensor in zip(self._inputs, tensors, strict=True):
            kept.copy_(tensor)
        if self._calls <= WARM_UP_STEPS:
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                self._backward(*pytree.tree_unflatten(self._inputs, structure))
            torch.cuda.synchronize()
            return
        if not self._gradients:
            with torch.cuda.graph(self._graph, stream=self._stream):
                self._backward(*pytree.tree_unflatten(self._inputs, structure))
            self._gradients = [parameter.grad for parameter in self._parameters]
        self._graph.replay()
        for parameter, gradient in zip(self._parameters, self._gradients, strict=True):
            parameter.grad = gradient
