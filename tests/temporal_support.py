"""A temporal model and frames for it, in which every part of the kernels matters."""

from functools import cache

import numpy as np
from support import RandomGraph

from rsr_runtime.model import Model
from rsr_runtime.model.temporal import CONTROLS, FEATURES

# A value that lies between two steps of the state's halves and bytes may take either.
TOLERANCE = 2e-3


@cache
def random_temporal_model(kind="chain"):
    """Both name every feature and control. A chain takes one launch, and a graph has neighbours and several."""
    graph, names = RandomGraph(), {"features": tuple(FEATURES), "controls": tuple(CONTROLS)}
    features, controls = sum(FEATURES.values()), sum(CONTROLS.values())
    graph.conv("fine", "features", features, 6, 1, "relu", gain=0.7)
    if kind == "chain":
        graph.conv("controls", "fine", 6, controls, 1)
    else:
        graph.conv("coarse", graph.add("pool", "pool", "fine"), 6, 5, 3, "prelu")
        graph.add("both", "concat", "fine", graph.add("enlarged", "resize", "coarse", factor=2))
        graph.conv("controls", "both", 11, controls, 3, gain=0.7)
    return Model(("features",), graph.nodes, border="zero", task="temporal", **names)


def rough_frames(size, count=3, seed=0):
    """Arguments for calls: noise, with depth edges and vectors that differ from pixel to pixel and leave the frame."""
    rng, shape = np.random.default_rng(seed), size[::-1]
    return [
        {
            "frame": rng.uniform(0.2, 0.8, (*shape, 3)).astype(np.float32),
            "depth": rng.choice(np.float32([0.9, 0.91, 0.97]), shape),
            "motion": (rng.normal(0, 1.5, 2) + rng.normal(0, 0.3, (*shape, 2))).astype(np.float32),
            "jitter": tuple(rng.uniform(-0.5, 0.5, 2)),
        }
        for _ in range(count)
    ]


def played(model, display, calls, hdr=False, sharpness=0):
    """PyTorch's last picture, and its player."""
    from rsr_runtime.training.temporal.player import Player  # not under Oclgrind, where torch only costs time

    player = Player(model, display, hdr, sharpness=sharpness)
    return [player(call["frame"], **{k: v for k, v in call.items() if k != "frame"}) for call in calls][-1], player


def last_picture(upscale, calls, **more):
    return [upscale(**({"reset": call is calls[0]} | call | more)) for call in calls][-1]
