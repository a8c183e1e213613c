// Blends a thread's cells, keeps them for the next frame, and shows them unless sharpening follows.

APART void blend_cells(PARAMETERS const CellRow *row, int thread, const Loaded *restrict loaded,
                       const Filtered *restrict near, const Cell *restrict cell, const vec *restrict controls) {
    const int x = row->x + thread * WIDTH, count = min(row->count - thread * WIDTH, WIDTH);
    const int cells = WIDTH_OF(CELLS), first = row->y * cells + x;
    global half *pixels = (global half *)(next_history + 2 * (first + row->y * cells));
    Outputs outputs;
    EACH(k, CONTROL_COUNT) outputs.of[k] = controls[k];
    Blended blended = blend_cell(*near, *cell, loaded->past, outputs);

    const float4 metered = frame_gains(ARGUMENTS 0);
    if (HDR) EACH(c, 3) {
        real each[4];
        EACH(p, 4) each[p] = regained(part(blended.picture.of[c], p), metered.z);
        blended.picture.of[c] = four(each[0], each[1], each[2], each[3]);
    }
    real levels[4];
    EACH(k, 4) levels[k] = floor(part(blended.hidden, k) * 255.0f + 0.5f);
    const TexelPairs upper = by_cell(pixel_of(blended.picture, 0), pixel_of(blended.picture, 1));
    const TexelPairs lower = by_cell(pixel_of(blended.picture, 2), pixel_of(blended.picture, 3));
    const TexelPairs remembered = by_cell(blended.memory, four(levels[0], levels[1], levels[2], levels[3]));
    ROLLED for (int i = 0; i < count; i++) {
        vstore_half8(upper.of[i], i, pixels);
        vstore_half8(lower.of[i], cells + i, pixels);
        vstore_half4(remembered.of[i].lo, first + i, (global half *)next_memory);
#if KEEPS_HIDDEN
        vstore_half4(remembered.of[i].hi, first + i, (global half *)next_hidden);
#endif
#ifdef USES_KEPT
        kept[first + i] = (int)(((float *)&blended.kept)[i] * 255.0f + 0.5f);
#endif
    }
#ifdef USES_TARGET
    const Pixels shown = blended.shown;
    show_cells(ARGUMENTS x, row->y, count, &shown, metered.y);
#endif
}
