"""The one table of the temporal step: its constants, what a network may be told and may answer, and what is kept.

The kernels get it as defines, and `training/temporal/step.py` gives each name its meaning. A cell is 2x2 display
pixels. A width of 4 is one value for each of them, in reading order, unless its comment says otherwise.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple


class Constants(NamedTuple):
    # Finding the samples and the history
    window_nudge: float = 1 / 137  # common jitters put a cell exactly between two windows, where rounding would choose
    max_motion: float = 16384.0  # display pixels; a longer vector, like a NaN, means that there is no history
    min_nearness: float = 1e-4
    least_share: float = 0.01  # of a sample in its cell's motion, so that a near one counts wherever it fell
    foreground_weight: float = 256.0  # of a sample that is a quarter nearer than its surroundings
    warp_sharpness: float = -0.75  # the cubic's slope at one pixel
    hidden_reach: float = 0.75  # cells to each side, for `hidden_around`
    # Features
    gain: float = 8.0  # brings differences of colour to the unit scale that a network learns best from
    faint: float = 0.03  # the size of difference that counts as one half
    flat: float = 0.02  # below this range of colour, shapes fade out
    flat_slope: float = 2e-3  # squared
    calm: float = 0.01  # an error this small is no surprise, even where there never was one
    half_speed: float = 4.0  # the pixels a frame that count as a speed of one half
    creep: float = 0.005  # the speed, about 0.02 pixels a frame, at which a cell counts as half still
    distance_per_stop: float = 0.0693
    uncovering: float = 40.0
    half_lead: float = 0.4  # that of two samples which are a tenth nearer than the others
    half_parting: float = 2.0  # display pixels a frame, along both diagonals
    # Controls
    most_contrast: float = 0.375
    # Memory
    ageing: float = 1 / 8
    unrest_rate: float = 1 / 16
    max_unrest: float = 0.5
    # HDR
    toe: float = 0.002  # where the eye's response to light, a square root, turns straight
    brightest: float = 60000.0  # after the gain; within a half float
    highlight_from: float = 0.8  # on the curve
    highlight_span: float = 0.1
    highlight_lift: float = 0.08
    meter_side: float = 32.0  # samples of the frame
    knee: float = 8.0  # times the metered light, where the curve bends
    headroom: float = 1024.0  # the most that a metered sample may be over the knee
    adaptation: float = 1 / 8  # of the way to the metered gain in a frame, in stops
    max_lag: float = 1.0  # stops


CONSTANTS = Constants()

FEATURES = {
    # The cell's pixels. Shapes are relative to the local contrast, and the others absolute.
    "history_luma": 4,  # less the frame's mean in the cell
    "frame_luma": 4,
    "error_luma": 4,  # of the narrow error
    "history_shape": 4,
    "frame_shape": 4,
    "error_shape": 4,
    "coverage": 4,  # how near a sample fell
    "outside": 4,  # how far the history lies beyond the colours of the 4x4 samples
    # The error
    "mean_error": 1,
    "error_size": 1,
    "sample_error": 1,  # its size at the four samples, before they are spread
    "mismatch": 1,  # that size, relative to the local contrast
    "drift": 1,  # the size of its mean colour, likewise
    "hue_drift": 1,  # and of that colour less its luma: aliasing is mostly grey, and an effect seldom is
    "surprise": 1,  # its size beside the unrest: a spark is a surprise, and moiré is none
    "mean_surprise": 1,
    "surround": 6,  # at all 4x4 samples: its mean, size, relative size, the history's contrast, and slip in x and y
    # The picture
    "level": 1,
    "colour_range": 1,  # of the 4x4 samples
    "frame_contrast": 1,
    "history_contrast": 1,
    "orientation": 2,  # of the cell's slope
    "edge": 3,  # the orientation and strength of the slopes between the 4x4 samples
    "phase": 2,  # where the cell lies between those samples
    "density": 1,  # render pixels for each display pixel
    "hdr": 1,
    # Motion
    "trust": 1,  # 1 - reactive, and 0 on a reset, off the screen or with no usable vector
    "speed": 1,
    "stillness": 1,  # tells a rest from the slowest pan
    "speed_change": 1,  # shows where a thin mover was
    "uncovered": 1,  # the change of distance
    "depth_edge": 1,  # among the middle four samples
    "motion_edge": 1,
    "warp_blur": 1,
    # What the last frame left
    "unrest": 1,  # the error's usual size
    "age": 1,
    "hidden": 2,
    "more_hidden": 2,
    "hidden_around": 4,  # the mean of all four hidden channels in the cells around
}

CONTROLS = {
    "forget": 4,  # the frame's share of the blend
    "correct": 4,  # the share of the narrow error to take
    "follow": 1,  # and of the wide error
    "gather": 1,  # how far each pixel moves to the samples that fell near it
    "clip": 1,  # how far the history moves into the range of the samples
    "resharpen": 1,  # of the warp
    "contrast": 1,  # of the history within the cell, where it moves
    "sharpen": 4,  # from a B-spline through Catmull-Rom to as far beyond
    "bend": 1,  # these six add the frame's second derivatives, which turn its filter to lie along an edge
    "stretch": 1,
    "shear": 1,
    "bend_x": 4,
    "bend_y": 4,
    "twist": 4,
    "hidden": 2,
    "more_hidden": 2,
    "spare": 4,  # has no effect
}


class StateImage(NamedTuple):
    element: str
    side: int  # of a texel, in display pixels
    fields: tuple[str, str, str, str]


STATE = {
    "history": StateImage("FLOAT16", 1, ("red", "green", "blue", "alpha")),
    "memory": StateImage("FLOAT16", 2, ("unrest", "age", "speed", "distance")),
    "hidden": StateImage("UINT8", 2, ("first", "second", "third", "fourth")),  # 0..254 stands for -1..1
}
HIDDEN_ZERO = 127

# What every temporal network of format 2 had. Its spare controls added detail that was worth 0.01 dB.
FORMAT_2_FEATURES = (
    *("history_luma", "frame_luma", "error_luma", "coverage", "hidden", "unrest", "age", "mean_error", "orientation"),
    *("error_size", "trust", "uncovered", "warp_blur", "speed", "level", "frame_contrast", "history_contrast"),
    *("density", "surprise", "mean_surprise", "stillness", "speed_change"),
)
FORMAT_2_CONTROLS = ("forget", "correct", "sharpen", "spare", "follow", "stretch", "shear", "hidden")


def channels(names: Iterable[str], widths: Mapping[str, int]) -> dict[str, range]:
    """Which of the network's channels each feature or control takes."""
    places, start = {}, 0
    for name in names:
        places[name] = range(start, start + widths[name])
        start += widths[name]
    return places


def total_width(names: Iterable[str], widths: Mapping[str, int]) -> int:
    return sum(widths[name] for name in names)
