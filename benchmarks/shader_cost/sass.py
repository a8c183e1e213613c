"""Following one warp through NVIDIA's Ampere machine code."""

import re
from collections.abc import Mapping, Sequence
from operator import add, and_, mul, or_, xor
from typing import NamedTuple

import numpy as np

from .wave import (
    COMPARISONS,
    DATA,
    EVERY_LANE,
    MOST_INSTRUCTIONS,
    TEXEL_BYTES,
    WORD,
    Operand,
    Operation,
    Products,
    Tally,
    Untraceable,
    Value,
    Wave,
    find_products,
    float_bits,
    fused_multiply_add,
    on_floats,
    signed,
    to_float,
    to_lanes,
    to_mask,
    truncated,
)

WARP_SIZE = 32
FIRST_PARAMETER = 0x160  # in constant bank 0
CONTROL = ("BRA", "EXIT", "BSSY", "BSYNC", "BREAK", "BAR", "NOP", "WARPSYNC", "YIELD", "DEPBAR")
MULTIPLY_ADDS = {"FFMA": 1, "HFMA2": 2}
ARITHMETIC: dict[str, Operation] = {"FADD": add, "FMUL": mul, "FFMA": fused_multiply_add}
ROUNDINGS = {"FLOOR": np.floor, "CEIL": np.ceil, "TRUNC": np.trunc}


class Instruction(NamedTuple):
    name: str  # without its suffixes
    guard: Operand | None
    targets: tuple[tuple[str, ...], ...] = ()  # all but the first become unknown
    sources: tuple[Operand, ...] = ()
    meaning: Operation | None = None
    amount: int = 0  # a branch's destination, or for each lane its multiply-adds or bytes


class Program(NamedTuple):
    instructions: Sequence[Instruction]
    products: Mapping[int, Products]


def parse(listing: str) -> Program:
    lines: list[str] = []
    labels = {}
    for label, line in re.findall(r"^(\.L\w+):|/\*[0-9a-f]{4,}\*/ +(.*?) *;", listing, re.MULTILINE):
        if label:
            labels[label] = len(lines)
        else:
            lines.append(line.replace(".reuse", ""))
    decoded = [_decode(line, labels) for line in lines]
    summaries = (
        (place, 0 if each.guard else MULTIPLY_ADDS.get(each.name, 0), sum(each.targets, ()), each.sources)
        for place, each in enumerate(decoded)
    )
    return Program(decoded, find_products(summaries))


def _operand(text: str, floats: bool = False, words: int = 1) -> Operand:
    if text in ("RZ", "URZ", "SRZ", "PT", "UPT"):
        return Operand(constant=text.endswith("T"))
    if re.fullmatch(r"-?0x[0-9a-f]+", text):
        return Operand(constant=int(text, 16) & WORD)
    if re.fullmatch(r"[-+]?(\d[\d.e+-]*|INF)", text):
        return Operand(constant=int(float_bits(float(text))))
    if text[0] in "!~-|":
        inner = _operand(text[1:].removesuffix("|") if text[0] == "|" else text[1:], floats, words)
        before = inner.modifier or (lambda value: value)
        modifiers: dict[str, Operation] = {
            "!": lambda value: value ^ 1,
            "~": lambda value: value ^ WORD,
            "-": lambda value: before(value) ^ 1 << 31 if floats else -value & WORD,
            "|": lambda value: value & WORD >> 1,
        }
        return inner._replace(modifier=modifiers[text[0]])
    if register := re.fullmatch(r"(U?R)(\d+)", text):
        return Operand(tuple(f"{register[1]}{int(register[2]) + word}" for word in range(words)))
    if parameter := re.fullmatch(r"c\[0x0\]\[(0x\w+)\]", text):
        return Operand(tuple(f"c{int(parameter[1], 16) + 4 * word}" for word in range(words)))
    return Operand((text,))


