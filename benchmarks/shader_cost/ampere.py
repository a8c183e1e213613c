"""Compiling the OpenCL form of a kernel for NVIDIA's sm_86, with clang and the vendor's own assembler."""

import re
import subprocess
from functools import cache
from importlib.metadata import files
from pathlib import Path

from rsr_runtime.plan.stages import ceil_div, round_up

from . import sass
from .launches import Cost, Launch, count_launch

# What one multiprocessor holds.
WARPS, GROUPS, REGISTERS, SHARED_BYTES = 48, 16, 65536, 100 << 10
SHARED_BYTES_RESERVED = 1024  # for each group
CLANG = ("clang-15", "-cl-std=CL1.2", "-cl-mad-enable", "-O3", "-w", "-S", "-target", "nvptx64--nvidiacl")
TARGET = ("-march=sm_80", "-Xclang", "-target-feature", "-Xclang", "+ptx70")
# OpenCL and GLSL allow inexact division, but clang does not take that for granted.
ROUNDING = ("-mllvm", "-nvptx-prec-divf32=1")
BUILT_INS = ("-Xclang", "-cl-ext=+cl_khr_fp16", "-include", Path(__file__).with_name("nvidia.h"))
LIBRARY = ("-Xclang", "-mlink-builtin-bitcode", "-Xclang", "/usr/lib/clc/nvptx64--nvidiacl.bc")


def measure(launch: Launch, folder: Path) -> Cost:
    log, program = _compile(launch.opencl, folder)
    tally = count_launch(launch, sass.WARP_SIZE, lambda group, item: sass.run_warp(program, launch.frame, group, item))

    def reported(pattern: str) -> int:
        return sum(map(int, re.findall(rf"(\d+) {pattern}", log)))

    registers, shared_bytes = reported("registers"), reported("bytes smem")
    warps = ceil_div(launch.group_size, sass.WARP_SIZE)
    by_registers = REGISTERS // (round_up(registers, 8) * sass.WARP_SIZE * warps)
    groups = min(GROUPS, WARPS // warps, by_registers, SHARED_BYTES // (shared_bytes + SHARED_BYTES_RESERVED))
    return Cost(tally, registers, reported("bytes stack"), shared_bytes, groups * warps)


@cache
def _compile(source: str, folder: Path) -> tuple[str, sass.Program]:
    log, listing = compile_kernel(source, folder)
    return log, sass.parse(listing)


def compile_kernel(source: str, folder: Path) -> tuple[str, str]:
    """The assembler's report, and the listing."""

    def run(*command: object) -> str:
        arguments = [str(part) for part in command]
        return subprocess.check_output(arguments, cwd=folder, stderr=subprocess.STDOUT, text=True)

    (folder / "kernel.cl").write_text(source, encoding="utf-8")
    run(*CLANG, *TARGET, *ROUNDING, *BUILT_INS, *LIBRARY, "kernel.cl", "-o", "kernel.ptx")
    log = run("ptxas", "-v", "-arch=sm_86", "kernel.ptx", "-o", "kernel.cubin")
    disassembler = next(file for file in files("nvidia-cuda-nvdisasm") or () if file.stem == "nvdisasm")
    return log, run(disassembler.locate(), "-c", "kernel.cubin")
