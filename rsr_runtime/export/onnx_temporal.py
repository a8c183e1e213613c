"""A temporal model as an ONNX graph of one frame, with its state as inputs and outputs.

It follows training/temporal/reference.py, which explains each step. A test holds the two together.
"""

from typing import NamedTuple

import onnx
from onnx import TensorProto, helper

from ..frames.depth import STANDARD_DEPTH, DepthConvention
from ..model import Model
from ..plan.temporal import AGEING
from . import onnx_values as values
from .onnx_graph import OnnxBuilder, finished, nearness, network, sharpen
from .onnx_values import Taps, Value, clamped_index, joined, lerp, total, weighted

MAX_MOTION = 16384.0
FOREGROUND_WEIGHT = 256.0
RING_FLOOR = 0.8
GAIN = 8.0
FAINT = 0.03
GREY_BIAS = 1e-3
FLAT_SLOPE = 2e-3
UNREST_RATE, MAX_UNREST = 1 / 16, 0.5
CALM = 0.01
CREEP = 0.005

RENDER, PIXELS, CELLS = ("height", "width"), ("out_height", "out_width"), ("cell_rows", "cell_columns")
INPUTS = {
    "colour": (1, 3, *RENDER),
    "depth": (1, 1, *RENDER),
    "motion": (1, 2, *RENDER),
    "reactive": (1, 1, *RENDER),
    "jitter": (2,),
    "ratio": (2,),
    "reset": (1,),
    "history": (1, 3, *PIXELS),
    "memory": (1, 6, *CELLS),
}
OUTPUTS = {"picture": INPUTS["history"], "next_history": INPUTS["history"], "next_memory": INPUTS["memory"]}


def export_temporal_onnx(
    model: Model, sharpness: float = 0, depth: DepthConvention = STANDARD_DEPTH
) -> onnx.ModelProto:
    graph = OnnxBuilder()
    now = _Prepared({name: Value(graph, name) for name in INPUTS}, Value(graph, nearness(graph, depth)))
    past = _warp(now)
    seen = _Luma(*(each.mean().unshuffled() for each in (past.history, now.sharp)))
    controls = Value(graph, network(model, graph, _describe(now, past, seen).name))
    picture, history, memory = (each.name for each in _blend(now, past, seen, controls))
    results = sharpen(graph, picture, sharpness) if sharpness else picture, history, memory
    graph.nodes += [
        helper.make_node("Identity", [result], [name]) for result, name in zip(results, OUTPUTS, strict=True)
    ]
    inputs, outputs = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in ends.items()]
        for ends in (INPUTS, OUTPUTS)
    )
    return finished(graph, inputs, outputs)


