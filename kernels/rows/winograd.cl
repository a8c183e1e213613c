// 3x3 convolution by Winograd's method: 36 multiplications for a 4x4 tile in place of 144, or 48 for a 4x6 one in
// place of 216. A lane is one tile, so a step is one row of tiles.
//
// Layout   kernel   [frequency][output group][input channel][channel of the group], already transformed
//          staging  a slot of [channel][BATCH] for each frequency, and one more. Frequency k is read from slot k + 1
//                   and its product lands in slot k, which is still in cache.
// Work     Registers hold BATCH vectors by one group of output channels. A tile does not fit in them, so the
//          transforms take two of its lines at a time, and the compiler drops what those do not need.
// Defines  WIDE_GROUPS (of BLOCK channels), NARROW_GROUPS (of one less)

APART void RUN(PARAMETERS int unused) {
    if (IDLE) return;
    const int slot = (IN_CHANNELS > CHANNELS ? IN_CHANNELS : CHANNELS) * BATCH + 1, y = FIRST_ROW;
    global vec *slots = (global vec *)STAGING;
    for (int v = 0; v < strip.vectors; v += BATCH) {
        // Opposite points share most of their sums. That leaves 0 and infinity as the first pair.
        ROLLED for (uint i = 0; i < IN_CHANNELS * BATCH; i++) EACH(pair, TILE_ROWS / 2) {
            const int which[2] = {pair ? 2 * pair - 1 : 0, pair ? 2 * pair : TILE_ROWS - 1};
            vec rows[2][6], column[TILE_ROWS], done[TILE_ROWS];
            EACH(x, 6) {
                EACH(r, TILE_ROWS) column[r] = IN0(ARGUMENTS i / BATCH, v + i % BATCH, x - 1, y + r - 1);
                column_into_spectrum(column, done);
                EACH(j, 2) rows[j][x] = done[which[j]];
            }
            EACH(j, 2) {
                row_into_spectrum(rows[j], done);
                EACH(x, 6) (slots + i)[(which[j] * 6 + x + 1) * slot] = done[x];
            }
        }
        global const float *weight = KERNEL;
        ROLLED for (int k = 0; k < 6 * TILE_ROWS; k++) {
            global const vec *spectrum = slots + (k + 1) * slot;
            global vec *products = slots + k * slot;
            EACH(narrow, 2) ROLLED for (int group = 0; group < (narrow ? NARROW_GROUPS : WIDE_GROUPS); group++) {
                const int count = BLOCK - narrow;
                vec sums[BLOCK][BATCH];
                EACH(o, BLOCK) if (o < count) EACH(b, BATCH) sums[o][b] = spectrum[b] * weight[o];
                _Pragma("unroll 4") for (long c = 1; c < IN_CHANNELS; c++) EACH(o, BLOCK) if (o < count)
                    EACH(b, BATCH) sums[o][b] += spectrum[c * BATCH + b] * weight[c * count + o];
                EACH(o, BLOCK) if (o < count) EACH(b, BATCH) products[o * BATCH + b] = sums[o][b];
                weight += IN_CHANNELS * count;
                products += BATCH * count;
            }
        }
        ROLLED for (uint i = 0; i < CHANNELS * BATCH; i++) EACH(odd, 2) {
            vec columns[2][TILE_ROWS], row[6], done[STEP_ROWS];
            EACH(r, TILE_ROWS) {
                EACH(x, 6) row[x] = (slots + i)[(r * 6 + x) * slot];
                if (r == 1) row[1] += WEIGHT(i / BATCH);  // this frequency reaches every output with weight 1
                row_out_of_spectrum(row, done);
                EACH(j, 2) columns[j][r] = done[2 * j + odd];
            }
            EACH(j, 2) {
                column_out_of_spectrum(columns[j], done);
                EACH(r, STEP_ROWS) done[r] = ACTIVATE(done[r], i / BATCH);
                EACH(r, STEP_ROWS) WRITE(ARGUMENTS i / BATCH, v + i % BATCH, 2 * j + odd, y + r, done[r]);
            }
        }
    }
}
