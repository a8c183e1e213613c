"""One wave's registers, for following machine code far enough to know which way each branch goes.

Only what follows from the thread's number and the frame's geometry is computed. What comes from a picture or a weight
is unknown. A comparison of such values holds in a random half of the lanes, so both sides of its branch are counted.
"""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, dataclass
from functools import lru_cache
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np

Value = Any  # 32 or 64 bits: an int, or an int64 array with an entry for each lane
Operation = Callable[..., Value]
WORD = 0xFFFFFFFF
EVERY_LANE = (1 << 64) - 1
TEXEL_BYTES = 4  # the machine code does not say, so every image counts as RGBA8
DATA = "data"
SHORTEST_RUN = 4
MOST_INSTRUCTIONS = 20_000_000  # for one wave; more means a loop that never ends


class Untraceable(Exception):
    """The count would be a guess."""


@dataclass
class Tally:
    """Instructions count once for each lane of the wave, busy or idle. The rest counts busy lanes alone."""

    vector: float = 0
    scalar: float = 0
    multiply_adds: float = 0
    bytes_read: float = 0
    bytes_written: float = 0

    def plus(self, other: "Tally", times: float = 1) -> "Tally":
        return Tally(*(mine + times * theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))


class Operand(NamedTuple):
    registers: tuple[str, ...] = ()  # the low word first
    constant: int = 0
    modifier: Operation | None = None


class Products(NamedTuple):
    """A convolution's unbroken run of multiply-adds. It is data from end to end, and is counted in one step."""

    instructions: int
    multiply_adds: int
    targets: tuple[str, ...]
    witnesses: tuple[tuple[Operand, ...], ...]  # the sources of its first and last instruction
    end: int


def find_products(instructions: Iterable[tuple[int, int, tuple[str, ...], tuple[Operand, ...]]]) -> dict[int, Products]:
    """From each instruction's (address, multiply-adds, targets, sources), to the runs by their first address."""
    runs = [list(run) for _, run in groupby(instructions, key=lambda instruction: instruction[1] > 0)]
    found = {}
    for run, following in pairwise(runs):
        addresses, amounts, targets, sources = zip(*run, strict=True)
        if amounts[0] and len(run) >= SHORTEST_RUN:
            registers = tuple({register for each in targets for register in each})
            found[addresses[0]] = Products(
                len(run), sum(amounts), registers, (sources[0], sources[-1]), following[0][0]
            )
    return found


class Wave:
    def __init__(self, size: int) -> None:
        self.size = size
        self._values: dict[str, Value] = {}
        self._unknown: dict[str, int] = {}  # a mask of lanes
        self._cause: dict[str, str] = {}  # DATA, or an instruction whose meaning we lack
        self._random = random.Random(0)

    def takes(self, run: Products, lanes: int, tally: Tally) -> bool:
        """False if these multiply-adds work on known values, and must be followed one by one."""
        if any(self.why_unknown(sources, lanes) != DATA for sources in run.witnesses):
            return False
        tally.vector += run.instructions * self.size
        tally.multiply_adds += run.multiply_adds * lanes.bit_count()
        self.forget(run.targets, DATA, lanes)
        return True

    def toss(self) -> int:
        return self._random.getrandbits(self.size)

    def why_unknown(self, operands: Sequence[Operand], lanes: int) -> str:
        """Empty if all are known in those lanes."""
        found = ""
        for operand in operands:
            for register in operand.registers:
                if self._unknown.get(register, EVERY_LANE) & lanes:
                    found = self._cause.get(register, DATA)
                    if found == DATA:
                        return DATA
        return found

    def read(self, operand: Operand) -> Value:
        value: Value = operand.constant
        for place, register in enumerate(operand.registers):
            value = value | self._values.get(register, 0) << 32 * place
        return operand.modifier(value) if operand.modifier else value

    def must_read(self, operand: Operand, lanes: int = EVERY_LANE) -> Value:
        if cause := self.why_unknown([operand], lanes):
            raise Untraceable(f"a branch depends on {cause}, through {operand.registers[0]}")
        return self.read(operand)

    def write(self, registers: Sequence[str], value: Value, lanes: int = EVERY_LANE) -> None:
        for place, register in enumerate(registers):
            word = value >> 32 * place & WORD
            if lanes != EVERY_LANE:
                word = np.where(to_lanes(lanes, self.size), word, self._values.get(register, 0))
            self._values[register] = word if isinstance(word, np.ndarray) and word.ndim else int(word)
            self._unknown[register] = self._unknown.get(register, EVERY_LANE) & ~lanes

    def forget(self, registers: Sequence[str], cause: str, lanes: int = EVERY_LANE) -> None:
        for register in registers:
            self._unknown[register] = self._unknown.get(register, EVERY_LANE) | lanes
            self._cause[register] = cause


@lru_cache(maxsize=4096)
def to_lanes(mask: int, size: int) -> np.ndarray:
    return np.array([mask >> lane & 1 for lane in range(size)], np.int64)


def to_mask(lanes: Value, size: int) -> int:
    return int.from_bytes(np.packbits(np.broadcast_to(lanes, size) != 0, bitorder="little").tobytes(), "little")


def signed(value: Value, bits: int = 32) -> Value:
    sign = 1 << bits - 1
    return (value & 2 * sign - 1 ^ sign) - sign


def to_float(value: Value) -> Value:
    return np.asarray(value).astype(np.uint32).view(np.float32)


def float_bits(value: Value) -> Value:
    return np.asarray(value, np.float32).view(np.uint32).astype(np.int64)


def truncated(value: Value) -> Value:
    return np.clip(np.nan_to_num(value).astype(np.float64), -(2**31), WORD).astype(np.int64)


def on_floats(operation: Operation) -> Operation:
    return lambda *values: float_bits(operation(*map(to_float, values)))


def on_signed(operation: Operation) -> Operation:
    return lambda *values: operation(*map(signed, values))


def fused_multiply_add(a: Value, b: Value, c: Value) -> Value:
    return a.astype(np.float64) * b + c


COMPARISONS = {
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "eq": np.equal,
    "ne": np.not_equal,
}
