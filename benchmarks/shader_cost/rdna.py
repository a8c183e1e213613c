"""Following one wave through AMD's RDNA 2 machine code."""

import re
from collections.abc import Mapping
from operator import add, and_, mul, or_, sub, xor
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
    on_signed,
    signed,
    to_float,
    to_lanes,
    to_mask,
    truncated,
)

WAVE_SIZE = 64
EXEC, VCC, SCC = Operand(("exec_lo", "exec_hi")), Operand(("s106", "s107")), Operand(("scc",))
NAMED = {"exec": EXEC, "vcc": VCC, "src_scc": SCC, "vcc_lo": Operand(("s106",)), "vcc_hi": Operand(("s107",))}
NAMED |= {name: Operand((name,)) for name in ("exec_lo", "exec_hi", "m0")}
BRANCHES = {"scc": SCC, "vcc": VCC, "exec": EXEC}
IDLE = ("s_waitcnt", "s_clause", "s_nop", "s_barrier", "s_code_end", "s_inst_prefetch", "s_setreg", "buffer_gl")
MULTIPLY_ADDS = {"v_fma": 1, "v_fmac": 1, "v_fmaak": 1, "v_fmamk": 1, "v_fma_mix": 1, "v_pk_fma": 2, "v_pk_fmac": 2}
LOW24 = 0xFFFFFF


def _median(a: Value, b: Value, c: Value) -> Value:
    return np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))


# By name, without the unit's letter. Scalar and vector forms agree.
MEANINGS: dict[str, Operation] = {
    **dict.fromkeys(("mov_b32", "mov_b64"), lambda a: a),
    **dict.fromkeys(("add_u32", "add_i32", "add_nc_u32"), add),
    **dict.fromkeys(("sub_u32", "sub_i32", "sub_nc_u32"), sub),
    **dict.fromkeys(("mul_i32", "mul_lo_u32"), mul),
    **dict.fromkeys(("and_b32", "and_b64"), and_),
    **dict.fromkeys(("or_b32", "or_b64"), or_),
    **dict.fromkeys(("xor_b32", "xor_b64"), xor),
    **dict.fromkeys(("andn2_b32", "andn2_b64"), lambda a, b: a & ~b),
    **dict.fromkeys(("orn2_b32", "orn2_b64"), lambda a, b: a | ~b),
    **dict.fromkeys(("nor_b32", "nor_b64"), lambda a, b: ~(a | b)),
    **dict.fromkeys(("xnor_b32", "xnor_b64"), lambda a, b: ~(a ^ b)),
    **dict.fromkeys(("not_b32", "not_b64"), lambda a: ~a),
    **dict.fromkeys(("cselect_b32", "cselect_b64"), lambda a, b, condition: a if condition else b),
    **dict.fromkeys(("brev_b32", "bfrev_b32"), lambda a: int(f"{a:032b}"[::-1], 2)),
    **{f"lshl{bits}_add_u32": lambda a, b, bits=bits: (a << bits) + b for bits in range(1, 5)},
    "movk_i32": lambda a: signed(a, 16),
    "addk_i32": lambda a, b: signed(a, 16) + b,
    "mulk_i32": lambda a, b: signed(a, 16) * b,
    "subrev_nc_u32": lambda a, b: b - a,
    "add3_u32": lambda a, b, c: a + b + c,
    "lshl_add_u32": lambda a, b, c: (a << (b & 31)) + c,
    "add_lshl_u32": lambda a, b, c: a + b << (c & 31),
    "lshl_or_b32": lambda a, b, c: a << (b & 31) | c,
    "and_or_b32": lambda a, b, c: a & b | c,
    "or3_b32": lambda a, b, c: a | b | c,
    "bfi_b32": lambda a, b, c: a & b | ~a & c,
    "mul_hi_u32": lambda a, b: a * b >> 32,
    "mul_hi_i32": on_signed(lambda a, b: a * b >> 32),
    "mul_u32_u24": lambda a, b: (a & LOW24) * (b & LOW24),
    "mad_u32_u24": lambda a, b, c: (a & LOW24) * (b & LOW24) + c,
    "mul_i32_i24": lambda a, b: signed(a, 24) * signed(b, 24),
    "mad_i32_i24": lambda a, b, c: signed(a, 24) * signed(b, 24) + c,
    "lshl_b32": lambda a, b: a << (b & 31),
    "lshr_b32": lambda a, b: a >> (b & 31),
    "ashr_i32": lambda a, b: signed(a) >> (b & 31),
    "lshlrev_b32": lambda a, b: b << (a & 31),
    "lshrrev_b32": lambda a, b: b >> (a & 31),
    "lshrrev_b64": lambda a, b: b >> (a & 63),
    "ashrrev_i32": lambda a, b: signed(b) >> (a & 31),
    "bfm_b32": lambda a, b: (1 << a) - 1 << b,
    "bfm_b64": lambda a, b: (1 << a) - 1 << b,
    "bfe_u32": lambda a, b, c=None: a >> (b & 31) & (1 << (b >> 16 & 127 if c is None else c)) - 1,
    "absdiff_i32": on_signed(lambda a, b: abs(a - b)),
    "abs_i32": on_signed(abs),
    "min_u32": np.minimum,
    "max_u32": np.maximum,
    "min_i32": on_signed(np.minimum),
    "max_i32": on_signed(np.maximum),
    "min3_i32": on_signed(lambda a, b, c: np.minimum(np.minimum(a, b), c)),
    "max3_i32": on_signed(lambda a, b, c: np.maximum(np.maximum(a, b), c)),
    "med3_i32": on_signed(_median),
    "cndmask_b32": lambda a, b, mask: np.where(to_lanes(mask, WAVE_SIZE), b, a),
    "cvt_f32_u32": float_bits,
    "cvt_f32_i32": on_signed(float_bits),
    **dict.fromkeys(("cvt_u32_f32", "cvt_i32_f32"), lambda a: truncated(to_float(a))),
    **dict.fromkeys(("rcp_f32", "rcp_iflag_f32"), on_floats(np.reciprocal)),
    **dict.fromkeys(("fma_f32", "fmac_f32", "fmaak_f32", "fmamk_f32"), on_floats(fused_multiply_add)),
    "add_f32": on_floats(add),
    "sub_f32": on_floats(sub),
    "subrev_f32": on_floats(lambda a, b: b - a),
    "mul_f32": on_floats(mul),
    "min_f32": on_floats(np.fmin),
    "max_f32": on_floats(np.fmax),
    "med3_f32": on_floats(_median),
    "floor_f32": on_floats(np.floor),
    "ceil_f32": on_floats(np.ceil),
    "fract_f32": on_floats(lambda a: a - np.floor(a)),
}
SETS_SCC_IF_NOT_ZERO = (
    "s_and",
    "s_or",
    "s_xor",
    "s_xnor",
    "s_nor",
    "s_not",
    "s_lshl_",
    "s_lshr",
    "s_ashr",
    "s_bfe",
    "s_abs",
)
SETS_SCC_OTHERWISE = ("s_add", "s_sub", "s_min", "s_max", "s_lshl")
NEGATED = {"nlt": "lt", "nle": "le", "ngt": "gt", "nge": "ge", "neq": "eq", "lg": "eq"}