def _decode(line: str, labels: dict[str, int]) -> Instruction:
    parts = re.fullmatch(r"(?:@(\S+) +)?(\S+) *(.*)", line)
    assert parts
    guard = _operand(parts[1]) if parts[1] else None
    name, *suffixes = parts[2].split(".")
    texts = [text.strip() for text in parts[3].split(",")]
    destination = re.search(r"\.L\w+", parts[3])
    if name == "CALL" and destination:  # ptxas leaves long loops by a call that never returns
        name = "BRA"
    if name in CONTROL:
        condition = tuple(_operand(text) for text in texts if re.fullmatch(r"!?U?P\d", text))
        barrier = tuple((text,) for text in texts if re.fullmatch(r"B\d+", text))
        return Instruction(name, guard, barrier, condition, amount=labels[destination[0]] if destination else 0)
    bits = next((int(each.lstrip("US")) for each in suffixes if re.fullmatch(r"[US]?(8|16)|64|128", each)), 32)
    if name in ("STG", "STS", "STL"):
        return Instruction(name, guard, amount=bits // 8 * (name != "STS"))
    if name == "SUST":
        return Instruction(name, guard, amount=TEXEL_BYTES)
    if name in ("TEX", "TLD"):  # its channels come in two pairs of registers, the second named first
        mask = next((int(text, 16) for text in texts[-1:] if text.startswith("0x")), 15)
        second, first = (_operand(text, words=2).registers for text in texts[:2])
        return Instruction(
            name, guard, ((first + second)[: mask.bit_count()],), (Operand((name,)),), amount=TEXEL_BYTES
        )
    if name in ("LDG", "LDS", "LDL", "LDC"):
        target = _operand(texts[0], words=max(bits // 32, 1)).registers
        return Instruction(name, guard, (target,), (Operand((name,)),), amount=bits // 8 * (name in ("LDG", "LDL")))
    words = 2 if bits == 64 or "WIDE" in suffixes or name == "CS2R" else 1
    count = 1  # of the results; predicates that follow the first are further ones
    while count < min(3, len(texts) - 1) and re.fullmatch(r"U?P[\dT]", texts[count]) and "PLOP" not in name:
        count += 1
    if "PLOP" in name or (name.endswith("LOP3") and "P" in texts[0]):
        count = 2
    targets = tuple(_operand(text, words=words).registers for text in texts[:count])
    floats = name[0] == "F" or name == "MUFU"
    wide = [name == "ULDC" or (name.endswith("IMAD") and place == 2) for place in range(len(texts))]
    pair = 2 if words == 2 or "HI" in suffixes else 1
    sources = tuple(_operand(text, floats, pair if wide[place] else 1) for place, text in enumerate(texts[count:]))
    meaning = _meaning(name.removeprefix("U"), suffixes, "P" in texts[0])
    return Instruction(name, guard, targets, sources, meaning, MULTIPLY_ADDS.get(name, 0))


def _logic(a: Value, b: Value, c: Value, table: int, *_: Value) -> Value:
    result = 0
    for row in range(8):
        if table >> row & 1:
            result = result | (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
    return result


def _meaning(name: str, suffixes: list[str], to_predicate: bool) -> Operation | None:
    if {"X", "EX", "SAT", "F16", "U16", "S16", "U8", "S8", "U64", "S64"} & set(suffixes):
        return None
    view: Operation = to_float if name == "FSETP" else (lambda value: value) if "U32" in suffixes else signed
    rounding = next((ROUNDINGS[each] for each in suffixes if each in ROUNDINGS), np.rint)
    match name:
        case "MOV" | "LDC" | "S2R" | "S2UR" | "R2UR" | "CS2R":
            return lambda a, *_: a
        case "IADD3":
            return lambda a, b, c: a + b + c
        case "IMAD" if "HI" in suffixes:
            return lambda a, b, c: view(a) * view(b) + c >> 32
        case "IMAD":
            return lambda a, b, c: view(a) * view(b) + c
        case "IABS":
            return lambda a: abs(signed(a))
        case "IMNMX":
            return lambda a, b, least: np.where(least, np.minimum(view(a), view(b)), np.maximum(view(a), view(b)))
        case "SEL" | "FSEL":
            return lambda a, b, first: np.where(first, a, b)
        case "LEA" if "SX32" in suffixes:
            return lambda a, b, shift: (signed(a) >> 32 - shift) + b
        case "LEA" if "HI" in suffixes:
            return lambda low, b, high, shift: (high << shift | low >> 32 - shift) + b
        case "LEA":
            return lambda a, b, shift: (a << shift) + b
        case "SHF" if suffixes == ["L", "U32"]:
            return lambda low, shift, _: low << shift
        case "SHF" if suffixes[0] == "R" and "HI" in suffixes:
            return lambda _, shift, high: view(high) >> shift
        case "LOP3" if to_predicate:
            return lambda *values: (_logic(*values) & WORD != 0) | values[-1]
        case "LOP3":
            return _logic
        case "PLOP3":
            return lambda *values: _logic(*values) & 1
        case "ISETP" | "FSETP" if suffixes[0].lower()[:2] in COMPARISONS:
            compare = COMPARISONS[suffixes[0].lower()[:2]]
            join = {"AND": and_, "OR": or_, "XOR": xor}[suffixes[-1]]
            return lambda a, b, other: join(compare(view(a), view(b)).astype(np.int64), other)
        case "I2F" | "I2FP":
            return lambda a: float_bits(view(a))
        case "F2I":
            return lambda a: truncated(rounding(to_float(a)))
        case "FRND":
            return on_floats(rounding)
        case "MUFU" if suffixes == ["RCP"]:
            return on_floats(np.reciprocal)
        case "FMNMX":
            return lambda a, b, least: np.where((to_float(a) < to_float(b)) == (least != 0), a, b)
        case _ if name in ARITHMETIC and not set(suffixes) - {"FTZ"}:
            return on_floats(ARITHMETIC[name])
    return None


def run_warp(program: Program, frame: bytes, group: tuple[int, int], first_thread: int) -> Tally:
    wave, tally = Wave(WARP_SIZE), Tally()
    given = {"SR_CTAID.X": group[0], "SR_CTAID.Y": group[1], "SR_TID.X": first_thread + np.arange(WARP_SIZE)}
    given |= {
        f"c{FIRST_PARAMETER + 4 * place}": word for place, word in enumerate(np.frombuffer(frame, "<u4").tolist())
    }
    for register, value in given.items():
        wave.write([register], value)
    wave.forget(["LDL"], "a spilled register")  # other loads give data
    paths = {0: WORD}  # lanes, by the instruction that they have come to
    barriers: dict[tuple[str, ...], int] = {}  # the lanes that each gathers again

    def waits(place: int) -> bool:
        elsewhere = sum(paths.values()) - paths[place]
        instruction = program.instructions[place]
        return instruction.name == "BSYNC" and bool(barriers[instruction.targets[0]] & elsewhere)

    with np.errstate(all="ignore"):
        for _ in range(MOST_INSTRUCTIONS):
            if not paths:
                return tally
            place = min(paths, key=lambda each: (waits(each), each)) if len(paths) > 1 else next(iter(paths))
            instruction, active = program.instructions[place], paths.pop(place)
            if (run := program.products.get(place)) and wave.takes(run, active, tally):
                paths[run.end] = paths.get(run.end, 0) | active
                continue
            name, guard, targets, sources, _, amount = instruction
            lanes = active
            if name[0] == "U":
                tally.scalar += WARP_SIZE
            else:
                tally.vector += WARP_SIZE
            if name in CONTROL:
                for condition in filter(None, (guard, *sources)):
                    lanes &= to_mask(wave.must_read(condition, active), WARP_SIZE)
                if name in ("BSSY", "BREAK"):
                    barriers[targets[0]] = lanes if name == "BSSY" else barriers[targets[0]] & ~lanes
                if name in ("BRA", "EXIT"):
                    active &= ~lanes
                if name == "BRA" and lanes:
                    paths[amount] = paths.get(amount, 0) | lanes
            else:
                _execute(wave, instruction, active, tally)
            if active:
                paths[place + 1] = paths.get(place + 1, 0) | active
    raise Untraceable("a loop does not end")


def _execute(wave: Wave, instruction: Instruction, lanes: int, tally: Tally) -> None:
    name, guard, targets, sources, meaning, amount = instruction
    if name in ("CALL", "RET", "BRX"):
        raise Untraceable(f"the kernel has a {name}")
    cause = wave.why_unknown([guard], lanes) if guard else ""
    if guard and not cause:
        lanes &= to_mask(wave.read(guard), WARP_SIZE)
    if name.startswith(("LD", "TEX", "TLD")):
        tally.bytes_read += amount * lanes.bit_count()
    elif name.startswith(("ST", "SUST")):
        tally.bytes_written += amount * lanes.bit_count()
    else:
        tally.multiply_adds += amount * lanes.bit_count()
    if not targets or not lanes:
        return
    cause = cause or wave.why_unknown(sources, lanes)
    written = EVERY_LANE if lanes == WORD or name[0] == "U" or name.endswith("UR") else lanes
    if cause == DATA and targets[0] and targets[0][0].startswith("P"):
        wave.write(targets[0], to_lanes(wave.toss(), WARP_SIZE), written)
    elif cause or not meaning:
        wave.forget(targets[0], cause or name, written)
    elif name == "R2UR":
        first = (lanes & -lanes).bit_length() - 1
        wave.write(targets[0], np.broadcast_to(wave.read(sources[0]), WARP_SIZE)[first])
    else:
        wave.write(targets[0], meaning(*map(wave.read, sources)), written)
    for other in targets[1:]:
        wave.forget(other, cause or name, written)
