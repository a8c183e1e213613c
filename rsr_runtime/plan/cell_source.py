"""The table of the temporal step and a model's choice from it, as the defines that kernels/temporal/cell.cl takes."""

from collections.abc import Mapping

import numpy as np

from ..model import Model
from ..model.temporal import CONSTANTS, CONTROLS, FEATURES, HIDDEN_ZERO, channels, total_width
from .stages import round_up
from .steps import Section, WeightTable
from .temporal import keeps_hidden
from .weights import padded

# By width. Any other is an array.
TYPES = {1: "real", 2: "real2", 4: "real4"}
BUILDERS = {1: "all_cells", 2: "pair", 4: "four"}


def cell_defines(model: Model) -> dict[str, int | str]:
    constants = CONSTANTS._asdict() | {"hidden_zero": HIDDEN_ZERO}
    return {
        **{f"TABLE_{name.upper()}": f"({float(value)!r}f)" for name, value in constants.items()},
        **{f"FEATURE_{name.upper()}": int(name in model.features) for name in FEATURES},
        **{f"CONTROL_{name.upper()}": int(name in model.controls) for name in CONTROLS},
        "KEEPS_HIDDEN": int(keeps_hidden(model)),
        "FEATURE_COUNT": total_width(model.features, FEATURES),
        "CONTROL_COUNT": total_width(model.controls, CONTROLS),
        "FEATURE_FIELDS": _fields(FEATURES),
        "CONTROL_FIELDS": _fields(CONTROLS),
        "LIST_FEATURES": _list_features(model),
        "NAME_CONTROLS": _name_controls(model),
    }


def _fields(widths: Mapping[str, int]) -> str:
    return " ".join(
        f"{TYPES[width]} {name};" if width in TYPES else f"real {name}[{width}];" for name, width in widths.items()
    )


def _list_features(model: Model) -> str:
    lines = []
    for name, places in channels(model.features, FEATURES).items():
        field = f"features.{name}"
        for index, place in enumerate(places):
            reads = {1: field, 2: f"{'xy'[index % 2]}_of({field})", 4: f"part({field}, {index})"}
            lines.append(f"inputs.of[{place}] = {reads.get(len(places), f'{field}[{index}]')};")
    return " ".join(lines)


def _name_controls(model: Model) -> str:
    """A control that the model lacks is 0."""
    named, lines = channels(model.controls, CONTROLS), []
    for name, width in CONTROLS.items():
        values = [f"outputs.of[{place}]" for place in named[name]] if name in named else ["K(0.0f)"] * width
        lines.append(f"controls.{name} = {BUILDERS[width]}({', '.join(values)});")
    return " ".join(lines)


def layer_sections(model: Model, table: WeightTable) -> list[Section]:
    """For kernels/tiles/cell_layer.cl. Each is a function `layer` with its number."""
    widest = round_up(max(shape.channels for shape in model.shapes.values()), 4)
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
            "WIDEST": widest,
            "EVERY_INPUT": " ".join(f"TAKE({index})" for index in range(inputs)),
        }
        sections.append(Section(("tiles/cell_layer.cl",), defines))
    return sections
