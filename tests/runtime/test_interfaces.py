"""Every shipped model, through every way that Python offers, at its own output size and at another."""

import numpy as np
import pytest
from gl_support import download

from rsr_runtime import Upscaler
from rsr_runtime.gl import TextureUpscaler
from rsr_runtime.gl.probe import as_textures
from rsr_runtime.model import load_model, shipped_models
from rsr_runtime.runtime.probe import checked_calls
from rsr_runtime.runtime.tolerance import compare, tolerance
from rsr_runtime.training.reference import reference_picture
from rsr_runtime.training.temporal.player import Player

SIZE = (22, 14)
SHRUNK = ("fast", "syenet-isp")  # each size takes a compilation, so only these go below the input's


def right_picture(model, calls, size):
    if model.temporal:
        player = Player(model, size)
        return [player(frame[..., :3], **inputs) for frame, inputs in calls][-1]
    ((frame, inputs),) = calls
    return reference_picture(model, frame[..., : 3 + (model.task == "isp")] / 255, inputs.get("depth"), 0, size)


@pytest.mark.parametrize("name", shipped_models())
def test_a_shipped_model_gives_its_picture(name, backend, ctx):
    model = load_model(name)
    # With four channels, arrays and textures share their programs.
    calls = [
        (np.dstack([frame, np.full_like(frame, 255)])[..., :4], inputs)
        for frame, inputs in checked_calls(model, SIZE, floats=False)
    ]
    given = [as_textures(ctx, *call) for call in calls]
    with Upscaler(name, backend=backend) as arrays, TextureUpscaler(ctx, name, backend=backend) as textures:
        for size in [(SIZE[0] * model.scale, SIZE[1] * model.scale), (13, 9) if name in SHRUNK else (37, 29)]:
            out, screen = ctx.texture(size, 4), ctx.framebuffer(ctx.texture(size, 4))
            screen.use()
            pictures = {
                "a call": [arrays(frame, **inputs, output_size=size) for frame, inputs in calls][-1],
                "submit": [arrays.submit(frame, **inputs, output_size=size) for frame, inputs in calls][-1].result(),
                "a texture": download([textures(colour, **inputs, output_size=size) for colour, inputs in given][-1]),
                "out": download([textures(colour, **inputs, out=out) for colour, inputs in given][-1]),
            }
            for colour, inputs in given:
                textures.draw(colour, **inputs)
            pictures["draw"] = download(screen.color_attachments[0])
            expected = right_picture(model, calls, size)
            for way, picture in pictures.items():
                check = compare(picture[..., :3], expected, tolerance(model, floats=False))
                assert check.passed, f"{way} at {size}: {check}"
