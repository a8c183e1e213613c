// A temporal frame's sharpening, in a launch of its own that reads the new history.

FUNCTION Cross load_cross(PARAMETERS int x, int y) {
    const Image shown = {new_history, frame.out_width, frame.out_height};
    TexelPairs middle[4], left[2], right[2];
    ROLLED for (int i = 0; i < WIDTH; i++) {
        const Patch patch = patch_at(shown, 2 * WIDTH_OF(CELLS), 2 * (x + i) - 1, 2 * y - 1, STAGING);
        EACH(j, 4) middle[j].of[i] = patch_pair(patch, 1, j);
        EACH(j, 2) left[j].of[i] = patch_pair(patch, 0, j + 1), right[j].of[i] = patch_pair(patch, 2, j + 1);
    }
    Cross cross;
    cross.centre = pixels_from(middle[1], middle[2]);
    cross.above = pixels_from(middle[0], middle[1]);
    cross.below = pixels_from(middle[2], middle[3]);
    cross.left = pixels_from(left[0], left[1]);
    cross.right = pixels_from(right[0], right[1]);
    return cross;
}

APART void RUN(PARAMETERS int unused) {
    const float4 metered = frame_gains(ARGUMENTS 0);
    const int first = strip.x + STRIP_HALO, count = own_columns(frame, strip);
    EACH_ROW(y, 1) if (y < strip.bottom) for (int i = 0; i < count; i += WIDTH) {
        const Pixels pixels = sharpened_cell(frame, load_cross(ARGUMENTS first + i, y));
        show_cells(ARGUMENTS first + i, y, min(count - i, WIDTH), &pixels, metered.y / metered.z);
    }
}