class _Prepared:
    """All that needs no history. Lists are by axis: x, then y."""

    def __init__(self, given: dict[str, Value], near: Value) -> None:
        self.history, self.memory = given["history"], given["memory"]
        self.colour = given["colour"].unless_nan(0.0).clip()
        self.ratio, self.jitter = ([given[name].op("Gather", axis) for axis in (0, 1)] for name in ("ratio", "jitter"))
        pixels = [self.history.centres(axis) for axis in (0, 1)]
        self._enlarge(*self._render_taps(pixels, 4))
        self.pairs = self._render_taps(pixels, 2)
        self.narrow = [self._within_a_display_pixel(taps) for taps in self.pairs]

        centres = [2.0 * self.memory.centres(axis) for axis in (0, 1)]
        foreground = self._follow_foreground(given, near, *self._render_taps(centres, 3))
        motion, reactive = foreground.part(0, 2), foreground.part(2)
        self.sources = [motion.part(axis) + centres[axis].along(axis) for axis in (0, 1)]
        self.distance = (foreground.part(3).op("Log") / -10.0).clip()
        beyond = [self.history.length(axis) - self.sources[axis] for axis in (0, 1)]
        on_screen = motion.of("Min", *self.sources, *beyond).clip()
        self.trust = on_screen * (1.0 - reactive) * (1.0 - given["reset"])
        speed = abs(motion).mean() * 2.0
        self.speed = speed / (speed + 4.0) * self.trust

    def _render_taps(self, display_places: list[Value], count: int) -> list[Taps]:
        places = (display_places[axis] / self.ratio[axis] + self.jitter[axis] for axis in (0, 1))
        return [Taps.around(place, count, self.colour, axis) for axis, place in enumerate(places)]

    def _within_a_display_pixel(self, taps: Taps) -> list[Value]:
        return taps.weights(lambda offset: values.bump(offset * self.ratio[taps.axis].op("Max", 1.0)))

    def _enlarge(self, across: Taps, down: Taps) -> None:
        columns, kernels = across.read(self.colour), (values.catmull_rom, values.cubic_spline, values.spline_slope)
        sharp_rows, soft_rows, slope_rows = (down.read(weighted(columns, across.weights(each))) for each in kernels)
        sharp, soft, slope = map(down.weights, kernels)
        self.sharp, self.soft = weighted(sharp_rows, sharp), weighted(soft_rows, soft)
        self.stretch = weighted(soft_rows, sharp) - weighted(sharp_rows, soft)
        self.shear = weighted(slope_rows, [each / 2.0 for each in slope])

    def _follow_foreground(self, given: dict[str, Value], near: Value, across: Taps, down: Taps) -> Value:
        """Each cell's motion, reactivity and nearness."""
        motion = given["motion"] * given["ratio"].op("Reshape", [2, 1, 1])
        within = abs(motion).op("LessOrEqual", MAX_MOTION)
        usable = within.part(0).op("And", within.part(1))
        reactive = usable.op("Where", given["reactive"].unless_nan(1.0).clip(), 1.0)
        samples = joined(usable.op("Where", motion, 0.0), reactive, near.unless_nan(1e-4))
        nearby = [each for column in across.read(samples) for each in down.read(column)]
        rows = down.weights(values.quadratic_spline)
        weights = [x * y for x in across.weights(values.quadratic_spline) for y in rows]
        nears = [each.part(3) for each in nearby]
        usual = weighted(nears, weights)
        leads = [(4.0 * (each / usual - 1.0)).clip() for each in nears]
        weights = [each * (1.0 + FOREGROUND_WEIGHT * lead * lead) for each, lead in zip(weights, leads, strict=True)]
        return weighted(nearby, weights) / total(weights)


class _Past(NamedTuple):
    history: Value
    wide_error: Value
    narrow_error: Value
    error_size: Value
    hidden: Value
    unrest: Value
    age: Value
    speed: Value
    uncovered: Value


class _Luma(NamedTuple):
    """Of the four pixels of each cell."""

    old: Value
    new: Value


def _warp(now: _Prepared) -> _Past:
    history = at_samples = _warp_pixels(now.history, now.sources).clip()
    for axis in (1, 0):  # rows first, which are the quicker to gather
        places = (now.colour.centres(axis) - now.jitter[axis]) * now.ratio[axis]
        at_samples = Taps.around(places, 4, now.history, axis).filter(at_samples, values.catmull_rom)
    across, down = now.pairs
    errors = across.read(now.colour - at_samples)
    wide = down.filter(weighted(errors, across.weights(values.tent)), values.tent)
    narrow = weighted(down.read(weighted(errors, now.narrow[0])), now.narrow[1])

    grid = joined(*(now.sources[axis] / now.memory.length(axis) - 1.0 for axis in (0, 1)))
    memory = now.memory.op("GridSample", grid.op("Transpose", perm=[0, 2, 3, 1]), padding_mode="border")
    trust = now.trust.spread()
    wide = wide * trust
    return _Past(
        history=lerp(now.sharp, history, trust),
        wide_error=wide,
        narrow_error=narrow * trust,
        error_size=abs(wide).pooled().mean(),
        hidden=memory.part(0, 2) * now.trust,
        unrest=memory.part(2) * now.trust,
        age=memory.part(3) * now.trust,
        speed=memory.part(4) * now.trust,
        uncovered=(40.0 * (now.distance - memory.part(5))).op("Softsign") * now.trust,
    )


