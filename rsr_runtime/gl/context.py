"""Knowing the caller's GL context again. Under any other, our objects' names stand for that context's objects."""

import secrets

from ..backends.glsl import enums
from ..backends.glsl.objects import Objects
from ..backends.glsl.state import State
from ..backends.glsl.window_system import current_window_system


class OwnContext:
    """The one that is current when this is made."""

    def __init__(self, state: State, objects: Objects) -> None:
        system = current_window_system()
        self._state, self.current_handle = state, system.function(system.context_function) if system else int
        self.handle = self.current_handle()
        # A new context may get a destroyed one's handle, but hardly a buffer of the same name and this very size.
        self._mark_size = 16 + secrets.randbelow(4096)
        self._mark = objects.buffer("mark", self._mark_size)

    def is_in_reach(self) -> bool:
        gl = self._state.gl
        if self._is_released() or self.current_handle() != self.handle or not gl.IsBuffer(self._mark):
            return False
        self._state.buffer(enums.COPY_WRITE_BUFFER, self._mark)
        return bool(gl.ask(gl.GetBufferParameteriv, enums.COPY_WRITE_BUFFER, enums.BUFFER_SIZE)[0] == self._mark_size)

    def is_behind_another(self) -> bool:
        """Whether another context is current, while this one may yet be made so."""
        return not self._is_released() and self.current_handle() != self.handle and bool(current_window_system())

    def _is_released(self) -> bool:
        return type(self._state.gl.ctx.mglo).__name__ == "InvalidObject"
