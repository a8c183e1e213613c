"""What a frame may cost on the Deck, for each display pixel. FSR 2.2.1 takes 1120 vector instructions and 60 bytes."""

from typing import NamedTuple

from .launches import Frame


class Budget(NamedTuple):
    vector: float
    traffic: float  # bytes moved
    megabytes: float  # of the device's memory, in all


TEMPORAL = {"temporal-fast": Budget(560, 32, 48), "temporal-balanced": Budget(1120, 60, 80)}
SINGLE_FRAME_VECTOR = {"balanced": 1350}
FLOAT_OVER_HALF = 1.8
SHARPENING_VECTOR = 150
WAVES = 8

# Each kind of temporal frame, and how many times the budget it may take.
FRAMES = {
    "8-bit": (Frame(), 1.0),
    "8-bit with alpha": (Frame(alpha=True), 1.0),
    "HDR": (Frame(hdr=True), 1.1),
    "HDR with alpha": (Frame(hdr=True, alpha=True), 1.1),
    "1.5x": (Frame(size=(1280, 720)), 1.15),
    "Reprojection": (Frame(planes=("depth",)), 1.15),
    "Reactive": (Frame(planes=("depth", "motion", "reactive")), 1.15),
}
