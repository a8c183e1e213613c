"""The largest frames that are accepted."""

from ..errors import InputError

MAX_INPUT_PIXELS = 7680 * 4320
MAX_INPUT_SIDE = 16384
MAX_OUTPUT_PIXELS = 16 * MAX_INPUT_PIXELS
MAX_OUTPUT_SIDE = 4 * MAX_INPUT_SIDE


def check_input_size(width: int, height: int, what: str = "the frame") -> None:
    if width * height > MAX_INPUT_PIXELS or max(width, height) > MAX_INPUT_SIDE:
        raise InputError(
            f"{what} is {width}x{height}, over the limit of 7680x4320 pixels and {MAX_INPUT_SIDE} a side; split it"
        )


def check_output_size(width: int, height: int) -> None:
    if min(width, height) < 0 or width * height > MAX_OUTPUT_PIXELS or max(width, height) > MAX_OUTPUT_SIDE:
        raise InputError(f"an output of {width}x{height} is impossible; choose a size from 0x0 to 30720x17280")
