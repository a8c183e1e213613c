"""What the pipeline asks of a back end. A back end decides nothing: the plan and its schedule say it all."""

from collections.abc import Mapping
from typing import Any, Protocol

from ..plan import Plan, Traits
from ..plan.resources import Resource
from ..plan.schedule import Schedule


class Device(Protocol):
    """A device, as far as planning goes."""

    @property
    def name(self) -> str: ...
    @property
    def identity(self) -> str: ...
    @property
    def traits(self) -> Traits: ...
    @property
    def precisions(self) -> tuple[str, ...]: ...


class Backend(Protocol):
    @property
    def device(self) -> Device: ...

    @property
    def picture_bytes(self) -> int:
        """The device memory that pictures take on their way in and out."""

    def compile(self, plan: Plan) -> None: ...

    def allocate(self, resource: Resource, size: int) -> None:
        """Replaces the buffer that has the resource's `key`. A persistent one starts as zeros."""

    def allocate_image(self, resource: Resource, size: tuple[int, int]) -> None:
        """The same for a persistent image, of exactly this width and height."""

    def bind(self, schedule: Schedule) -> None:
        """Its plan is compiled, and its buffers are allocated."""

    def dispatch(self, constants: bytes, pictures: Mapping[str, Any]) -> None:
        """Runs the bound schedule. Pictures are arrays or textures, by the back end's kind, under the plan's names.

        The pairs that swap do so first, so that afterwards each name still means what it did in this frame.
        """

    def times(self) -> tuple[list[float], float, float]:
        """Milliseconds of the last dispatch: for each launch, to upload, and to download."""

    def read(self, name: str) -> bytes:
        """A buffer, or an image with tight rows in its own format."""

    def close(self) -> None: ...
