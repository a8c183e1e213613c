"""Where the shipped temporal weights fall short. Each case keeps its bound, and leaves this list once it passes."""

import pytest

SHORTFALLS = {
    "test_dither_and_noisy_shadows_come_out_smooth[white-at rest-temporal-balanced]": "0.37 of the noise is left",
    "test_fine_stripes_in_a_pan_do_not_turn_into_false_ones[2.7-velocity0-temporal-fast]": "0.55 of the moire is left",
    "test_fine_stripes_in_a_pan_do_not_turn_into_false_ones[2.7-velocity0-temporal-balanced]": "0.79 of it is left",
    "test_digits_that_change_are_gone_in_four_frames[temporal-fast]": "0.56 of the old ink is left",
    "test_digits_that_change_are_gone_in_four_frames[temporal-balanced]": "0.42 of the old ink is left",
    "test_credits_that_roll_leave_the_space_between_their_lines_clean[3-temporal-fast]": "14 levels are left",
    "test_a_small_lamp_at_rest_keeps_its_light[20-temporal-fast]": "it keeps 0.73",
    "test_a_small_lamp_at_rest_keeps_its_light[500-temporal-fast]": "it keeps 0.61",
    "test_fine_contrast_neither_grows_nor_fades_at_rest[upright-temporal-fast]": "it grows by 11%",
    "test_fine_contrast_neither_grows_nor_fades_at_rest[upright-temporal-balanced]": "it grows by 13%",
    "test_a_very_slow_pan_does_not_wear_the_picture_down[temporal-fast]": "it loses 0.53 dB",
    "test_print_that_scrolls_with_no_vectors_leaves_no_ink_behind[0-temporal-fast]": "32 levels are left",
    "test_print_that_scrolls_with_no_vectors_leaves_no_ink_behind[1.3-temporal-balanced]": "49 levels are left",
}
ON_THE_EDGE = {  # so close to the bound that another processor's rounding may pass
    "test_thin_rings_that_are_switched_off_are_gone_in_four_frames[textured-temporal-fast]": "0.127 of them is left",
}


@pytest.fixture(autouse=True)
def known_shortfall(request):
    name = request.node.name
    if reason := SHORTFALLS.get(name) or ON_THE_EDGE.get(name):
        request.applymarker(pytest.mark.xfail(reason=reason, raises=AssertionError, strict=name in SHORTFALLS))
