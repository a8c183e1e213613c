// Winograd's transforms along one axis. Frequencies are the points 0, 1, -1, 2, -2, (1/2, -1/2,) and infinity.
// A tile is 4 pixels across, and STEP_ROWS down.

#define TILE_ROWS (STEP_ROWS + 2)

FUNCTION void row_into_spectrum(const vec *d, vec *out) {
    vec a = d[4] - 4.0f * d[2], b = d[3] - 4.0f * d[1], c = d[4] - d[2], e = d[3] - d[1];
    out[0] = 4.0f * (d[0] - d[2]) + c;
    out[1] = a + b;
    out[2] = a - b;
    out[3] = c + 2.0f * e;
    out[4] = c - 2.0f * e;
    out[5] = (d[5] - d[3]) - 4.0f * e;
}

FUNCTION void row_out_of_spectrum(const vec *m, vec *out) {
    vec a = m[1] + m[2], b = m[1] - m[2], c = m[3] + m[4], e = m[3] - m[4];
    out[0] = m[0] + a + c;
    out[1] = b + 2.0f * e;
    out[2] = a + 4.0f * c;
    out[3] = (b + m[5]) + 8.0f * e;
}

#if STEP_ROWS == 4
#define column_into_spectrum row_into_spectrum
#define column_out_of_spectrum row_out_of_spectrum
#else
FUNCTION void column_into_spectrum(const vec *d, vec *out) {
    vec a = (d[2] + d[6]) - 4.25f * d[4], b = (d[1] + d[5]) - 4.25f * d[3];
    vec c = d[6] - 1.25f * d[4] + 0.25f * d[2], e = d[5] - 1.25f * d[3] + 0.25f * d[1];
    vec f = d[6] - 5.0f * d[4] + 4.0f * d[2], g = d[5] - 5.0f * d[3] + 4.0f * d[1];
    out[0] = (d[6] - d[0]) + 5.25f * (d[2] - d[4]);
    out[1] = a + b;
    out[2] = a - b;
    out[3] = c + 2.0f * e;
    out[4] = c - 2.0f * e;
    out[5] = f + 0.5f * g;
    out[6] = f - 0.5f * g;
    out[7] = (d[7] - d[1]) + 5.25f * (d[3] - d[5]);
}

FUNCTION void column_out_of_spectrum(const vec *m, vec *out) {
    vec a = m[1] + m[2], b = m[1] - m[2], c = m[3] + m[4], e = m[3] - m[4], f = m[5] + m[6], g = m[5] - m[6];
    out[0] = (m[0] + a) + (c + f);
    out[1] = b + 2.0f * e + 0.5f * g;
    out[2] = a + 4.0f * c + 0.25f * f;
    out[3] = b + 8.0f * e + 0.125f * g;
    out[4] = a + 16.0f * c + 0.0625f * f;
    out[5] = (b + m[7]) + 32.0f * e + 0.03125f * g;
}
#endif