class Instruction(NamedTuple):
    name: str
    kind: str
    target: tuple[str, ...] = ()
    sources: tuple[Operand, ...] = ()
    meaning: Operation | None = None
    amount: int = 0  # a branch's address, or for each lane its multiply-adds or bytes


class Program(NamedTuple):
    instructions: Mapping[int, tuple[Instruction, int]]  # by address, each with the next address
    products: Mapping[int, Products]


def parse(lines: Mapping[int, str]) -> Program:
    following = [*list(lines)[1:], -1]
    decoded = {
        address: (_decode(lines[address], after), after) for address, after in zip(lines, following, strict=True)
    }
    summaries = (
        (address, each.amount * (each.kind == "vector"), each.target, each.sources)
        for address, (each, _) in decoded.items()
    )
    return Program(decoded, find_products(summaries))


def _operand(text: str) -> Operand:
    if modified := re.fullmatch(r"-?\|(.+)\||-([sv].*)", text):
        keep, flip = (WORD >> 1 if "|" in text else WORD), (text[0] == "-") << 31
        return _operand(modified[1] or modified[2])._replace(modifier=lambda value: value & keep ^ flip)
    if text in NAMED:
        return NAMED[text]
    if run := re.fullmatch(r"([sv])\[?(\d+)(?::(\d+)\])?", text):
        return Operand(tuple(f"{run[1]}{index}" for index in range(int(run[2]), int(run[3] or run[2]) + 1)))
    if re.fullmatch(r"-?(0x[0-9a-f]+|\d+)", text):
        return Operand(constant=int(text, 0))
    if re.fullmatch(r"-?\d+\.\d+", text):
        return Operand(constant=int(float_bits(float(text))))
    return Operand() if text == "null" else Operand((text,))  # which nothing writes, so it is unknown


