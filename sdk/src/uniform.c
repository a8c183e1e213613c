#include "uniform.h"

#include <math.h>
#include <string.h>

enum {
    WIDTH,
    HEIGHT,
    OUT_WIDTH,
    OUT_HEIGHT,
    SOURCE_Y,
    TARGET_Y,
    ROW_STEP,
    BAND_TOP,
    BAND_ROWS,
    OUT_TOP,
    OUT_ROWS,
    SHARPNESS,
    RESET,
    JITTER_X,
    JITTER_Y,
    MOTION_SCALE_X,
    MOTION_SCALE_Y,
    FIRST_REPROJECTION_TERM
};

static const char NAMES[KNOWN_FIELDS][sizeof((Field *)0)->name] = {
    "width",         "height",          "out_width",     "out_height",      "source_y",       "target_y",
    "row_step",      "band_top",        "band_rows",     "out_top",         "out_rows",       "sharpness",
    "reset",         "jitter_x",        "jitter_y",      "motion_scale_x",  "motion_scale_y", "last_x_by_x",
    "last_x_by_y",   "last_x_by_depth", "last_x_by_one", "last_y_by_x",     "last_y_by_y",    "last_y_by_depth",
    "last_y_by_one", "last_w_by_x",     "last_w_by_y",   "last_w_by_depth", "last_w_by_one",
};

void rsr_start_uniform(Uniform *uniform, const Bundle *bundle) {
    memset(uniform->words, 0, sizeof uniform->words);
    memset(uniform->places, MAX_FRAME_WORDS, sizeof uniform->places);
    for (uint32_t place = 0; place < bundle->count.fields; place++) {
        const Field *field = &bundle->fields[place];
        uniform->words[place] = field->initial;
        for (int known = 0; known < KNOWN_FIELDS; known++)
            if (memcmp(field->name, NAMES[known], sizeof field->name) == 0) uniform->places[known] = (uint8_t)place;
    }
}

static void set_int(Uniform *uniform, int field, uint32_t value) { uniform->words[uniform->places[field]] = value; }

static void set_float(Uniform *uniform, int field, float value) {
    memcpy(&uniform->words[uniform->places[field]], &value, sizeof value);
}

static bool is_bottom_up(RsrApi api) { return api != RSR_API_VULKAN; }

void rsr_set_geometry(Uniform *uniform, const Geometry *geometry, RsrApi api) {
    bool bottom_up = is_bottom_up(api);
    set_int(uniform, WIDTH, geometry->render.width);
    set_int(uniform, HEIGHT, geometry->render.height);
    set_int(uniform, OUT_WIDTH, geometry->output.width);
    set_int(uniform, OUT_HEIGHT, geometry->output.height);
    set_int(uniform, SOURCE_Y, bottom_up ? geometry->render.height - 1 : 0);
    set_int(uniform, TARGET_Y, bottom_up ? geometry->output.height - 1 : 0);
    set_int(uniform, ROW_STEP, (uint32_t)(bottom_up ? -1 : 1));
    set_int(uniform, BAND_TOP, geometry->band_top);
    set_int(uniform, BAND_ROWS, geometry->band_rows);
    set_int(uniform, OUT_TOP, geometry->out_top);
    set_int(uniform, OUT_ROWS, geometry->out_rows);
}

/* Clip space's z is put in here, in double precision: far surfaces differ only in its last bits. */
static RsrResult set_reprojection(Uniform *uniform, const Summary *summary, const RsrReprojection *reprojection,
                                  RsrApi api, RsrError *error) {
    const float *matrix = reprojection->matrix;
    double largest = 0;
    for (int i = 0; i < 16; i++) {
        if (!isfinite(matrix[i])) return rsr_fail(error, RSR_ERROR_ARGUMENT, "the reprojection is not finite");
        largest = fmax(largest, fabs(matrix[i]));
    }
    if (largest == 0) return rsr_fail(error, RSR_ERROR_ARGUMENT, "the reprojection's matrix is all zeros; fill it");
    double slope = summary->depth_slope, intercept = summary->depth_intercept;
    if (api != RSR_API_VULKAN && !reprojection->zero_to_one) {
        slope = 2 * slope;
        intercept = 2 * intercept - 1;
    }
    double up = is_bottom_up(api) != reprojection->y_flipped ? 1 : -1; /* the shaders' clip y is up the screen */
    const int rows[3] = {0, 1, 3};
    for (int i = 0; i < 3; i++) {
        const float *row = matrix + rows[i];
        double gain = (rows[i] == 1 ? up : 1) / largest; /* any multiple is the same mapping */
        double terms[4] = {row[0], row[4] * up, row[8] * slope, row[12] + row[8] * intercept};
        for (int j = 0; j < 4; j++) set_float(uniform, FIRST_REPROJECTION_TERM + 4 * i + j, (float)(terms[j] * gain));
    }
    return RSR_OK;
}

RsrResult rsr_set_constants(Uniform *uniform, const Summary *summary, const RsrFrame *frame, bool reset, RsrApi api,
                            RsrError *error) {
    if (!(frame->sharpness >= 0 && frame->sharpness <= 1))
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "the sharpness is %g; give 0 (off) to 1", frame->sharpness);
    set_float(uniform, SHARPNESS, frame->sharpness);
    if (!summary->temporal) return RSR_OK;

    RsrVector jitter = frame->jitter_offset, scale = frame->motion_vector_scale;
    if (!(fabsf(jitter.x) <= 1 && fabsf(jitter.y) <= 1))
        return rsr_fail(error, RSR_ERROR_ARGUMENT,
                        "the jitter (%g, %g) is beyond a pixel; give it in render pixels, from -0.5 to 0.5", jitter.x,
                        jitter.y);
    if (!isfinite(scale.x) || !isfinite(scale.y))
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "motion_vector_scale is not finite");
    if (frame->reprojection || (scale.x == 0 && scale.y == 0)) scale = (RsrVector){1, 1};
    float down = is_bottom_up(api) ? -1.0f : 1.0f;
    set_float(uniform, RESET, reset ? 1.0f : 0.0f);
    set_float(uniform, JITTER_X, jitter.x);
    set_float(uniform, JITTER_Y, jitter.y * down);
    set_float(uniform, MOTION_SCALE_X, scale.x);
    set_float(uniform, MOTION_SCALE_Y, scale.y * down);
    return frame->reprojection ? set_reprojection(uniform, summary, frame->reprojection, api, error) : RSR_OK;
}
