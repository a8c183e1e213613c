"""Auto exposure, as a game has it: the scene is metered, and the exposure follows at an eye's pace."""

import numpy as np

from .camera import Moment
from .renderer import Scene

METER_SIZE = (32, 18)
KEY = 0.11  # where the mean light is put: below middle grey, as it is evening
ADAPTATION = 0.1  # the share of the way, in stops, that one frame goes
METERED_RANGE = (0.01, 2.0)  # so that neither a bulb nor a black corner sways it


class AutoExposure:
    """Give it consecutive moments. Classic lighting keeps an exposure of 1."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._exposure: float | None = None

    def exposed(self, moment: Moment) -> Moment:
        unexposed = moment._replace(exposure=1.0)
        if not self._scene.look.modern:
            return unexposed
        light = self._scene.read(*METER_SIZE, unexposed, mip_bias=2)[0].mean(2, np.float32)
        wanted = KEY / float(np.exp(np.log(light.clip(*METERED_RANGE)).mean()))
        last = self._exposure or wanted
        self._exposure = last * (wanted / last) ** ADAPTATION
        return moment._replace(exposure=self._exposure)
