"""The GLSL back end for textures. Frames stay in the context, and the CPU never waits."""

import ctypes
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import moderngl

from ...errors import BuildError
from ...plan import Plan, Step, Traits
from ...plan.frame import FRAME_BYTES
from ...plan.resources import FRAME, Resource
from ...plan.schedule import Schedule
from ...plan.source import glsl_source, locate_errors
from ...plan.variants import MAX_BUFFER
from . import enums
from .formats import TextureInfo, texture_format
from .objects import Objects
from .state import BufferBinding, State

MIN_VERSION = 430
# Any one gives shaders half arithmetic, as shaders/dialect.glsl asks for it.
HALF_EXTENSIONS = {
    "GL_EXT_shader_explicit_arithmetic_types_float16",
    "GL_AMD_gpu_shader_half_float",
    "GL_NV_gpu_shader5",
}
TARGETS = {"uniform": enums.UNIFORM_BUFFER, "storage": enums.SHADER_STORAGE_BUFFER}
BETWEEN_STEPS = enums.SHADER_STORAGE_BARRIER_BIT | enums.TEXTURE_FETCH_BARRIER_BIT | enums.UNIFORM_BARRIER_BIT
_Launch = tuple[int, BufferBinding | None, int, int, int]  # program, weights, groups across and down, barrier


@dataclass(frozen=True)
class GlDevice:
    name: str
    identity: str
    traits: Traits
    precisions: tuple[str, ...]


def driver_identity(version: str, renderer: str) -> str:
    """Without the context's own version and profile, which are whatever the game asked for."""
    words = re.sub(r"^\S+|\(?(Core|Compatibility) Profile\)?|Forward-Compatible|Debug", "", version).split()
    return f"OpenGL {' '.join(words)}, {renderer}"


