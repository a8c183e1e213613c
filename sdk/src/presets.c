/* Render sizes and jitter, with the same numbers as the Python package. */
#include <math.h>

#include "../include/rsr.h"

enum { PHASES_AT_NATIVE = 8 };

static uint32_t reduced(uint32_t side, double ratio) { return side ? (uint32_t)fmax(rint(side / ratio), 1) : 0; }

RsrSize rsr_render_size(RsrSize display_size, double preset) {
    double ratio = fmax(preset, 1);
    return (RsrSize){reduced(display_size.width, ratio), reduced(display_size.height, ratio)};
}

static double ratio_of(RsrSize render_size, RsrSize display_size) {
    return render_size.width && display_size.width ? (double)display_size.width / render_size.width : 1;
}

/* A temporal model averages many jittered samples, so its textures can be one level sharper than the display's. */
float rsr_mip_bias(RsrSize render_size, RsrSize display_size, bool temporal) {
    double matching = -log2(ratio_of(render_size, display_size));
    return (float)(temporal ? matching - 1 : 0.75 * matching);
}

uint32_t rsr_jitter_phases(RsrSize render_size, RsrSize display_size) {
    double ratio = fmax(ratio_of(render_size, display_size), 1);
    return (uint32_t)fmin(rint(PHASES_AT_NATIVE * ratio * ratio), UINT32_MAX);
}

/* The digits of `index`, mirrored behind the point. */
static double halton(uint32_t index, uint32_t base) {
    double value = 0, weight = 1;
    for (; index; index /= base) {
        weight /= base;
        value += index % base * weight;
    }
    return value;
}

RsrVector rsr_jitter_offset(uint64_t frame_number, RsrSize render_size, RsrSize display_size) {
    uint32_t index = (uint32_t)(frame_number % rsr_jitter_phases(render_size, display_size)) + 1;
    return (RsrVector){(float)(halton(index, 2) - 0.5), (float)(halton(index, 3) - 0.5)};
}
