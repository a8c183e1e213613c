"""Weights in the layouts that the kernels' headers describe."""

import numpy as np

from .stages import Stage, ceil_div, round_up

WINOGRAD_POINTS = (0, 1, -1, 2, -2, 0.5, -0.5)  # in the order of kernels/rows/spectrum.cl
WINOGRAD_PAIR = np.array([[2, 0, 0], [1, 1, 1], [1, -1, 1], [0, 0, 2]]) / 2


def padded(array: np.ndarray, *shape: int) -> np.ndarray:
    """With zeros added to its first axes, up to `shape`."""
    result = np.zeros((*shape, *array.shape[len(shape) :]), array.dtype)
    result[tuple(slice(side) for side in array.shape)] = array
    return result


def per_channel(stage: Stage, key: str, count: int) -> np.ndarray:
    assert stage.node
    return padded(stage.node.weights.get(key, np.zeros(0)), count)


def bias_and_slope(stage: Stage, count: int) -> np.ndarray:
    return np.concatenate([per_channel(stage, key, count) for key in ("bias", "slope")])


def kernel(stage: Stage) -> np.ndarray:
    """[output][input][ky][kx]"""
    assert stage.node
    return stage.node.weights["weight"].swapaxes(0, stage.op == "conv_transpose")


def tile_kernel(stage: Stage, blocks: int) -> np.ndarray:
    size, in_blocks = stage.kernel_size, stage.inputs[0].blocks
    return (
        padded(kernel(stage), 4 * blocks, 4 * in_blocks).reshape(-1, in_blocks, 4, size, size).transpose(1, 4, 3, 2, 0)
    )


def thread_kernel(stage: Stage, blocks: int, thread_blocks: int, winograd: bool = False) -> np.ndarray:
    """The same, with all that a thread reads for its output blocks end to end."""
    taps = tile_kernel(stage, blocks)
    if winograd:
        taps = np.einsum("ty,bxylo->bxtlo", WINOGRAD_PAIR, taps)
    return taps.reshape(-1, blocks // thread_blocks, 4 * thread_blocks).swapaxes(0, 1)


def tensor_kernel(stage: Stage, blocks: int) -> np.ndarray:
    """Halves, two to a float's bits. Column g of instruction i is output lane 2 i + g % 2 of block g // 2."""
    rows = tile_kernel(stage, blocks).reshape(-1, 4, 4 * blocks)
    steps = padded(rows, round_up(len(rows), 4)).reshape(-1, 4, 4, blocks // 4, 4, 2, 2)
    # from [step][t][input lane][span][block][instruction][g % 2]
    return np.ascontiguousarray(steps.transpose(0, 3, 4, 6, 1, 5, 2), np.float16).reshape(-1).view(np.float32)


def gate_layers(stage: Stage) -> list[np.ndarray]:
    assert stage.node
    weights, channels = stage.node.weights, 4 * stage.blocks
    hidden = round_up(len(weights["slope"]), 4)
    return [
        padded(weights["squeeze_bias"], hidden),
        padded(weights["slope"], hidden),
        padded(weights["squeeze_weight"].T, channels, hidden),
        padded(weights["excite_bias"], channels),
        padded(weights["excite_weight"].T, hidden, channels),
    ]


def _grouped(weight: np.ndarray, block: int) -> np.ndarray:
    """[output group][BLOCK][input][ky][kx]"""
    return padded(weight, round_up(len(weight), block)).reshape(-1, block, *weight.shape[1:])


def row_kernel(stage: Stage, block: int) -> np.ndarray:
    return _grouped(kernel(stage), block).transpose((0, 3, 2, 4, 1) if stage.op == "conv" else (0, 2, 3, 4, 1))


def winograd_kernel(stage: Stage, groups: int, rows: int) -> np.ndarray:
    spectrum = (_into_spectrum(rows) @ kernel(stage) @ _into_spectrum(4).T).transpose(2, 3, 1, 0)
    return np.hstack([group.reshape(6 * (rows + 2), -1) for group in np.array_split(spectrum, groups, 3)])


def _into_spectrum(outputs: int) -> np.ndarray:
    """Takes three taps as a polynomial to its value at each point, over Lagrange's denominator, and at infinity."""
    points = WINOGRAD_POINTS[: outputs + 1]
    finite = [np.array([1, p, p * p]) / np.prod([p - other for other in points if other != p]) for p in points]
    return np.array([*finite, [0, 0, 1]])


def register_block(count: int, most: int) -> int:
    """The block of at most `most` that covers `count` with the least work; each block has a fixed cost too."""
    return min(range(1, most + 1), key=lambda block: ceil_div(count, block) * (block + 0.6))
