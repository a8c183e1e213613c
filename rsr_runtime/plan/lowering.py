"""From a model and a request to stages: into the network, through it, and out to the frame."""

from ..model import Model
from .request import Request
from .resources import DISPLAY
from .stages import Stage
from .temporal import blend_stages, cell_stage, describe_stage, meter_stages, sharpen_stages, takes_one_launch
from .variants import DESKTOP, Traits


def lower(model: Model, request: Request, shape: str = "tiles", traits: Traits = DESKTOP) -> list[Stage]:
    if not model.temporal:
        network = _network(model, {name: _input_stage(model, name) for name in model.inputs})
        return network + _finish(network[-1], request, shape)
    if shape != "layered" and takes_one_launch(model, traits):
        stages = [cell_stage(model, request)]
    else:
        network = _network(model, {"features": describe_stage(model, request)})
        stages = network + blend_stages(model, request, network[-1], traits)
    return [*meter_stages(request), *stages, *sharpen_stages(request)]


def _network(model: Model, stages: dict[str, Stage]) -> list[Stage]:
    """`stages` are its inputs."""
    for node in model.nodes:
        shape, inputs = model.shapes[node.name], tuple(stages[name] for name in node.inputs)
        reads = ("gate",) if node.op == "se_gate" else ()
        scale2 = int(2 * shape.scale)
        stages[node.name] = Stage(node.name, node.op, inputs, shape.channels, scale2, node, inputs[0].grid, reads)
    return list(stages.values())


def _input_stage(model: Model, name: str) -> Stage:
    if name == "depth":
        return Stage("encode depth", "depth", (), 1, 2, reads=("depth",))
    return Stage("unpack", "unpack", (), model.shapes[name].channels, 2, reads=("source",))


def _finish(picture: Stage, request: Request, shape: str) -> list[Stage]:
    """Resampling, sharpening and packing. Alpha and HDR highlights come from the frame itself, past the network."""
    stages, means = [], []
    reads = ("source",) if request.pixels.hdr or request.pixels.has_alpha else ()
    if request.resample == "thumbnail":
        picture = Stage("resample", "thumbnail", (picture,), 3, 2, grid=DISPLAY)
        means = [Stage("average", "thumbnail", (), 4, 2, grid=DISPLAY, reads=reads)] if reads else []
        stages, reads = [picture, *means], ()
    elif request.resample != "none":
        op = "stretch" if shape == "tiles" and request.resample == "enlarge" else "resample"
        picture = Stage("resample", op, (picture,), 3, 2, grid=DISPLAY)
        stages = [picture]
    if request.sharpen:
        picture = Stage("cas", "cas", (picture,), 3, picture.scale2, grid=picture.grid)
        stages.append(picture)
    return [
        *stages,
        Stage("pack", "pack", (picture, *means), 3, picture.scale2, None, picture.grid, reads, ("target",)),
    ]
