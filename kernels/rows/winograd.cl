// 3x3 convolution by Winograd's F(4x4, 3x3): 36 multiplications for each 16 outputs, in place of 144.
// A lane is one 4x4 tile, so a step is one row of tiles.
//
// Layout   kernel   [36 frequencies][output group][input channel][BLOCK], already transformed
//          staging  37 slots of [channel][BATCH]. Frequency k is read from slot k + 1 and its product lands in slot k,
//                   which is still in cache.
// Work     Registers hold BATCH vectors by BLOCK output channels.

#ifndef WINOGRAD_TRANSFORMS
#define WINOGRAD_TRANSFORMS
FUNCTION void into_spectrum(const vec *d, vec *out) {
    vec a = d[4] - 4.0f * d[2], b = d[3] - 4.0f * d[1], c = d[4] - d[2], e = d[3] - d[1];
    out[0] = 4.0f * (d[0] - d[2]) + c;
    out[1] = a + b;
    out[2] = a - b;
    out[3] = c + 2.0f * e;
    out[4] = c - 2.0f * e;
    out[5] = (d[5] - d[3]) - 4.0f * e;
}

FUNCTION void out_of_spectrum(const vec *m, vec *out) {
    vec a = m[1] + m[2], b = m[1] - m[2], c = m[3] + m[4], e = m[3] - m[4];
    out[0] = m[0] + a + c;
    out[1] = b + 2.0f * e;
    out[2] = a + 4.0f * c;
    out[3] = (b + m[5]) + 8.0f * e;
}
#endif

STAGE RUN(PARAMETERS int unused) {
    if (IDLE) return;
    const int slot = (IN_CHANNELS > PADDED ? IN_CHANNELS : PADDED) * BATCH + 1, y = FIRST_ROW;
    global vec *slots = (global vec *)STAGING;
    for (int v = 0; v < strip.vectors; v += BATCH) {
        ROLLED for (uint i = 0; i < IN_CHANNELS * BATCH; i++) {
            vec columns[6][6], line[6], done[6];
            EACH(r, 6) {
                EACH(x, 6) line[x] = IN0(ARGUMENTS i / BATCH, v + i % BATCH, x - 1, y + r - 1);
                into_spectrum(line, done);
                EACH(x, 6) columns[x][r] = done[x];
            }
            EACH(x, 6) {
                into_spectrum(columns[x], done);
                EACH(r, 6) (slots + i)[(r * 6 + x + 1) * slot] = done[r];
            }
        }
        global const float *weight = KERNEL;
        ROLLED for (int k = 0; k < 36; k++) ROLLED for (int first = 0; first < PADDED; first += BLOCK) {
            global const vec *spectrum = slots + (k + 1) * slot;
            vec sums[BLOCK][BATCH];
            EACH(o, BLOCK) EACH(b, BATCH) sums[o][b] = spectrum[b] * weight[o];
            _Pragma("unroll 4") for (long c = 1; c < IN_CHANNELS; c++)
                EACH(o, BLOCK) EACH(b, BATCH) sums[o][b] += spectrum[c * BATCH + b] * weight[c * BLOCK + o];
            weight += IN_CHANNELS * BLOCK;
            EACH(o, BLOCK) EACH(b, BATCH) (slots + k * slot + first * BATCH)[o * BATCH + b] = sums[o][b];
        }
        ROLLED for (uint i = 0; i < CHANNELS * BATCH; i++) {
            vec columns[4][6], line[6], done[4][4];
            EACH(r, 6) {
                EACH(x, 6) line[x] = (slots + i)[(r * 6 + x) * slot];
                if (r == 1) line[1] += WEIGHT(i / BATCH);  // this frequency reaches all 16 outputs with weight 1
                out_of_spectrum(line, done[0]);
                EACH(x, 4) columns[x][r] = done[0][x];
            }
            EACH(x, 4) out_of_spectrum(columns[x], done[x]);
            EACH(r, 4) EACH(x, 4) done[x][r] = ACTIVATE(done[x][r], i / BATCH);
            EACH(r, 4) EACH(x, 4) WRITE(ARGUMENTS i / BATCH, v + i % BATCH, x, y + r, done[x][r]);
        }
    }
}
