"""Borrowing pieces of the caller's GL state, and giving them back."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from . import enums
from .api import Gl

BINDINGS = {
    enums.UNIFORM_BUFFER: enums.UNIFORM_BUFFER_BINDING,
    enums.SHADER_STORAGE_BUFFER: enums.SHADER_STORAGE_BUFFER_BINDING,
    enums.PIXEL_PACK_BUFFER: enums.PIXEL_PACK_BUFFER_BINDING,
    enums.PIXEL_UNPACK_BUFFER: enums.PIXEL_UNPACK_BUFFER_BINDING,
    enums.COPY_WRITE_BUFFER: enums.COPY_WRITE_BUFFER,
}
RANGES = {
    enums.UNIFORM_BUFFER: (enums.UNIFORM_BUFFER_START, enums.UNIFORM_BUFFER_SIZE),
    enums.SHADER_STORAGE_BUFFER: (enums.SHADER_STORAGE_BUFFER_START, enums.SHADER_STORAGE_BUFFER_SIZE),
}
IMAGE_SETTINGS = (
    enums.IMAGE_BINDING_LEVEL,
    enums.IMAGE_BINDING_LAYERED,
    enums.IMAGE_BINDING_LAYER,
    enums.IMAGE_BINDING_ACCESS,
    enums.IMAGE_BINDING_FORMAT,
)
UNBOUND_IMAGE = (0, 0, 0, enums.READ_ONLY, enums.R8)
TIGHT_ROWS = {enums.PACK_ALIGNMENT: 1, enums.UNPACK_ALIGNMENT: 1} | dict.fromkeys(
    (
        *(enums.PACK_ROW_LENGTH, enums.PACK_SKIP_ROWS, enums.PACK_SKIP_PIXELS, enums.PACK_SWAP_BYTES),
        *(enums.UNPACK_ROW_LENGTH, enums.UNPACK_SKIP_ROWS, enums.UNPACK_SKIP_PIXELS, enums.UNPACK_SWAP_BYTES),
    ),
    0,
)
LANES = {enums.RED: "R", enums.GREEN: "G", enums.BLUE: "B", enums.ALPHA: "A", 0: "0", 1: "1"}
SETUP_UNIT = 15  # for setting textures up, clear of the units that plans bind

BufferBinding = tuple[int, int, int]  # target, index, name


@cache
def _swizzle_letters(answer: bytes) -> str:
    return "".join(LANES[lane] for lane in memoryview(answer).cast("i"))


class State:
    """Every change of state goes through here. The end of the `with` block undoes each, the last first."""

    def __init__(self, gl: Gl) -> None:
        self.gl = gl
        self._undo: dict[object, tuple[Callable[..., Any], tuple[int, ...]]] = {}
        self._bound: tuple[int, int] | None = None  # the active unit and its texture, once they are ours
        self._many_scissors = gl.ctx.version_code >= 410 or "GL_ARB_viewport_array" in gl.ctx.extensions

    def __enter__(self) -> "State":
        self._undo, self._bound = {}, None  # an interrupt may have left some, and the caller has moved on since
        return self

    def __exit__(self, *_: object) -> None:
        for function, arguments in reversed(self._undo.values()):
            function(*arguments)

    def afterwards(self, function: Callable[..., Any], *arguments: int) -> None:
        self._undo[object()] = function, arguments

    def texture(self, unit: int, name: int) -> None:
        """Leaves the unit active."""
        if self._bound == (unit, name):
            return
        gl, undo, self._bound = self.gl, self._undo, (unit, name)
        if "active" not in undo:
            undo["active"] = gl.ActiveTexture, (gl.integer(enums.ACTIVE_TEXTURE),)
        gl.ActiveTexture(enums.TEXTURE0 + unit)
        if unit not in undo:
            undo[unit] = self._rebind_texture, (unit, gl.integer(enums.TEXTURE_BINDING_2D))
        gl.BindTexture(enums.TEXTURE_2D, name)

    def swizzle(self) -> str:
        """Of the texture that was just bound."""
        answer = bytes(self.gl.ask(self.gl.GetTexParameteriv, enums.TEXTURE_2D, enums.TEXTURE_SWIZZLE_RGBA))
        return _swizzle_letters(answer)

    def level_zero(self, unit: int, name: int) -> None:
        """Binds the texture with level 0 as its base, which is the one that games render to."""
        gl = self.gl
        self.texture(unit, name)
        if level := gl.ask(gl.GetTexParameteriv, enums.TEXTURE_2D, enums.TEXTURE_BASE_LEVEL)[0]:
            self.afterwards(self._set_base_level, unit, name, level)
            gl.TexParameteri(enums.TEXTURE_2D, enums.TEXTURE_BASE_LEVEL, 0)

    def sampler(self, unit: int, name: int) -> None:
        """Once in a block for each unit, while it is the active one."""
        self._undo["sampler", unit] = self.gl.BindSampler, (unit, self.gl.integer(enums.SAMPLER_BINDING))
        self.gl.BindSampler(unit, name)

    def image(self, unit: int, name: int, internal_format: int) -> None:
        """Once in a block for each unit."""
        gl = self.gl
        held = gl.indexed(enums.IMAGE_BINDING_NAME, unit)
        settings = [gl.indexed(each, unit) for each in IMAGE_SETTINGS] if held else UNBOUND_IMAGE
        self._undo["image", unit] = gl.BindImageTexture, (unit, held, *settings)
        gl.BindImageTexture(unit, name, 0, 0, 0, enums.WRITE_ONLY, internal_format)

    def buffer(self, target: int, name: int) -> None:
        if target not in self._undo:
            self._undo[target] = self.gl.BindBuffer, (target, self.gl.integer(BINDINGS[target]))
        self.gl.BindBuffer(target, name)

    def indexed_buffers(self, bindings: Iterable[BufferBinding]) -> None:
        """Once in a block. The caller may then change these bindings freely."""
        gl, undo = self.gl, self._undo
        for target, index, name in bindings:
            if target not in undo:  # an indexed binding sets the general one too
                undo[target] = gl.BindBuffer, (target, gl.integer(BINDINGS[target]))
            held = gl.indexed(BINDINGS[target], index)
            if held and (size := gl.indexed(RANGES[target][1], index)):
                start = gl.indexed(RANGES[target][0], index)
                undo[target, index] = gl.BindBufferRange, (target, index, held, start, size)
            else:
                undo[target, index] = gl.BindBufferBase, (target, index, held)
            gl.BindBufferBase(target, index, name)

    def keep_program(self) -> None:
        """Once in a block. The caller may then change the program freely."""
        self._undo["program"] = self.gl.UseProgram, (self.gl.integer(enums.CURRENT_PROGRAM),)

    def framebuffer(self, target: int, name: int) -> None:
        binding = enums.READ_FRAMEBUFFER_BINDING if target == enums.READ_FRAMEBUFFER else enums.DRAW_FRAMEBUFFER_BINDING
        self._undo.setdefault(target, (self.gl.BindFramebuffer, (target, self.gl.integer(binding))))
        self.gl.BindFramebuffer(target, name)

    def disable(self, capability: int) -> None:
        if self.gl.IsEnabled(capability):
            self._undo[capability] = self.gl.Enable, (capability,)
            self.gl.Disable(capability)

    def disable_scissor(self) -> None:
        """Only the first viewport's, which is the one that blits obey. A plain glEnable would switch on all of them."""
        if not self._many_scissors:
            self.disable(enums.SCISSOR_TEST)
        elif self.gl.IsEnabled(enums.SCISSOR_TEST):
            self.afterwards(self.gl.Enablei, enums.SCISSOR_TEST, 0)
            self.gl.Disablei(enums.SCISSOR_TEST, 0)

    def tight_rows(self) -> None:
        for name, value in TIGHT_ROWS.items():
            if (held := self.gl.integer(name)) != value:
                self._undo[name] = self.gl.PixelStorei, (name, held)
                self.gl.PixelStorei(name, value)

    def set_error_aside(self) -> None:
        """So that glGetError speaks of our own calls. The caller's error is raised again at the end of the block."""
        if error := self.gl.GetError():
            self.afterwards(self._raise_again, error)

    def _raise_again(self, error: int) -> None:
        """Each of these calls is wrong on purpose."""
        if error == enums.INVALID_ENUM:
            self.gl.Enable(0)
        elif error == enums.INVALID_VALUE:
            self.gl.DeleteTextures(-1, None)
        else:
            self.gl.BeginQuery(enums.SAMPLES_PASSED, 0)

    def _rebind_texture(self, unit: int, name: int) -> None:
        self.gl.ActiveTexture(enums.TEXTURE0 + unit)
        self.gl.BindTexture(enums.TEXTURE_2D, name)

    def _set_base_level(self, unit: int, name: int, level: int) -> None:
        self._rebind_texture(unit, name)
        self.gl.TexParameteri(enums.TEXTURE_2D, enums.TEXTURE_BASE_LEVEL, level)
