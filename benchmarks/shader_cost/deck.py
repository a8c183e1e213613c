"""Compiling a shader for the Steam Deck's chip with Mesa's RADV, which needs no hardware for that."""

import ctypes
import ctypes.util
import json
import os
import re
import struct
import subprocess
from functools import cache
from pathlib import Path

from . import rdna
from .launches import Cost, Launch, count_launch
from .wave import Untraceable

DESCRIPTOR_TYPES = {"textures": 1, "images": 3, "ubos": 6, "ssbos": 7}


def measure(launch: Launch, folder: Path) -> Cost:
    statistics, program = _compile(launch.glsl, folder)
    tally = count_launch(launch, rdna.WAVE_SIZE, lambda group, item: rdna.run_wave(program, launch.frame, group, item))
    return Cost(tally, *(statistics[key] for key in ("VGPRs", "Scratch size", "LDS size", "Subgroups per SIMD")))


@cache
def _compile(source: str, folder: Path) -> tuple[dict[str, int], rdna.Program]:
    statistics, listing = compile_shader(source, folder)
    return statistics, rdna.parse(disassemble(listing))


def compile_shader(source: str, folder: Path) -> tuple[dict[str, int], str]:
    """The driver's statistics, and its listing."""

    def run(*command: object, **environment: str) -> str:
        arguments = [str(part) for part in command]
        done = subprocess.run(arguments, cwd=folder, env=os.environ | environment, capture_output=True, text=True)
        if done.returncode:
            raise Untraceable(f"{command[0]} failed: {done.stdout[-2000:]}{done.stderr[-2000:]}")
        return done.stdout

    if not (folder / "radv").exists():
        run("gcc", "-Wall", "-Werror", Path(__file__).with_name("radv.c"), "-o", "radv", "-lvulkan")
    (folder / "shader.comp").write_text(source, encoding="utf-8")
    run("glslangValidator", "-V", "shader.comp", "-o", "shader.spv")
    declared = json.loads(run("spirv-cross", "shader.spv", "--reflect"))
    bindings = [
        f"{each['binding']}:{code}" for kind, code in DESCRIPTOR_TYPES.items() for each in declared.get(kind, [])
    ]
    driver = str(min(Path("/usr/share/vulkan/icd.d").glob("radeon_icd*")))
    output = run("./radv", "shader.spv", *bindings, RADV_FORCE_FAMILY="vangogh", VK_ICD_FILENAMES=driver)
    head, *listings = output.split("\f")
    return {name: int(value) for name, value in re.findall(r"(.+): (\d+)", head)}, listings[-1]


def disassemble(listing: str) -> dict[int, str]:
    """Instructions by their address in words. The driver's own text loses its step at loads that LLVM cannot name."""
    words: list[int] = []
    encoding: list[int] = []
    for line in listing.splitlines():
        if repeated := re.search(r"then repeated (\d+) times", line):
            words += encoding * int(repeated[1])
        elif ";" in line:
            encoding = [int(word, 16) for word in line.split(";")[1].split()]
            words += encoding
    llvm, context = _disassembler()
    text, lines, address = ctypes.create_string_buffer(256), {}, 0
    while address < len(words):
        ahead = words[address : address + 5]
        code = struct.pack(f"<{len(ahead)}I", *ahead)
        size = llvm.LLVMDisasmInstruction(context, code, len(code), 0, text, len(text)) // 4
        lines[address] = text.value.decode().strip() if size else _load_into_vcc(ahead[0])
        address += size or 2
    return lines


def _load_into_vcc(word: int) -> str:
    """The driver lets a run of weights reach the last scalar registers, which LLVM knows by another name."""
    if word >> 21 != 0b11110100001:
        raise Untraceable(f"LLVM cannot read the instruction {word:08x}")
    first, count = word >> 6 & 127, 1 << (word >> 18 & 7)
    descriptor = 2 * (word & 63)
    return f"s_buffer_load_dwordx{count} s[{first}:{first + count - 1}], s[{descriptor}:{descriptor + 3}], 0"


@cache
def _disassembler() -> tuple[ctypes.CDLL, ctypes.c_void_p]:
    llvm, pointer, size = ctypes.CDLL(ctypes.util.find_library("LLVM-15")), ctypes.c_void_p, ctypes.c_size_t
    for part in ("TargetInfo", "TargetMC", "Disassembler"):
        getattr(llvm, f"LLVMInitializeAMDGPU{part}")()
    llvm.LLVMDisasmInstruction.argtypes = [pointer, ctypes.c_char_p, size, size, ctypes.c_char_p, size]
    create = llvm.LLVMCreateDisasmCPUFeatures
    create.restype = pointer
    return llvm, pointer(create(b"amdgcn-mesa-mesa3d", b"gfx1033", b"+wavefrontsize64", None, 0, None, None))