def _decode(line: str, after: int) -> Instruction:
    name, _, rest = line.partition(" ")
    name = re.sub(r"_e(32|64)$", "", name)
    texts = [part.split(" ")[0] for part in rest.split(", ")]
    operands = [_operand(text) for text in texts]
    if not name.endswith("64") or name[0] == "v":
        operands = [operand._replace(constant=operand.constant & WORD) for operand in operands]
    target, sources = operands[0].registers, tuple(operands[1:])
    if name.startswith(IDLE):
        return Instruction(name, "idle")
    if name == "s_endpgm":
        return Instruction(name, "branch", amount=-1)
    if branch := re.fullmatch(r"s_branch|s_cbranch_(scc|vcc|exec)(0|1|z|nz)", name):
        condition = (BRANCHES[branch[1]],) if branch[1] else ()
        taken = bool if branch[2] in ("1", "nz") else lambda value: not value
        return Instruction(name, "branch", (), condition, taken, after + signed(operands[0].constant, 16))
    if name.startswith(("s_load", "s_buffer_load")):
        return Instruction(name, "scalar load", target, sources)
    if name.startswith(("ds_", "buffer_", "image_", "global_", "scratch_")):
        return _memory(name, target, operands)
    if comparison := re.fullmatch(r"([sv])_cmp([xk]?)_([a-z]+)_([iuf]\d+)(_sdwa)?", name):
        plain = not comparison[5] and comparison[4][1:] != "16"
        meaning = _comparison(comparison[3], comparison[4][0], comparison[2] == "k") if plain else None
        if comparison[1] == "s":
            return Instruction(name, "scalar", SCC.registers, tuple(operands), meaning)
        return Instruction(name, "compare", EXEC.registers if comparison[2] else target, tuple(operands[-2:]), meaning)
    if saving := re.fullmatch(r"s_(\w+)_saveexec_b64", name):
        return Instruction(name, "save exec", target, (*sources, EXEC), MEANINGS[f"{saving[1]}_b64"])
    if name == "v_swap_b32":
        return Instruction(name, "copy", target + sources[0].registers, (sources[0], operands[0]))
    if (name == "s_mov_b64" or (name == "v_lshrrev_b64" and texts[1] == "0")) and sources[-1].registers:
        # The two words may have nothing to do with each other.
        return Instruction(name, "copy", target, tuple(Operand((word,)) for word in sources[-1].registers))
    if name.startswith(("v_fmac", "v_pk_fmac", "s_addk", "s_mulk")):
        sources = (*sources, operands[0])
    if name.startswith("s_cselect"):
        sources = (*sources, SCC)
    meaning = _modified(MEANINGS.get(name[2:]), name, rest)
    if name == "v_readfirstlane_b32":
        return Instruction(name, "first lane", target, sources)
    multiply_adds = MULTIPLY_ADDS.get(name.rpartition("_f")[0], 0)
    return Instruction(name, "vector" if name[0] == "v" else "scalar", target, sources, meaning, multiply_adds)


def _modified(meaning: Operation | None, name: str, rest: str) -> Operation | None:
    """A float result may be scaled, and then clamped to 0..1."""
    scaling, clamps = re.search(r" (mul|div):(\d)", rest), " clamp" in rest
    if not (meaning and (scaling or clamps)):
        return meaning
    scale = int(scaling[2]) ** (1 if scaling[1] == "mul" else -1) if scaling else 1
    finish = on_floats(lambda value: np.clip(value * scale, 0, 1) if clamps else value * scale)
    return (lambda *values: finish(meaning(*values))) if name.endswith("_f32") else None


def _memory(name: str, target: tuple[str, ...], operands: list[Operand]) -> Instruction:
    stores = "store" in name or "write" in name
    data = operands[1 if stores and name.startswith("global") else 0]
    size = TEXEL_BYTES if name.startswith("image") else 4 * len(data.registers)
    size *= not name.startswith("ds_")  # local memory
    return Instruction(name, "store", amount=size) if stores else Instruction(name, "load", target, amount=size)


def _comparison(relation: str, kind: str, short: bool) -> Operation | None:
    compare = COMPARISONS.get(NEGATED.get(relation, relation))
    view: Operation = {"i": signed, "f": to_float}.get(kind, lambda value: value)
    if not compare:
        return None
    return lambda a, b: compare(view(a), signed(b, 16) if short and kind == "i" else view(b)) ^ (relation in NEGATED)


