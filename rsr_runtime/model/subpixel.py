"""Transposed convolutions as ordinary ones, for engines that have none or a slow one."""

import dataclasses

import numpy as np

from .graph import Model, Node


def with_subpixel_convolutions(model: Model) -> Model:
    """The same function, in which each transposed convolution is a convolution to four sub-pixels and a shuffle."""
    nodes = []
    for node in model.nodes:
        if node.op != "conv_transpose":
            nodes.append(node)
            continue
        inputs, outputs = node.weights["weight"].shape[:2]
        weight = np.zeros((outputs, 2, 2, inputs, 3, 3), np.float32)
        for ky, kx in np.ndindex(3, 3):  # tap 1 feeds the even output; tap 0 reads the next pixel
            weight[:, int(ky != 1), int(kx != 1), :, 1 + (ky == 0), 1 + (kx == 0)] = node.weights["weight"][
                :, :, ky, kx
            ].T
        bias = np.repeat(node.weights.get("bias", np.zeros(outputs, np.float32)), 4)
        name = f"sub-pixels {len(nodes)}"
        nodes.append(Node(name, "conv", node.inputs, {"weight": weight.reshape(-1, inputs, 3, 3), "bias": bias}))
        nodes.append(Node(node.name, "shuffle", (name,)))
    return dataclasses.replace(model, nodes=tuple(nodes))
