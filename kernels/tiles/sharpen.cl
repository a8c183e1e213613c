// A temporal frame's sharpening, in a launch of its own that reads the new history. A thread is a cell.

FUNCTION void RUN(PARAMETERS int thread) {
    int x = tile.x + REMAINDER(thread, TILE_WIDTH), y = tile.y + QUOTIENT(thread, TILE_WIDTH);
    if (x >= MAP_WIDTH || y >= MAP_HEIGHT) return;
    real4 near[16];  // the compiler drops the corners
    EACH(j, 4) EACH(i, 4) {
        int column = clamp(2 * x + i - 1, 0, frame.out_width - 1), row = clamp(2 * y + j - 1, 0, frame.out_height - 1);
        near[4 * j + i] = TO_REAL4(FETCH_IMAGE(new_history, column, row));
    }
    Cross cross;
    cross.centre = by_channel(near[5], near[6], near[9], near[10]);
    cross.left = by_channel(near[4], near[5], near[8], near[9]);
    cross.right = by_channel(near[6], near[7], near[10], near[11]);
    cross.above = by_channel(near[1], near[2], near[5], near[6]);
    cross.below = by_channel(near[9], near[10], near[13], near[14]);
    float scale = 1.0f;
#ifdef USES_GAINS
    scale = gains[0].y / gains[0].z;
#endif
    show_cell(ARGUMENTS x, y, sharpened_cell(frame, cross), scale);
}
