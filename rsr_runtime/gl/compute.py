"""The GLSL back end: runs plans as compute shaders. Frames stay in the context, and the CPU never waits."""

import ctypes
from dataclasses import dataclass
from itertools import pairwise

import moderngl

from ..errors import BuildError
from ..plan import Plan, Step, Traits
from ..plan.schedule import make_schedule
from ..plan.source import glsl_source
from ..plan.variants import MAX_BUFFER
from ..runtime.base import Job
from ..runtime.timings import Timings, step_times
from . import enums
from .api import Gl
from .objects import Objects
from .state import DEPTH_UNIT, SOURCE_UNIT, State
from .textures import STORAGE, TextureInfo

MIN_VERSION = 430
FRAME_BINDING, MAPS_BINDING, GATE_BINDING, WEIGHTS_BINDING = range(4)


@dataclass(frozen=True)
class GlDevice:
    name: str
    identity: str
    traits: Traits
    precisions: tuple[str, ...] = ("float", "half-storage")


class Compute:
    def __init__(self, ctx: moderngl.Context, gl: Gl) -> None:
        self._gl, self.objects = gl, Objects(gl)
        traits = Traits(
            local_memory=gl.integer(enums.MAX_COMPUTE_SHARED_MEMORY_SIZE),
            group_size=gl.integer(enums.MAX_COMPUTE_WORK_GROUP_INVOCATIONS),
            constant_memory=min(gl.integer(enums.MAX_UNIFORM_BLOCK_SIZE), 1 << 16),
            buffer_limit=min(gl.integer(enums.MAX_SHADER_STORAGE_BLOCK_SIZE) % 2**32, MAX_BUFFER),
        )
        name = ctx.info["GL_RENDERER"]
        self.device = GlDevice(name, f"OpenGL {ctx.info['GL_VERSION']}, {name}", traits)
        self._programs: dict[Step, int] = {}
        self._timed: list[int] = []
        # Our own sampler reads any texture, even one that compares depth or lacks the mipmaps that it asks for.
        self._sampler = self.objects.get("Samplers", "nearest")
        for name_of_filter in (enums.TEXTURE_MIN_FILTER, enums.TEXTURE_MAG_FILTER):
            gl.SamplerParameteri(self._sampler, name_of_filter, enums.NEAREST)

    def prepare(self, state: State, job: Job) -> None:
        plan, objects = job.plan, self.objects
        self._job, self._timed = job, []
        self._storage = STORAGE[plan.request.pixels.element]
        schedule = make_schedule(plan, job.values, job.largest, self.device.traits)
        self._maps = objects.buffer(state, "maps", schedule.map_bytes)
        self._gate = objects.buffer(state, "gate", schedule.gate_bytes)
        self._frame = objects.buffer(state, "frame", len(job.values.pack()), enums.DYNAMIC_DRAW)
        passes = [self._pass(state, plan, step) for step in plan.steps]
        # After the last pass, the caller may read the picture in any way.
        barriers = [enums.SHADER_STORAGE_BARRIER_BIT] * (len(passes) - 1) + [enums.ALL_BARRIER_BITS]
        self._bands = [
            (values.pack(), [(*passes[step], *groups, barriers[step]) for step, groups in launches])
            for values, launches in schedule.bands
        ]
        self._steps = [launch.step for band in schedule.bands for launch in band.launches]
        self._queries = [objects.get("Queries", number) for number in range(len(self._steps) + 1)]
        self._frame_written = False

    def run(self, state: State, colour: TextureInfo, depth: TextureInfo | None, target: int) -> None:
        gl = self._gl
        state.sampled_texture(SOURCE_UNIT, colour.name, self._sampler)
        if depth:
            state.sampled_texture(DEPTH_UNIT, depth.name, self._sampler)
        state.image(target, self._storage.internal_format)
        state.indexed_buffer(enums.UNIFORM_BUFFER, FRAME_BINDING, self._frame)
        state.indexed_buffer(enums.SHADER_STORAGE_BUFFER, MAPS_BINDING, self._maps)
        if self._job.plan.gate_blocks:
            state.indexed_buffer(enums.SHADER_STORAGE_BUFFER, GATE_BINDING, self._gate)
        queries = iter(self._queries)
        gl.QueryCounter(next(queries), enums.TIMESTAMP)
        for values, launches in self._bands:
            if not self._frame_written:
                state.buffer(enums.UNIFORM_BUFFER, self._frame)
                gl.BufferSubData(enums.UNIFORM_BUFFER, 0, len(values), values)
            for program, kind, weights, across, down, barrier in launches:
                state.program(program)
                state.indexed_buffer(kind, WEIGHTS_BINDING, weights)
                gl.DispatchCompute(across, down, 1)
                gl.MemoryBarrier(barrier)
                gl.QueryCounter(next(queries), enums.TIMESTAMP)
        self._frame_written, self._timed = len(self._bands) == 1, self._queries

    def timings(self) -> Timings:
        if not self._timed:
            return Timings()
        nanoseconds, stamps = ctypes.c_int64(), []
        for query in self._timed:
            self._gl.GetQueryObjecti64v(query, enums.QUERY_RESULT, ctypes.byref(nanoseconds))
            stamps.append(nanoseconds.value)
        launches = (
            (step, (end - start) / 1e6) for step, (start, end) in zip(self._steps, pairwise(stamps), strict=True)
        )
        return Timings(step_times(self._job.plan, self._job.values.width * self._job.values.height, launches))

    def read_maps(self, state: State) -> bytes:
        memory = ctypes.create_string_buffer(self.objects.buffer_sizes["maps"])
        state.buffer(enums.COPY_WRITE_BUFFER, self._maps)
        self._gl.GetBufferSubData(enums.COPY_WRITE_BUFFER, 0, len(memory), memory)
        return memory.raw

    def close(self) -> None:
        while self._programs:
            self._gl.DeleteProgram(self._programs.popitem()[1])
        self.objects.close()

    def _pass(self, state: State, plan: Plan, step: Step) -> tuple[int, int, int]:
        """Its program, and the kind and name of its weights' buffer."""
        if step not in self._programs:
            self._programs[step] = self._compile(step.name, glsl_source(step, plan.request, self._storage.image_format))
        weights = self.objects.buffer(state, step, step.weights.nbytes, enums.DYNAMIC_DRAW, step.weights.tobytes())
        kind = enums.UNIFORM_BUFFER if step.defines["UNIFORM_WEIGHTS"] else enums.SHADER_STORAGE_BUFFER
        return self._programs[step], kind, weights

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
            raise BuildError(label, "".join(log.value.decode(errors="replace") for log in logs))
        finally:
            gl.DeleteShader(shader)
