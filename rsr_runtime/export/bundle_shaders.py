"""A shader as the pieces that a bundle stores. The library joins those that suit its options, and knows no language."""

import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..plan.source import ORIGIN
from .bundle_plans import Launch
from .spirv import compile_spirv, run_tool, unrolled_spirv

# What the library decides at creation, in its order, and how many values each has. The first four are constants.
CHOICES = {"HDR": 2, "SRGB": 2, "ALPHA": 4, "DEPTH_KIND": 3, "FORMAT": 6, "ROUNDING": 2}
CONSTANTS = tuple(CHOICES)[:4]


class Format(NamedTuple):
    glsl: str
    spirv: int
    is_float: bool
    is_extended: bool


FORMATS = {
    "rgba8": Format("rgba8", 4, False, False),
    "rgba16f": Format("rgba16f", 2, True, False),
    "rgba32f": Format("rgba32f", 1, True, False),
    "rgba16": Format("rgba16", 10, False, True),
    "rgb10_a2": Format("rgb10_a2", 11, False, True),
    "r11g11b10f": Format("r11f_g11f_b10f", 8, True, True),
}
OPEN_FORMAT = FORMATS["rgba32f"]


class Piece(NamedTuple):
    content: bytes
    choice: str = "HDR"
    values: tuple[int, ...] = ()  # for which the shader has it; with none, it always does


def shader_pieces(launch: Launch, api: str) -> list[Piece]:
    if api == "vulkan":
        pieces = _spirv_pieces(compile_spirv(launch.glsl))
    else:
        pieces = _hlsl_pieces(launch) if api == "d3d12" else _glsl_pieces(launch.glsl)
    return [piece for piece in pieces if piece.content]


def _one_of(choice: str, contents: Iterable[bytes]) -> Iterator[Piece]:
    return (Piece(content, choice, (value,)) for value, content in enumerate(contents))


def _defines(names: Sequence[str]) -> Iterator[Piece]:
    for choice, name in zip(CONSTANTS, names, strict=True):
        yield from _one_of(choice, (f"#define {name} {value}\n".encode() for value in range(CHOICES[choice])))


def _glsl_pieces(source: str) -> Iterator[Piece]:
    """Also cut at each file of kernels/ and at each change of defines, so that shaders share the files' text."""
    version, body = source.split("\n", 1)
    yield Piece(f"{version}\n".encode())
    yield from _defines(CONSTANTS)
    for part in ORIGIN.split(body)[::2]:  # the others are the files' names
        code = re.sub(r"\n\s+", "\n", re.sub(r" *//.*", "", part))
        before, found, after = code.partition(OPEN_FORMAT.glsl)
        yield from (Piece(each.encode()) for each in re.split(r"(?=^#undef)", before, maxsplit=1, flags=re.M))
        if found:
            yield from _one_of("FORMAT", (each.glsl.encode() for each in FORMATS.values()))
            yield Piece(after.encode())


# ---- SPIR-V: opcodes, then the operands that are used here ----

EXTENSION, ENTRY_POINT, EXECUTION_MODE, CAPABILITY, TYPE_IMAGE, SPEC_CONSTANT, DECORATE = 10, 15, 16, 17, 25, 50, 71
FLOAT16, EXTENDED_FORMATS, CAN_ROUND_TO_NEAREST, ROUNDS_TO_NEAREST, SPEC_ID, UNKNOWN_DEPTH = 9, 49, 4467, 4462, 1, 2
HEADER_BYTES = 20


def _instructions(spirv: bytes) -> Iterator[tuple[int, ...]]:
    """Each is its opcode, then its operands."""
    words, at = struct.unpack(f"<{len(spirv) // 4}I", spirv), HEADER_BYTES // 4
    while at < len(words):
        length, opcode = divmod(words[at], 1 << 16)
        yield opcode, *words[at + 1 : at + length]
        at += length


def _encoded(opcode: int, *operands: int) -> bytes:
    return struct.pack(f"<{1 + len(operands)}I", (1 + len(operands)) << 16 | opcode, *operands)


def _spirv_pieces(spirv: bytes) -> Iterator[Piece]:
    plain = bytearray(spirv[:HEADER_BYTES])
    for piece in _spirv_instructions(list(_instructions(spirv))):
        if piece.values:
            yield from (Piece(bytes(plain)), piece)
            plain.clear()
        else:
            plain += piece.content
    yield Piece(bytes(plain))