def run_wave(program: Program, frame: bytes, group: tuple[int, int], first_thread: int) -> Tally:
    wave, tally, address = Wave(WAVE_SIZE), Tally(), 0
    # As RADV starts a wave: the descriptors' address, the group, and each lane's item.
    for register, value in {"s2": 0, "s3": group[0], "s4": group[1], "v0": first_thread + np.arange(WAVE_SIZE)}.items():
        wave.write([register], value)
    wave.write(EXEC.registers, EVERY_LANE)
    lanes = EVERY_LANE
    with np.errstate(all="ignore"):
        for _ in range(MOST_INSTRUCTIONS):
            if (run := program.products.get(address)) and wave.takes(run, lanes, tally):
                address = run.end
            instruction, address = program.instructions[address]
            name, kind, target, sources, meaning, amount = instruction
            if name[0] == "s" and kind not in ("load", "store"):
                tally.scalar += WAVE_SIZE * (kind != "idle")
            elif kind != "idle":
                tally.vector += WAVE_SIZE
            if kind == "vector":
                tally.multiply_adds += amount * lanes.bit_count()
                _compute(wave, instruction, lanes)
            elif kind == "load":
                tally.bytes_read += amount * lanes.bit_count()
                wave.forget(target, DATA, lanes)
            elif kind == "store":
                tally.bytes_written += amount * lanes.bit_count()
            elif kind == "branch":
                if not sources or (meaning and meaning(wave.must_read(sources[0]))):
                    address = amount
                if address < 0:
                    return tally
            elif kind != "idle":
                _uniform_result(wave, instruction, lanes, frame)
                if kind == "save exec" or (target and target[0].startswith("exec")):
                    lanes = wave.must_read(EXEC)
    raise Untraceable("a loop does not end")


def _compute(wave: Wave, instruction: Instruction, lanes: int) -> Value | None:
    name, _, target, sources, meaning, _ = instruction
    cause = wave.why_unknown(sources, lanes)
    if cause or not meaning:
        wave.forget(target, cause or name, lanes)
        return None
    value = meaning(*map(wave.read, sources))
    wave.write(target, int(value) if isinstance(value, np.generic) else value, lanes)
    return value


def _uniform_result(wave: Wave, instruction: Instruction, lanes: int, frame: bytes) -> None:
    name, kind, target, sources, meaning, _ = instruction
    cause = wave.why_unknown(sources, lanes or EVERY_LANE)
    if kind == "compare":
        if not lanes or cause == DATA:
            wave.write(target, wave.toss() & lanes)
        elif cause or not meaning:
            wave.forget(target, cause or name)
        else:
            wave.write(target, to_mask(meaning(*map(wave.read, sources)), WAVE_SIZE) & lanes)
    elif kind == "copy":
        written = lanes if name[0] == "v" else EVERY_LANE
        held = [(wave.read(each), wave.why_unknown([each], written)) for each in sources]
        for register, (value, why) in zip(target, held, strict=True):
            if why:
                wave.forget([register], why, written)
            else:
                wave.write([register], value, written)
    elif kind == "first lane" and not cause:
        first = max((lanes & -lanes).bit_length() - 1, 0)
        wave.write(target, int(np.broadcast_to(wave.read(sources[0]), WAVE_SIZE)[first]))
    elif kind == "scalar load":
        _scalar_load(wave, instruction, frame)
    elif name == "s_andn2_b64" and sources[1] == EXEC and cause == DATA:
        wave.write(target, 0)  # lanes' conditions are being merged into registers that held something else
    elif kind == "save exec":
        value = _compute(wave, instruction._replace(target=EXEC.registers), EVERY_LANE)
        wave.write(target, lanes)
        wave.write(SCC.registers, int(bool(value)))
    else:
        value = _compute(wave, instruction, EVERY_LANE)
        if name.startswith(SETS_SCC_IF_NOT_ZERO) and value is not None:
            wave.write(SCC.registers, int(value % (1 << 32 * len(target)) != 0))
        elif name.startswith(SETS_SCC_IF_NOT_ZERO + SETS_SCC_OTHERWISE):
            wave.forget(SCC.registers, cause or name)


def _scalar_load(wave: Wave, instruction: Instruction, frame: bytes) -> None:
    """A descriptor reads as its own place in the set. The frame's is the first, and the others hold data."""
    name, _, target, (base, offset), *_ = instruction
    base = Operand(base.registers[:1])
    if wave.why_unknown([base, offset], EVERY_LANE) or (name.startswith("s_buffer") and wave.read(base)):
        wave.forget(target, DATA)
    elif name.startswith("s_buffer"):
        wave.write(target, int.from_bytes(frame[wave.read(offset) :][: 4 * len(target)], "little"))
    else:
        wave.write(target, wave.read(base) + wave.read(offset))
