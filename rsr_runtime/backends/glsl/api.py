"""OpenGL's own functions. moderngl cannot read back the state that we must restore, nor use a raw texture name."""

import ctypes
from collections.abc import Callable
from ctypes import c_int, c_int64, c_ssize_t, c_uint, c_void_p
from typing import Any

import moderngl

# i: integer or enumerant, p: pointer, s: size; after the colon, the result
SIGNATURES = {
    "ActiveTexture": "i",
    "AttachShader": "ii",
    "BeginConditionalRender": "ii",
    "BeginQuery": "ii",
    "BindBuffer": "ii",
    "BindBufferBase": "iii",
    "BindBufferRange": "iiiss",
    "BindFramebuffer": "ii",
    "BindImageTexture": "iiiiiii",
    "BindSampler": "ii",
    "BindTexture": "ii",
    "BlitFramebuffer": "iiiiiiiiii",
    "BufferData": "ispi",
    "BufferSubData": "issp",
    "CheckFramebufferStatus": "i:i",
    "CompileShader": "i",
    "CreateProgram": ":i",
    "CreateShader": "i:i",
    "DeleteBuffers": "ip",
    "DeleteFramebuffers": "ip",
    "DeleteProgram": "i",
    "DeleteQueries": "ip",
    "DeleteSamplers": "ip",
    "DeleteShader": "i",
    "DeleteTextures": "ip",
    "Disable": "i",
    "Disablei": "ii",
    "DispatchCompute": "iii",
    "Enable": "i",
    "Enablei": "ii",
    "EndConditionalRender": "",
    "EndQuery": "i",
    "Finish": "",
    "FramebufferTexture2D": "iiiii",
    "GenBuffers": "ip",
    "GenFramebuffers": "ip",
    "GenQueries": "ip",
    "GenSamplers": "ip",
    "GenTextures": "ip",
    "GetBufferParameteriv": "iip",
    "GetBufferSubData": "issp",
    "GetError": ":i",
    "GetInteger64i_v": "iip",
    "GetInteger64v": "ip",
    "GetIntegerv": "ip",
    "GetProgramInfoLog": "iipp",
    "GetProgramiv": "iip",
    "GetQueryObjecti64v": "iip",
    "GetQueryiv": "iip",
    "GetShaderInfoLog": "iipp",
    "GetTexImage": "iiiip",
    "GetTexLevelParameteriv": "iiip",
    "GetTexParameteriv": "iip",
    "IsBuffer": "i:b",
    "IsEnabled": "i:b",
    "IsRenderbuffer": "i:b",
    "IsTexture": "i:b",
    "LinkProgram": "i",
    "MapBufferRange": "issi:p",
    "MemoryBarrier": "i",
    "PixelStorei": "ii",
    "QueryCounter": "ii",
    "ReadPixels": "iiiiiip",
    "SamplerParameteri": "iii",
    "ShaderSource": "iipp",
    "TexImage2D": "iiiiiiiip",
    "TexParameteri": "iii",
    "TexSubImage2D": "iiiiiiiip",
    "UnmapBuffer": "i:b",
    "UseProgram": "i",
}
# Each frame saves and restores state with these. They take only integers and our own arrays, which ctypes passes
# rightly by itself, and twice as fast as through a prototype.
UNCHECKED = {
    *("GetIntegerv", "GetInteger64i_v", "GetTexParameteriv", "BeginConditionalRender"),
    *("ActiveTexture", "BindBuffer", "BindImageTexture", "BindSampler", "BindTexture"),
}
TYPES = {"i": c_uint, "p": c_void_p, "s": c_ssize_t, "b": ctypes.c_bool}


class Gl:
    """`gl.BindTexture` is glBindTexture of the given context, loaded at its first use."""

    def __init__(self, ctx: moderngl.Context) -> None:
        self.ctx = ctx
        self.address_of: Callable[[str], int] = ctx.mglo._context.load_opengl_function
        self._ints, self._long = (c_int * 4)(), (c_int64 * 1)()

    def __getattr__(self, name: str) -> Any:
        arguments, _, result = SIGNATURES[name].partition(":")
        types = [] if name in UNCHECKED else [TYPES[kind] for kind in arguments]
        # 64-bit Windows has one calling convention, and WINFUNCTYPE would refuse the unchecked calls' arguments.
        function: Any = ctypes.CFUNCTYPE(TYPES.get(result), *types)(self.address_of(f"gl{name}"))
        if not types:
            function.argtypes = None
        setattr(self, name, function)
        return function

    def integer(self, name: int) -> int:
        self.GetIntegerv(name, self._ints)
        return self._ints[0]

    def long_integer(self, name: int) -> int:
        self.GetInteger64v(name, self._long)
        return self._long[0]

    def indexed(self, name: int, index: int) -> int:
        self.GetInteger64i_v(name, index, self._long)
        return self._long[0]

    def ask(self, getter: Any, *arguments: int) -> Any:
        """Calls a getter whose last argument is where it writes. The answer holds until the next question."""
        getter(*arguments, self._ints)
        return self._ints

    def create(self, kind: str) -> int:
        return int(self.ask(getattr(self, f"Gen{kind}"), 1)[0])

    def delete(self, kind: str, names: list[int]) -> None:
        getattr(self, f"Delete{kind}")(len(names), (c_uint * len(names))(*names))
        names.clear()