def _spirv_instructions(instructions: Sequence[tuple[int, ...]]) -> Iterator[Piece]:
    constants = {each[1]: CONSTANTS[each[3]] for each in instructions if each[0] == DECORATE and each[2] == SPEC_ID}
    capabilities = [each for each in instructions if each[0] == CAPABILITY]
    has_halves = (CAPABILITY, FLOAT16) in capabilities
    outputs = [each for each in instructions if each[0] == TYPE_IMAGE and each[8] == OPEN_FORMAT.spirv]
    for each in instructions:
        if each[0] == SPEC_CONSTANT:
            choice = constants[each[2]]
            yield from _one_of(choice, (_encoded(*each[:3], value) for value in range(CHOICES[choice])))
        elif each in outputs:
            # No two types may be alike, and the state may have this format too. Vulkan ignores the operand Depth.
            start = (*each[:4], UNKNOWN_DEPTH, *each[5:8])
            yield from _one_of("FORMAT", (_encoded(*start, format.spirv) for format in FORMATS.values()))
        else:
            yield Piece(_encoded(*each))
        if each == capabilities[-1] and outputs:
            extended = tuple(value for value, format in enumerate(FORMATS.values()) if format.is_extended)
            yield Piece(_encoded(CAPABILITY, EXTENDED_FORMATS), "FORMAT", extended)
        if each == capabilities[-1] and has_halves:
            name = struct.unpack("<6I", b"SPV_KHR_float_controls\0\0")
            yield Piece(_encoded(CAPABILITY, CAN_ROUND_TO_NEAREST) + _encoded(EXTENSION, *name), "ROUNDING", (1,))
        if each[0] == ENTRY_POINT and has_halves:
            yield Piece(_encoded(EXECUTION_MODE, each[2], ROUNDS_TO_NEAREST, 16), "ROUNDING", (1,))


# ---- HLSL ----


def _hlsl_pieces(launch: Launch) -> Iterator[Piece]:
    """Halves are min16float, which DXC turns into true ones."""
    glsl = re.sub(r"readonly (?=restrict buffer (?!weights))", "", launch.glsl)  # sdk/src/d3d12.c says why
    arguments = "--hlsl", "--shader-model", "51", "--force-zero-initialized-variables", "--output", "output", "input"
    hlsl = "\n".join(_plain_lines(run_tool("spirv-cross", *arguments, content=unrolled_spirv(glsl)).decode()))
    hlsl = hlsl.replace("[numthreads", f'[RootSignature("{_root_signature(launch)}")]\n[numthreads')
    yield from _defines([f"SPIRV_CROSS_CONSTANT_ID_{number}" for number in range(len(CONSTANTS))])
    outputs = [use.vulkan_binding for use in launch.uses if use.memory.role == "target"]
    output = re.search(rf"(?<=RWTexture2D<)float4> \w+ : register\(u{outputs[0]}\b", hlsl) if outputs else None
    yield Piece(hlsl[: output and output.start()].encode())
    if output:
        levels = tuple(value for value, format in enumerate(FORMATS.values()) if not format.is_float)
        yield from (Piece(b"unorm ", "FORMAT", levels), Piece(hlsl[output.start() :].encode()))


def _plain_lines(hlsl: str) -> Iterator[str]:
    """With no indents, and no `continue` at the end of a loop, from which vkd3d makes invalid SPIR-V."""
    lines = [line.strip() for line in hlsl.splitlines() if line.strip()]
    openers = []
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if line == "{":
            openers.append(before)
        elif line.startswith("}"):
            openers.pop()
        if not (line == "continue;" and after == "}" and openers[-1].startswith("for (")):
            yield line


def _root_signature(launch: Launch) -> str:
    views, samplers = [], []
    for use in launch.uses[1:]:
        is_read = use.kind == "texture" or use.memory.role == "constant"
        view = "CBV(b" if use.kind == "uniform" else "SRV(t" if is_read else "UAV(u"
        views.append(f"{view}{use.vulkan_binding})")
        if use.filtered:
            edges = "addressU = TEXTURE_ADDRESS_CLAMP, addressV = TEXTURE_ADDRESS_CLAMP"
            samplers.append(f"StaticSampler(s{use.vulkan_binding}, filter = FILTER_MIN_MAG_LINEAR_MIP_POINT, {edges})")
    return ", ".join(("CBV(b0)", f"DescriptorTable({', '.join(views)})", *samplers))
