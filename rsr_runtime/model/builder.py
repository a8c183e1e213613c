"""Writing a graph down one node at a time."""

import numpy as np
from numpy.typing import ArrayLike

from .graph import Node


class GraphBuilder:
    def __init__(self) -> None:
        self._nodes: list[Node] = []

    def add(
        self, name: str, op: str, *inputs: str, activation: str = "none", factor: int = 1, **weights: ArrayLike | None
    ) -> str:
        """Appends a node and returns its name, for later nodes to read."""
        arrays = {key: np.array(value, np.float32, order="C") for key, value in weights.items() if value is not None}
        self._nodes.append(Node(name, op, inputs, arrays, activation, factor))
        return name

    @property
    def nodes(self) -> tuple[Node, ...]:
        return tuple(self._nodes)
