"""The textures that an upscaler writes its results to, and copying them to where the caller wants them."""

from collections.abc import Collection
from typing import Any, NoReturn

import moderngl

from ..backends.glsl import enums
from ..backends.glsl.formats import TextureInfo
from ..backends.glsl.objects import Objects
from ..backends.glsl.state import State
from ..errors import ClosedError, InputError
from ..runtime.options import Size


class Gone:
    """Stands in for the insides of a result whose texture has changed shape. Reading that would overrun memory."""

    def __getattr__(self, name: str) -> NoReturn:
        raise ClosedError("this result went with a frame of another size, or with its upscaler; copy it in time")

    def release(self) -> None:
        pass


class Results:
    def __init__(self, state: State, encode_srgb: bool) -> None:
        self._state, self.objects, self._encode_srgb = state, Objects(state), encode_srgb
        self._textures: dict[tuple[str, bool], TextureInfo] = {}
        self._wrappers: dict[int, tuple[moderngl.Texture, Any]] = {}

    def texture(self, role: str, size: Size, internal_format: int, inputs: Collection[TextureInfo]) -> TextureInfo:
        """Each role has a second texture, for when the first is among the inputs."""
        held, spare = self._textures.get((role, False)), False
        for each in inputs:
            if held and each.name == held.name:
                held, spare = self._textures.get((role, True)), True
                break
        if held is None or held.size != size or held.internal_format != internal_format:
            if held:
                self._retire(held.name)
                del self._textures[role, spare]
            name = self.objects.texture((role, spare), size, internal_format)
            held = self._textures[role, spare] = TextureInfo(name, size, internal_format)
        return held

    def wrapped(self, texture: TextureInfo, dtype: str) -> moderngl.Texture:
        held = self._wrappers.get(texture.name)
        if held is None or held[0].mglo is not held[1]:  # the caller has released it, which leaves ours alone
            wrapper = self._state.gl.ctx.external_texture(texture.name, texture.size, 4, 0, dtype)
            held = self._wrappers[texture.name] = wrapper, wrapper.mglo
        return held[0]

    def copy(self, picture: TextureInfo, texture: int) -> None:
        gl, attachment = self._state.gl, (enums.DRAW_FRAMEBUFFER, enums.COLOR_ATTACHMENT0, enums.TEXTURE_2D)
        framebuffer = self.objects.get("Framebuffers", "draw")
        self._state.framebuffer(enums.DRAW_FRAMEBUFFER, framebuffer)
        gl.FramebufferTexture2D(*attachment, texture, 0)
        try:
            self.blit(picture, framebuffer, 0, 0)
        finally:
            gl.FramebufferTexture2D(*attachment, 0, 0)

    def blit(self, picture: TextureInfo, framebuffer: int, x: int, y: int) -> None:
        state, gl, (width, height) = self._state, self._state.gl, picture.size
        if not width * height:
            return
        self.check_drawable(framebuffer)
        state.framebuffer(enums.READ_FRAMEBUFFER, self.objects.get("Framebuffers", "read"))
        gl.FramebufferTexture2D(enums.READ_FRAMEBUFFER, enums.COLOR_ATTACHMENT0, enums.TEXTURE_2D, picture.name, 0)
        state.disable_scissor()
        state.disable(enums.RASTERIZER_DISCARD)
        if not self._encode_srgb:
            state.disable(enums.FRAMEBUFFER_SRGB)
        if multisampled := gl.integer(enums.SAMPLE_BUFFERS):
            state.set_error_aside()
        gl.BlitFramebuffer(0, 0, width, height, x, y, x + width, y + height, enums.COLOR_BUFFER_BIT, enums.NEAREST)
        if multisampled and gl.GetError():  # before 4.4, GL converts no formats on the way to such a target
            raise InputError(
                "this driver cannot copy into a multisampled framebuffer of another format than the frame's; "
                "ask for one without multisampling, or draw the returned texture yourself"
            )

    def check_drawable(self, framebuffer: int) -> None:
        """Leaves it bound for drawing."""
        self._state.framebuffer(enums.DRAW_FRAMEBUFFER, framebuffer)
        if self._state.gl.CheckFramebufferStatus(enums.DRAW_FRAMEBUFFER) != enums.FRAMEBUFFER_COMPLETE:
            raise InputError("the output cannot be drawn into; give a complete framebuffer, or an RGBA texture")

    def retire_all(self) -> None:
        for name in list(self._wrappers):
            self._retire(name)

    def _retire(self, name: int) -> None:
        if held := self._wrappers.pop(name, None):
            held[0].mglo = Gone()
