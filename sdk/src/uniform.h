/* The shaders' `frame` uniform. Their x is right and their y is down the screen, however an API orders its rows. */
#ifndef RSR_UNIFORM_H
#define RSR_UNIFORM_H

#include "options.h"
#include "schedule.h"

/* The fields that the library sets, by the names that bundles give them. */
/* clang-format off */
#define FIELDS(X) \
    X(width) X(height) X(out_width) X(out_height) X(source_y) X(target_y) X(row_step) \
    X(band_top) X(band_rows) X(out_top) X(out_rows) X(display_motion) X(state_width) X(state_height) \
    X(has_motion) X(has_reactive) X(has_transparency) X(has_exposure) \
    X(sharpness) X(depth_gain) X(depth_offset) X(reset) X(jitter_x) X(jitter_y) X(pre_exposure) X(exposure) \
    X(motion_scale_x) X(motion_scale_y) X(motion_offset_x) X(motion_offset_y) \
    X(last_x_by_x) X(last_x_by_y) X(last_x_by_depth) X(last_x_by_one) \
    X(last_y_by_x) X(last_y_by_y) X(last_y_by_depth) X(last_y_by_one) \
    X(last_w_by_x) X(last_w_by_y) X(last_w_by_depth) X(last_w_by_one) \
    X(mask_scale) X(mask_threshold) X(mask_most) X(record_as) X(record_srgb)
/* clang-format on */

#define X(name) FIELD_##name,
enum { FIELDS(X) FIELD_COUNT };
#undef X

typedef struct {
    uint32_t words[MAX_FRAME_WORDS + 1]; /* the last takes the fields that a bundle lacks */
    uint8_t places[FIELD_COUNT];
    const ApiTraits *api;
    DepthTerms depth;
} Uniform;

void rsr_start_uniform(Uniform *uniform, const Bundle *bundle, const RsrOptions *options, RsrApi api);
void rsr_set_int(Uniform *uniform, int field, uint32_t value);
void rsr_set_float(Uniform *uniform, int field, float value);
void rsr_set_geometry(Uniform *uniform, const Geometry *geometry);

/* Checks and sets what a temporal model takes. `motion_offset` is along the images' own axes. */
RsrResult rsr_set_temporal(Uniform *uniform, const RsrFrame *frame, RsrVector motion_offset, RsrError *error);

#endif
