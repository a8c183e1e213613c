#include "uniform.h"

#include <math.h>
#include <string.h>

#define X(name) #name,
static const char NAMES[FIELD_COUNT][sizeof((Field *)0)->name] = {FIELDS(X)};
#undef X

void rsr_set_int(Uniform *uniform, int field, uint32_t value) { uniform->words[uniform->places[field]] = value; }

void rsr_set_float(Uniform *uniform, int field, float value) {
    memcpy(&uniform->words[uniform->places[field]], &value, sizeof value);
}

void rsr_start_uniform(Uniform *uniform, const Bundle *bundle, const RsrOptions *options, RsrApi api) {
    *uniform = (Uniform){.api = &rsr_api_traits[api], .depth = rsr_depth_terms(options)};
    memset(uniform->places, MAX_FRAME_WORDS, sizeof uniform->places);
    for (uint32_t place = 0; place < bundle->count.fields; place++) {
        const Field *field = &bundle->fields[place];
        uniform->words[place] = field->initial;
        for (int known = 0; known < FIELD_COUNT; known++)
            if (memcmp(field->name, NAMES[known], sizeof field->name) == 0) uniform->places[known] = (uint8_t)place;
    }
    rsr_set_float(uniform, FIELD_depth_gain, (float)uniform->depth.gain);
    rsr_set_float(uniform, FIELD_depth_offset, (float)uniform->depth.offset);
}

void rsr_set_geometry(Uniform *uniform, const Geometry *geometry) {
    bool bottom_up = uniform->api->bottom_up;
    rsr_set_int(uniform, FIELD_width, geometry->render.width);
    rsr_set_int(uniform, FIELD_height, geometry->render.height);
    rsr_set_int(uniform, FIELD_out_width, geometry->output.width);
    rsr_set_int(uniform, FIELD_out_height, geometry->output.height);
    rsr_set_int(uniform, FIELD_source_y, bottom_up ? geometry->render.height - 1 : 0);
    rsr_set_int(uniform, FIELD_target_y, bottom_up ? geometry->output.height - 1 : 0);
    rsr_set_int(uniform, FIELD_row_step, (uint32_t)(bottom_up ? -1 : 1));
    rsr_set_int(uniform, FIELD_band_top, geometry->band_top);
    rsr_set_int(uniform, FIELD_band_rows, geometry->band_rows);
    rsr_set_int(uniform, FIELD_out_top, geometry->out_top);
    rsr_set_int(uniform, FIELD_out_rows, geometry->out_rows);
}

/* Clip space's z is put in here, in double precision: far surfaces differ only in its last bits. */
static RsrResult set_reprojection(Uniform *uniform, const RsrReprojection *reprojection, RsrError *error) {
    const float *matrix = reprojection->matrix;
    double largest = 0;
    for (int i = 0; i < 16; i++) {
        if (!isfinite(matrix[i])) return rsr_fail(error, RSR_ERROR_ARGUMENT, "the reprojection is not finite");
        largest = fmax(largest, fabs(matrix[i]));
    }
    if (largest == 0) return rsr_fail(error, RSR_ERROR_ARGUMENT, "the reprojection's matrix is all zeros; fill it");
    double slope = uniform->depth.slope, intercept = uniform->depth.intercept;
    if (!uniform->api->clip_z_from_0 && !reprojection->zero_to_one) {
        slope = 2 * slope;
        intercept = 2 * intercept - 1;
    }
    double up = uniform->api->clip_y_up != reprojection->y_flipped ? 1 : -1; /* the shaders' clip y is up the screen */
    const int rows[3] = {0, 1, 3};
    for (int i = 0; i < 3; i++) {
        const float *row = matrix + rows[i];
        double gain = (rows[i] == 1 ? up : 1) / largest; /* any multiple is the same mapping */
        double terms[4] = {row[0], row[4] * up, row[8] * slope, row[12] + row[8] * intercept};
        for (int j = 0; j < 4; j++) rsr_set_float(uniform, FIELD_last_x_by_x + 4 * i + j, (float)(terms[j] * gain));
    }
    return RSR_OK;
}

static RsrResult check_exposure(const char *name, float value, RsrError *error) {
    if (value >= 0 && isfinite(value)) return RSR_OK;
    return rsr_fail(error, RSR_ERROR_ARGUMENT, "%s is %g; give a factor above 0, or 0 for none", name, value);
}

RsrResult rsr_set_temporal(Uniform *uniform, const RsrFrame *frame, RsrVector motion_offset, RsrError *error) {
    RsrVector jitter = frame->jitter_offset, scale = frame->motion_vector_scale;
    if (!(fabsf(jitter.x) <= 1 && fabsf(jitter.y) <= 1))
        return rsr_fail(error, RSR_ERROR_ARGUMENT,
                        "the jitter (%g, %g) is beyond a pixel; give it in render pixels, from -0.5 to 0.5", jitter.x,
                        jitter.y);
    if (!isfinite(scale.x) || !isfinite(scale.y))
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "motion_vector_scale is not finite");
    TRY(check_exposure("pre_exposure", frame->pre_exposure, error));
    TRY(check_exposure("exposure", frame->exposure, error));
    if (frame->reprojection || (scale.x == 0 && scale.y == 0)) scale = (RsrVector){1, 1};
    float down = uniform->api->bottom_up ? -1.0f : 1.0f;
    rsr_set_float(uniform, FIELD_jitter_x, jitter.x);
    rsr_set_float(uniform, FIELD_jitter_y, jitter.y * down);
    rsr_set_float(uniform, FIELD_motion_scale_x, scale.x);
    rsr_set_float(uniform, FIELD_motion_scale_y, scale.y * down);
    rsr_set_float(uniform, FIELD_motion_offset_x, motion_offset.x);
    rsr_set_float(uniform, FIELD_motion_offset_y, motion_offset.y * down);
    rsr_set_float(uniform, FIELD_pre_exposure, frame->pre_exposure > 0 ? frame->pre_exposure : 1);
    rsr_set_float(uniform, FIELD_exposure, frame->exposure);
    return frame->reprojection ? set_reprojection(uniform, frame->reprojection, error) : RSR_OK;
}
