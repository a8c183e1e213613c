"""Filming the shots of `script.py`, a frame at a time and on the training device, so that they may run for ever."""

import torch
from torch import Tensor

from ...frames.jitter import PHASES_AT_NATIVE, jitter_offset
from .art import TEXELS, Atlas
from .footage import as_tensors
from .script import RATIOS, Columns
from .step import Frame
from .streams import MARGIN, Chunk
from .taps import steps

REACTIVE = 0.9  # of an effect's opacity, where a shot marks them
CHANGE_STEP = 37  # display pixels to another part of the art


class MadeUp:
    """A source of shots. Within it, tensors are frames x layers x ..., and pictures end in rows x columns."""

    def __init__(self, shots: Columns, atlas: Atlas, side: int) -> None:
        device, most = atlas.sharp.device, int(max(RATIOS))
        self.side, self._atlas, self._table = side, atlas, as_tensors(shots, device)
        self.lengths, self.least_ratios = self._table["length"], self._table["ratio"]
        jitters = [jitter_offset(number, (1, 1), (most, most)) for number in range(PHASES_AT_NATIVE * most**2)]
        self._jitters = torch.tensor(jitters, device=device)

    def draw(self, shots: Tensor, times: Tensor, extent: int) -> Chunk:
        shot = {name: column[shots] for name, column in self._table.items()}
        ratio, time = shot["ratio"][:, None], times.float()[:, None]
        phases = (PHASES_AT_NATIVE * shot["ratio"] ** 2).round().long()
        jitter = self._jitters[(times + shot["jitter_start"]) % phases] * shot["jitter_sign"] + MARGIN
        samples = (steps(extent, time) + 0.5 - jitter[..., None]) * ratio[..., None] - self.side / 2
        pixels = (steps(self.side, time) + 0.5 - self.side / 2).expand(len(shots), 2, -1)

        def camera_time(time: Tensor) -> Tensor:
            return time.clamp(shot["starts"][:, None], shot["stops"][:, None]) - shot["starts"][:, None].clamp(min=0)

        travelled = camera_time(time)
        moving = travelled - camera_time(time - 1)
        # The window follows the camera in whole pixels, or its history would leave it.
        place, last_place = ((shot["camera"] * each).round() for each in (travelled, travelled - moving))
        centres = (shot["camera"] * travelled - place)[:, None] + shot["velocity"] * time[..., None]
        colours, alphas = self._layers(shot, time, travelled, centres, samples, soft=False)
        alphas = torch.where(_pictures(shot["noisy"]), alphas > _noise(shot, time, extent), alphas)
        colour = _composed(shot, colours, alphas)
        truth = _composed(shot, *self._layers(shot, time, travelled, centres, pixels, soft=True))
        light = 1 - shot["light_swing"] * (shot["light_rate"] * times).sin().clamp(min=0)
        light, hdr = light[:, None, None, None], shot["hdr"][:, None, None, None]
        colour = torch.where(hdr, colour * light, (colour * (255 * light)).round() / 255)

        front, reactive = _front_layer(shot, alphas)
        own_speed = shot["velocity"] * ~shot["vectors_miss_speed"][..., None]
        velocity = own_speed + ((shot["camera"] + shot["vector_error"]) * moving - (place - last_place))[:, None]
        # Each layer grows and turns about its own centre.
        growth, turning = (shot["spin"] * moving)[:, None].unbind(2)
        swirl = torch.stack(
            [
                growth * centres[..., 0] - turning * centres[..., 1],
                turning * centres[..., 0] + growth * centres[..., 1],
            ],
            2,
        )
        surfaces = torch.cat([shot["nearness"][:, None], (-velocity - swirl).mT], 1)
        nearness, shift_x, shift_y = (
            surfaces.gather(2, front.flatten(1)[:, None].expand(-1, 3, -1)).view(-1, 3, extent, extent).unbind(1)
        )
        x, y, growth, turning = samples[:, 0, None], samples[:, 1, :, None], growth[..., None], turning[..., None]
        motion = torch.stack([shift_x + growth * x - turning * y, shift_y + turning * x + growth * y], 1)
        frames = Frame(
            colour=colour,
            nearness=nearness[:, None],
            motion=motion / _pictures(ratio),
            reactive=reactive[:, None],
            jitter=jitter,
            ratio=ratio.expand(-1, 2),
            reset=(times == 0).float(),
            hdr=shot["hdr"].float(),
            pan=_pictures(last_place - place),
        )
        resting = (shot["camera"] * (travelled + moving) == 0).all(1)
        return Chunk(frames, truth * light, times, torch.ones_like(shot["ratio"]), torch.ones_like(resting), resting)

    def _layers(
        self, shot: dict[str, Tensor], time: Tensor, travelled: Tensor, centres: Tensor, places: Tensor, soft: bool
    ) -> tuple[Tensor, Tensor]:
        """Each layer's colour, with the channels first, and its alpha. `places` is N x 2 x length."""
        growth, turning = (shot["spin"] * travelled).split(1, 1)
        angle, zoom = shot["angle"] + turning, TEXELS * growth.exp()
        cosine, sine = (zoom * angle.cos())[..., None], (zoom * angle.sin())[..., None]
        x, y = (places[:, None] - centres[..., None]).unbind(2)
        changes = (time / shot["change_period"] + shot["blink_phase"]).floor()
        left, top = (TEXELS * (shot["offset"] + CHANGE_STEP * changes[..., None])).split(1, 2)
        across = (cosine * x + left)[:, :, None] - (sine * y)[..., None]
        down = (sine * x + top)[:, :, None] + (cosine * y)[..., None]
        texels = self._atlas.read(shot["corner"], across, down, soft)
        black, white = (_pictures(shot[name].permute(2, 0, 1)) for name in ("black", "white"))
        shown = (time / shot["blink_period"] + shot["blink_phase"]) % 1 <= shot["blink_share"]
        return torch.lerp(black, white, texels[:3]), texels[3] * _pictures(shot["opacity"] * shown)


def _pictures(values: Tensor) -> Tensor:
    return values[..., None, None]


def _composed(shot: dict[str, Tensor], colours: Tensor, alphas: Tensor) -> Tensor:
    picture = colours[:, :, 0]
    for layer in range(1, alphas.shape[1]):
        tinted = (picture + _pictures(shot["tint"][:, layer].T)).clamp(0, 1)
        colour = torch.where(_pictures(shot["tints"][:, layer]), tinted, colours[:, :, layer])
        picture = torch.lerp(picture, colour, alphas[:, layer])
    return picture.transpose(0, 1)


def _front_layer(shot: dict[str, Tensor], alphas: Tensor) -> tuple[Tensor, Tensor]:
    """The last that wrote depth and motion at each sample, and the reactive mask."""
    writes = (alphas > 0.5) & _pictures(shot["has_vectors"])
    numbers = _pictures(torch.arange(alphas.shape[1], device=alphas.device, dtype=torch.uint8))
    marked = shot["marks_effects"][:, None] & ~shot["has_vectors"] & ~shot["noisy"]
    return (writes * numbers).amax(1).long(), (alphas * _pictures(REACTIVE * marked)).amax(1)


def _noise(shot: dict[str, Tensor], time: Tensor, extent: int) -> Tensor:
    """White, or the interleaved gradient noise that engines dither with. Most move it in each frame."""
    places = steps(extent, time) + shot["noise_drift"][:, None] * (time % 64)
    gradient = (52.9829189 * (0.06711056 * places[:, None] + 0.00583715 * places[..., None]).frac()).frac()
    return torch.where(_pictures(shot["white_noise"]), torch.rand_like(gradient), gradient)[:, None]