def _warp_pixels(picture: Value, sources: list[Value]) -> Value:
    """The four pixels of a cell share their 6 + 6 weights, and a window of 7x7."""
    indices, weights = [], []
    for axis, source in enumerate(sources):
        corner = (source - 0.5).op("Squeeze", [0, 1])
        first = (corner - 2.5).op("Floor")
        indices.append([clamped_index(first + float(tap), picture.length(axis)) for tap in range(7)])
        lobes = [values.lanczos3(first + (tap + 0.5) - corner) for tap in range(6)]
        whole = total(lobes)
        weights.append([lobe / whole for lobe in lobes])
    pitch, flat = picture.length(0).op("Cast", to=TensorProto.INT32), picture.op("Reshape", [1, 3, 1, -1])
    shape = sources[0].op("Shape") * [1, 3, 1, 1]
    starts = [(row * pitch).op("Expand", shape).op("Reshape", [1, 3, 1, -1]) for row in indices[1]]
    columns = [column.op("Reshape", [-1]) for column in indices[0]]
    window = [
        [flat.op("GatherElements", start + column, axis=3).op("Reshape", shape) for column in columns]
        for start in starts
    ]
    halves = [[weighted(row[x : x + 6], weights[0]) for row in window] for x in (0, 1)]
    pixels = []
    for y, x in ((0, 0), (0, 1), (1, 0), (1, 1)):
        darkest = picture.of("Min", *(each for row in window[y + 2 : y + 4] for each in row[x + 2 : x + 4]))
        pixels.append(weighted(halves[x][y : y + 6], weights[1]).op("Max", RING_FLOOR * darkest))
    return joined(*pixels).op("DepthToSpace", blocksize=2, mode="DCR")


def _describe(now: _Prepared, past: _Past, seen: _Luma) -> Value:
    old, new = seen
    level, mean_error = new.mean(), past.wide_error.pooled().mean()
    usual = 2.0 * past.unrest + CALM
    coverage = (total(now.narrow[0]) * total(now.narrow[1])).op("Unsqueeze", [0, 1])
    fractions = [source - source.op("Floor") for source in now.sources]
    return joined(
        GAIN * (old - level),
        GAIN * (new - level),
        GAIN * past.narrow_error.mean().unshuffled(),
        coverage.unshuffled(),
        past.hidden,
        GAIN * past.unrest,
        past.age,
        GAIN * mean_error,
        _orientation(seen),
        _magnitude(past.error_size),
        now.trust,
        past.uncovered,
        2.0 * total(each * (1.0 - each) for each in fractions) * now.trust,
        now.speed,
        level,
        _magnitude(abs(new - level).mean()),
        _magnitude(abs(old - old.mean()).mean()),
        level.of("Div", 1.0, now.ratio[0] * now.ratio[1]).op("Expand", level.op("Shape")),
        *(size / (size + usual) for size in (past.error_size, abs(mean_error))),
        CREEP * now.trust / (now.speed + CREEP),
        4.0 * abs(now.speed - past.speed),
    )


def _blend(now: _Prepared, past: _Past, seen: _Luma, controls: Value) -> tuple[Value, Value, Value]:
    """The picture, and the next history and memory."""
    gates = [controls.part(first, 4).op("Sigmoid") for first in (0, 4, 8)]
    forget, correct, sharpness = (gate.shuffled() for gate in gates)
    detail, follow = controls.part(12, 4).shuffled(), controls.part(16).op("Sigmoid").spread()
    stretch, shear, hidden = controls.part(17).spread(), controls.part(18).spread(), controls.part(19, 2)

    corrected = past.history + follow * past.wide_error + correct * past.narrow_error
    enlarged = lerp(now.soft, now.sharp, 2.0 * sharpness) + stretch * now.stretch + shear * now.shear
    mixed = lerp(enlarged, corrected, (1.0 - forget) * now.trust.spread())
    picture = mixed + detail * _detail_colour(now, seen).spread()
    age = (1.0 - gates[0].mean()) * now.trust * (past.age + AGEING * (1.0 - past.age))
    unrest = past.unrest + UNREST_RATE * (past.error_size.op("Min", MAX_UNREST) - past.unrest)
    return picture.clip(), mixed.clip(), joined(hidden.op("Softsign"), unrest, age, now.speed, now.distance)


def _orientation(seen: _Luma) -> Value:
    corners = [[luma.part(corner) for corner in range(4)] for luma in seen]
    across = [b + d - a - c for a, b, c, d in corners]
    down = [c + d - a - b for a, b, c, d in corners]
    xx, yy, xy = weighted(across, across), weighted(down, down), weighted(across, down)
    return joined(xx - yy, 2.0 * xy) / (xx + yy + FLAT_SLOPE)


def _detail_colour(now: _Prepared, seen: _Luma) -> Value:
    level = seen.new.mean()
    covariance = (now.sharp * (seen.new - level).shuffled()).pooled() + GREY_BIAS
    contrast = (abs(seen.new - level) + abs(seen.old - level)).mean()
    return covariance / covariance.mean() * (8.0 * contrast).op("Min", 1 / GAIN)


def _magnitude(size: Value) -> Value:
    return size / (size + FAINT)
