"""Working inside the caller's conditional rendering, which would drop our dispatches and blits.

GL tells neither whether a condition is in force nor which. So we try to begin one, which fails if one is, and see by a
blit whether it discards. If it does, it is ended for the call, and one of ours that also discards takes its place.
"""

import ctypes

from ..backends.glsl import enums
from ..backends.glsl.state import SETUP_UNIT, State
from .results import Results

OCCLUSION_TARGETS = (enums.SAMPLES_PASSED, enums.ANY_SAMPLES_PASSED)


class Condition:
    def __init__(self, state: State, results: Results) -> None:
        self._state, self._gl, self._results = state, state.gl, results
        self._never = 0  # a query that counted no samples

    def suspend(self) -> None:
        """Until the end of the state's `with`. A second call then finds no condition, or one that lets us draw."""
        gl = self._gl
        if not (self._never or self._make_query()):
            return
        self._state.set_error_aside()
        gl.BeginConditionalRender(self._never, enums.QUERY_NO_WAIT)
        if not gl.GetError():
            gl.EndConditionalRender()
        elif self._discards():
            gl.EndConditionalRender()
            self._state.afterwards(gl.BeginConditionalRender, self._never, enums.QUERY_WAIT)

    def _make_query(self) -> bool:
        gl = self._gl
        if any(gl.ask(gl.GetQueryiv, target, enums.CURRENT_QUERY)[0] for target in OCCLUSION_TARGETS):
            return False  # the caller is counting samples, and only one query can
        self._never = self._results.objects.get("Queries", "never")
        gl.BeginQuery(enums.SAMPLES_PASSED, self._never)
        gl.EndQuery(enums.SAMPLES_PASSED)
        return True

    def _discards(self) -> bool:
        gl, state, pixel = self._gl, self._state, ctypes.c_uint32()
        white, black = (self._results.texture(role, (1, 1), enums.RGBA8, ()) for role in ("white", "black"))
        state.tight_rows()
        state.buffer(enums.PIXEL_UNPACK_BUFFER, 0)
        state.buffer(enums.PIXEL_PACK_BUFFER, 0)
        for texture, content in ((white, b"\xff" * 4), (black, bytes(4))):
            state.texture(SETUP_UNIT, texture.name)
            gl.TexSubImage2D(enums.TEXTURE_2D, 0, 0, 0, 1, 1, enums.RGBA, enums.UNSIGNED_BYTE, content)
        self._results.copy(white, black.name)
        gl.GetTexImage(enums.TEXTURE_2D, 0, enums.RGBA, enums.UNSIGNED_BYTE, ctypes.byref(pixel))
        return not pixel.value
