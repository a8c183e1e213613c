"""A user shader for mpv, libplacebo and ffmpeg. Each pass saves four channels of one convolution."""

from collections.abc import Iterable

import numpy as np

from ..errors import ModelError
from ..frames.sharpening import sharpening_share
from ..model import Model
from ..model.subpixel import with_subpixel_convolutions
from ..plan import Request
from ..plan.lowering import lower
from ..plan.stages import Stage
from ..plan.weights import kernel, padded, per_channel

MAX_BINDS = 14  # and one for a partial sum; mpv fails to link a pass with 16
UNSUPPORTED = "a user shader can hold only convolutions at the input's size, then enlargements by 2; export to glsl"
WHEN = "//!WHEN OUTPUT.w MAIN.w / 1.2 > OUTPUT.h MAIN.h / 1.2 > *"
SHARPEN = """    vec3 centre = rsr_picture_texOff(0).rgb, ring = vec3(0.0);
    float darkest = centre.g, brightest = centre.g;
    for (int side = 0; side < 4; side++) {{
        vec3 other = rsr_picture_texOff(side < 2 ? vec2(2 * side - 1, 0) : vec2(0, 2 * side - 5)).rgb;
        ring += other - centre;
        darkest = min(darkest, other.g);
        brightest = max(brightest, other.g);
    }}
    float amount = sqrt(max(min(darkest, 1.0 - brightest), 0.0) / (brightest + 1e-9));
    float weight = {share:.6f} * amount / (4.0 * amount - {peak:.6f});
    return vec4(clamp(centre + ring * weight, 0.0, 1.0), rsr_picture_texOff(0).a);"""


def export_mpv(model: Model, sharpness: float = 0) -> str:
    if model.temporal:
        raise ModelError("a video has no jitter, depth or motion vectors for a temporal model; export 'balanced'")
    if model.inputs != ("colour",):
        raise ModelError("a video player gives a shader neither depth nor RAW; export a model that takes colour alone")
    if model.border == "zero":
        raise ModelError(
            "SYENet needs the mean of the whole frame, which a user shader cannot take; export a game model"
        )
    *stages, _ = lower(with_subpixel_convolutions(model), Request())
    textures = {stages[0]: ["MAIN"]}
    passes = []
    for number, stage in enumerate(stages):
        if stage.op == "conv":
            if stage.scale2 != 2 or stage.inputs[0] not in textures:
                raise ModelError(UNSUPPORTED)
            textures[stage] = [f"rsr_{number}_{block}" for block in range(stage.blocks)]
            for block, name in enumerate(textures[stage]):
                passes += _convolution(stage, block, textures[stage.inputs[0]], name)
    binds = {"MAIN": None}
    colour = _expression(stages[-1], textures, binds)
    body = f"""    vec2 inside = fract(MAIN_pos * MAIN_size), lean = inside - 0.5;
    int phase = 2 * int(inside.y * 2.0) + int(inside.x * 2.0);
    return vec4(clamp({colour}, 0.0, 1.0), MAIN_tex(MAIN_pos).a);"""
    passes.append(_pass("picture", binds, "rsr_picture" if sharpness else "", body, model.scale))
    if sharpness:
        body = SHARPEN.format(share=sharpening_share(sharpness), peak=8 - 3 * sharpness)
        passes.append(_pass("sharpen", ["rsr_picture"], "", body, model.scale))
    return "\n".join(passes)


def _pass(label: str, binds: Iterable[str], save: str, body: str, scale: int = 1) -> str:
    lines = [f"//!DESC rsr {label}", "//!HOOK MAIN", *(f"//!BIND {name}" for name in binds)]
    lines += [f"//!SAVE {save}"] if save else []  # the pass that saves nothing replaces the picture
    lines += [f"//!WIDTH MAIN.w {scale} *", f"//!HEIGHT MAIN.h {scale} *", "//!COMPONENTS 4", WHEN]
    return "\n".join([*lines, "vec4 hook() {", body, "}", ""])


def _numbers(array: np.ndarray) -> str:
    return ", ".join(f"{value:.7e}" for value in array.ravel())


def _convolution(stage: Stage, block: int, inputs: list[str], name: str) -> list[str]:
    """More inputs than a pass can bind take several passes, each adding to the last."""
    assert stage.node
    own, radius = np.s_[4 * block : 4 * block + 4], stage.kernel_size // 2
    weight = padded(kernel(stage), 4 * stage.blocks, 4 * len(inputs))[own]
    bias, slope = (per_channel(stage, key, 4 * stage.blocks)[own] for key in ("bias", "slope"))
    passes, partial = [], ""
    for first in range(0, len(inputs), MAX_BINDS):
        binds, last = inputs[first : first + MAX_BINDS], first + MAX_BINDS >= len(inputs)
        lines = [f"    vec4 sum = {partial}_texOff(0);" if partial else f"    vec4 sum = vec4({_numbers(bias)});"]
        for index, texture in enumerate(binds, first):
            for ky, kx in np.ndindex(weight.shape[2:]):
                if (matrix := weight[:, 4 * index : 4 * index + 4, ky, kx]).any():
                    lines.append(
                        f"    sum += mat4({_numbers(matrix.T)}) * {texture}_texOff(vec2({kx - radius}, {ky - radius}));"
                    )
        activated = last and stage.node.activation != "none"
        lines.append(
            f"    return max(sum, 0.0) + vec4({_numbers(slope)}) * min(sum, 0.0);" if activated else "    return sum;"
        )
        save = name if last else f"{name}_part{first}"
        passes.append(_pass(save.removeprefix("rsr_"), [*binds, *filter(None, [partial])], save, "\n".join(lines)))
        partial = save
    return passes


def _expression(stage: Stage, textures: dict[Stage, list[str]], binds: dict[str, None]) -> str:
    """The RGB of an output pixel, which lies `lean` from the centre of its input pixel."""
    if stage.op == "add" and stage.scale2 == 4:
        terms = [_expression(read, textures, binds) for read in stage.inputs]
        return " + ".join([*terms, f"vec3({_numbers(per_channel(stage, 'bias', 3))})"])
    if stage.op not in ("shuffle", "resize") or stage.scale2 != 4:
        raise ModelError(UNSUPPORTED)
    source = stage.inputs[0]
    if stage.op == "shuffle":
        return (
            "vec3("
            + ", ".join(f"{_sample(source, block, '-lean', textures, binds)}[phase]" for block in range(3))
            + ")"
        )
    taps = {"0.0, 0.0": 9, "1.0, 0.0": 3, "0.0, 1.0": 3, "1.0, 1.0": 1}
    samples = (
        (_sample(source, 0, f"sign(lean) * vec2({tap}) - lean", textures, binds), share) for tap, share in taps.items()
    )
    return " + ".join(f"{sample}.rgb * {share / 16}" for sample, share in samples)


def _sample(stage: Stage, block: int, offset: str, textures: dict[Stage, list[str]], binds: dict[str, None]) -> str:
    """Four channels of a map at the input's size."""
    if stage in textures:
        binds[textures[stage][block]] = None
        return f"{textures[stage][block]}_texOff({offset})"
    if stage.op != "add":
        raise ModelError(UNSUPPORTED)
    bias = per_channel(stage, "bias", 4 * stage.blocks)[4 * block : 4 * block + 4]
    terms = [_sample(read, block, offset, textures, binds) for read in stage.inputs]
    return f"({' + '.join(terms)} + vec4({_numbers(bias)}))"