class Compute:
    """Use it inside a `with` of its state."""

    picture_bytes = 0

    def __init__(self, ctx: moderngl.Context, state: State) -> None:
        self._state, self._gl, self._objects = state, state.gl, Objects(state)
        gl, name = state.gl, ctx.info["GL_RENDERER"]
        largest_buffer = gl.long_integer(enums.MAX_SHADER_STORAGE_BLOCK_SIZE)
        traits = Traits(
            shared_memory=gl.integer(enums.MAX_COMPUTE_SHARED_MEMORY_SIZE),
            group_size=gl.integer(enums.MAX_COMPUTE_WORK_GROUP_INVOCATIONS),
            constant_memory=min(gl.integer(enums.MAX_UNIFORM_BLOCK_SIZE), 1 << 16),
            buffer_limit=min(largest_buffer, MAX_BUFFER),
            largest_buffer=largest_buffer,
        )
        precisions = ("float", "half-storage", *["half"] * bool(HALF_EXTENSIONS & ctx.extensions))
        self.device = GlDevice(name, driver_identity(ctx.info["GL_VERSION"], name), traits, precisions)
        self._programs: dict[Step, int] = {}
        self._timed: list[int] = []
        self._frame = self._objects.buffer("frame", FRAME_BYTES, enums.DYNAMIC_DRAW)
        # Our own sampler reads any texture, even one that compares depth or lacks the mipmaps that it asks for.
        self._nearest, self._bilinear = (self._objects.sampler(each) for each in (enums.NEAREST, enums.LINEAR))
        self._roles: dict[str, str] = {}  # which of our textures each persistent image's name stands for at present

    def compile(self, plan: Plan) -> None:
        for step in plan.steps:
            if step not in self._programs:
                self._programs[step] = self._compile(step.name, glsl_source(plan, step))

    def allocate(self, resource: Resource, size: int) -> None:
        usage = enums.STATIC_DRAW if resource.content else enums.DYNAMIC_COPY
        self._objects.buffer(
            resource.key, size, usage, bytes(size) if resource.lifetime == "persistent" else resource.content
        )

    def allocate_image(self, resource: Resource, size: tuple[int, int]) -> None:
        role, internal_format = (
            self._roles.setdefault(resource.name, resource.name),
            texture_format(resource.format, resource.channels),
        )
        self._objects.zeros(role, size, internal_format)

    def bind(self, schedule: Schedule) -> None:
        plan = schedule.plan

        def binding(resource: Resource) -> BufferBinding:
            name = self._frame if resource == FRAME else self._objects.get("Buffers", resource.key)
            return TARGETS[resource.kind], plan.bindings[resource].opengl, name

        buffers = [resource for resource in plan.resources if resource.kind in TARGETS]
        # Weights change from step to step, so here each of their bindings is only taken.
        self._buffers = list({each[:2]: each for each in map(binding, buffers)}.values())
        self._swaps = {each.name: each.swaps_with for each in plan.resources if each.swaps_with}
        self._textures = [
            (
                each.view_of or each.name,
                plan.bindings[each].opengl,
                self._bilinear if each.filter == "linear" else self._nearest,
            )
            for each in plan.resources
            if each.kind == "texture"
        ]
        self._images = [
            (
                each.name,
                plan.bindings[each].opengl,
                texture_format(each.format, 4 if each.is_picture else each.channels),
            )
            for each in plan.resources
            if each.kind == "image"
        ]
        self._bands: list[tuple[bytes, list[_Launch]]] = []
        for band in schedule.bands:
            launches: list[_Launch] = []
            for index, groups in band.launches:
                step = plan.steps[index]
                weights = next((binding(each) for each in step.reads if each.lifetime == "constant"), None)
                # After the last step, the caller may read the picture in any way.
                last = band is schedule.bands[-1] and step is plan.steps[-1]
                barrier = enums.ALL_BARRIER_BITS if last else BETWEEN_STEPS
                launches.append((self._programs[step], weights, *groups, barrier))
            self._bands.append((band.geometry.pack(), launches))
        count = sum(len(band.launches) for band in schedule.bands)
        self._queries = [self._objects.get("Queries", number) for number in range(count + 1)]
        self._constants: bytes | None = None  # those that the frame's buffer holds already
        self._timed = []

    def dispatch(self, constants: bytes, pictures: Mapping[str, TextureInfo]) -> None:
        gl, state, queries = self._gl, self._state, iter(self._queries)
        if self._swaps:
            self._roles.update({name: self._roles[other] for name, other in self._swaps.items()})
        for name, unit, sampler in self._textures:
            if name in pictures:
                state.level_zero(unit, pictures[name].name)
            else:
                state.texture(unit, self._own_texture(name))
            state.sampler(unit, sampler)
        for name, unit, internal_format in self._images:
            state.image(unit, pictures[name].name if name in pictures else self._own_texture(name), internal_format)
        gl.MemoryBarrier(enums.SHADER_IMAGE_ACCESS_BARRIER_BIT)  # the caller's draws may still be reading the output
        state.indexed_buffers(self._buffers)
        state.keep_program()
        current, self._constants = constants == self._constants, None
        gl.QueryCounter(next(queries), enums.TIMESTAMP)
        for geometry, launches in self._bands:
            if not current:
                state.buffer(enums.UNIFORM_BUFFER, self._frame)
                gl.BufferSubData(enums.UNIFORM_BUFFER, 0, len(geometry + constants), geometry + constants)
            for program, weights, across, down, barrier in launches:
                gl.UseProgram(program)
                if weights:
                    gl.BindBufferBase(*weights)
                gl.DispatchCompute(across, down, 1)
                gl.MemoryBarrier(barrier)
                gl.QueryCounter(next(queries), enums.TIMESTAMP)
        self._constants, self._timed = constants if len(self._bands) == 1 else None, self._queries

    def times(self) -> tuple[list[float], float, float]:
        nanoseconds, stamps = ctypes.c_int64(), []
        for query in self._timed:
            self._gl.GetQueryObjecti64v(query, enums.QUERY_RESULT, ctypes.byref(nanoseconds))
            stamps.append(nanoseconds.value)
        return [(end - start) / 1e6 for start, end in pairwise(stamps)], 0, 0

    def read(self, name: str) -> bytes:
        if name in self._roles:
            return self._objects.read_texture(self._roles[name])
        memory = ctypes.create_string_buffer(self._objects.buffer_sizes[name])
        self._state.buffer(enums.COPY_WRITE_BUFFER, self._objects.get("Buffers", name))
        self._gl.GetBufferSubData(enums.COPY_WRITE_BUFFER, 0, len(memory), memory)
        return memory.raw

    def close(self) -> None:
        while self._programs:
            self._gl.DeleteProgram(self._programs.popitem()[1])
        self._objects.close()

    def _own_texture(self, name: str) -> int:
        return self._objects.get("Textures", self._roles[name])

    def _compile(self, label: str, source: str) -> int:
        gl = self._gl
        shader, program = gl.CreateShader(enums.COMPUTE_SHADER), int(gl.CreateProgram())
        try:
            gl.ShaderSource(shader, 1, (ctypes.c_char_p * 1)(source.encode()), None)
            gl.CompileShader(shader)
            gl.AttachShader(program, shader)
            gl.LinkProgram(program)
            if gl.ask(gl.GetProgramiv, program, enums.LINK_STATUS)[0]:
                return program
            logs = [ctypes.create_string_buffer(1 << 14) for _ in range(2)]
            gl.GetShaderInfoLog(shader, len(logs[0]), None, logs[0])
            gl.GetProgramInfoLog(program, len(logs[1]), None, logs[1])
            gl.DeleteProgram(program)
            raise BuildError(label, locate_errors(source, "".join(log.value.decode(errors="replace") for log in logs)))
        finally:
            gl.DeleteShader(shader)
