"""The table of the temporal step and a model's choice from it, as the defines that kernels/temporal/cell.cl takes."""

import numpy as np

from ..model import Model
from ..model.temporal import CONSTANTS, CONTROLS, FEATURES, HIDDEN_ZERO, channels, total_width
from .stages import ceil_div, round_up
from .steps import Section, WeightTable
from .temporal import keeps_hidden
from .weights import padded

# By a control's width.
TYPES = {1: "real", 2: "real2", 4: "real4"}
BUILDERS = {1: "all_cells", 2: "pair", 4: "four"}


def cell_defines(model: Model) -> dict[str, int | str]:
    constants = CONSTANTS._asdict() | {"hidden_zero": HIDDEN_ZERO}
    places = channels(model.features, FEATURES)
    return {
        **{f"TABLE_{name.upper()}": f"({float(value)!r}f)" for name, value in constants.items()},
        **{f"CONTROL_{name.upper()}": int(name in model.controls) for name in CONTROLS},
        **{f"FEATURE_{name.upper()}": places[name][0] if name in places else -1 for name in FEATURES},
        "KEEPS_HIDDEN": int(keeps_hidden(model)),
        "FEATURE_COUNT": total_width(model.features, FEATURES),
        "CONTROL_COUNT": total_width(model.controls, CONTROLS),
        "CONTROL_FIELDS": " ".join(f"{TYPES[width]} {name};" for name, width in CONTROLS.items()),
        "NAME_CONTROLS": _name_controls(model),
    }


def _name_controls(model: Model) -> str:
    """A control that the model lacks is 0."""
    named, lines = channels(model.controls, CONTROLS), []
    for name, width in CONTROLS.items():
        values = [f"outputs.of[{place}]" for place in named[name]] if name in named else ["K(0.0f)"] * width
        lines.append(f"controls.{name} = {BUILDERS[width]}({', '.join(values)});")
    return " ".join(lines)


def network_defines(model: Model) -> dict[str, int | str]:
    """For kernels/tiles/cell_network.cl."""
    blocks = [ceil_div(model.shapes[node.name].channels, 4) for node in model.nodes]
    calls = " ".join(f"layer = layer{number}(ARGUMENTS layer);" for number in range(len(blocks)))
    return {"FIRST_BLOCKS": blocks[0], "MOST_BLOCKS": max(blocks), "LAYERS": calls}


def layer_sections(model: Model, table: WeightTable) -> list[Section]:
    """For kernels/tiles/cell_layer.cl. Each is a function `layer` with its number."""
    sections = []
    for number, node in enumerate(model.nodes):
        weight = node.weights["weight"][:, :, 0, 0]
        outputs, inputs = weight.shape
        columns = np.column_stack([node.weights.get("bias", np.zeros(outputs)), weight])
        defines: dict[str, int | str] = {
            "LAYER": f"layer{number}",
            "CHANNELS": outputs,
            "ACTIVATION": node.activation.upper(),
            "WEIGHTS_AT": table.add(padded(columns, round_up(outputs, 4)).T),
        }
        if number:
            defines["EVERY_INPUT"] = " ".join(f"TAKE({index})" for index in range(inputs))
        sections.append(Section(("tiles/cell_layer.cl",), defines))
    return sections
