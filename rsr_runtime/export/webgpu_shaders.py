"""Steps as WGSL: their GLSL goes through glslang to SPIR-V, and from there through naga."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..errors import InputError
from ..plan import Plan, Step
from ..plan.source import glsl_source, read_source
from .spirv import unrolled_spirv

NAGA = "naga-wasm@30.1.0"
SCRIPT = Path(__file__).with_name("webgpu_naga.mjs")
SAMPLER_BINDING = 99  # past every resource's


def wgsl_shaders(plans: Collection[Plan]) -> dict[Plan, list[str]]:
    """The text of each plan's steps."""
    npm = shutil.which("npm")
    if not npm:
        raise InputError("WGSL is written by naga, which npm runs, and npm is not on the PATH; install Node.js 20")
    sources = {plan: [_glsl(plan, step) for step in plan.steps] for plan in plans}
    distinct = list({source for each in sources.values() for source in each})
    with ThreadPoolExecutor() as pool:
        modules = list(pool.map(unrolled_spirv, distinct))
    shaders = dict(zip(distinct, _translate(npm, modules), strict=True))
    return {plan: [shaders[source] for source in each] for plan, each in sources.items()}


def _glsl(plan: Plan, step: Step) -> str:
    version, body = glsl_source(plan, step, "450").split("\n", 1)
    prelude = f"#define SAMPLER_BINDING {SAMPLER_BINDING}\n{read_source('webgpu.glsl')}"
    body = body.replace(" sampler2D ", " texture2D ").replace("textureLod(", "BILINEAR(")
    return "\n".join([version, prelude, body])


def _translate(npm: str, modules: Sequence[bytes]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.spv") for number in range(len(modules))]
        for path, module in zip(paths, modules, strict=True):
            path.write_bytes(module)
        shutil.copy(SCRIPT, folder)
        options = "--yes", "--prefer-offline", "--ignore-scripts", "--loglevel=error", f"--package={NAGA}"
        command = npm, "exec", *options, "--", "node", SCRIPT.name, *(path.name for path in paths)
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, cwd=folder)
        if result.returncode:
            log = " ".join(result.stderr.decode(errors="replace").split())[:400]
            raise InputError(f"npm could not run {NAGA} ({log}); the first export needs to reach npm's registry")
        return [_compact(path.with_suffix(".wgsl").read_text(encoding="utf-8")) for path in paths]


def _compact(shader: str) -> str:
    """Pages download it."""
    return re.sub(r"\n\s+", "\n", shader)
