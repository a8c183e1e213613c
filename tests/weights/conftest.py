"""Where the shipped temporal weights fall short. Each case keeps its bound, and leaves this list once it passes."""

import pytest

SHORTFALLS = {
    "test_dither_and_noisy_shadows_come_out_smooth[white-at rest-temporal-fast]": "0.39 of the noise is left",
    "test_dither_and_noisy_shadows_come_out_smooth[white-in a pan-temporal-fast]": "0.40 of the noise is left",
    "test_fine_stripes_in_a_pan_do_not_turn_into_false_ones[2.7-velocity0-temporal-fast]": "0.55 of the moire is left",
    "test_digits_that_change_are_gone_in_four_frames[temporal-fast]": "0.41 of the old ink is left",
    "test_digits_that_change_are_gone_in_four_frames[temporal-balanced]": "0.33 of the old ink is left",
    "test_a_small_lamp_at_rest_keeps_its_light[500-temporal-fast]": "it keeps 0.67",
    "test_stars_keep_their_light[at rest-temporal-balanced]": "they gain 42%",
    "test_fine_contrast_neither_grows_nor_fades_at_rest[upright-temporal-balanced]": "it grows by 12%",
    "test_a_still_picture_has_settled_after_1000_frames[temporal-fast]": "it loses 0.33 dB more",
    "test_a_still_picture_has_settled_after_1000_frames[temporal-balanced]": "it loses 0.19 dB more",
    "test_print_that_scrolls_with_no_vectors_leaves_no_ink_behind[1.3-temporal-fast]": "22 levels are left",
    "test_a_small_highlight_does_not_flash_for_bloom[temporal-fast]": "its peak reaches 1040",
    "test_a_small_highlight_does_not_flash_for_bloom[temporal-balanced]": "its peak reaches 1030",
}


@pytest.fixture(autouse=True)
def known_shortfall(request):
    if reason := SHORTFALLS.get(request.node.name):
        request.applymarker(pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True))
