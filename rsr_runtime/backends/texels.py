"""The size in texels of what a schedule samples and stores to."""

from ..plan.resources import Resource
from ..plan.schedule import Schedule


def texels(schedule: Schedule, resource: Resource) -> tuple[int, int]:
    """The width and height of a picture or an image. Those of the render include what lies outside the viewport."""
    geometry = schedule.largest if resource.grid == "render" else schedule.geometry
    return resource.size[0].across.at(geometry), resource.size[0].down.at(geometry)
