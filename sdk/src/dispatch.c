/* One frame: every check first, then the launches, which cannot fail. */
#include "context.h"

const char *const rsr_picture_names[PICTURE_COUNT] = {"colour", "depth", "motion_vectors", "reactive", "output"};
static const char *const FORMAT_NAMES[] = {"rgba8", "rgba16f", "rgba32f", "rgba16", "rgb10_a2"};

static bool fits(RsrSize inner, RsrSize outer) { return inner.width <= outer.width && inner.height <= outer.height; }
static bool same(RsrSize a, RsrSize b) { return a.width == b.width && a.height == b.height; }

bool rsr_takes_picture(const RsrContext *context, uint32_t role) {
    if (role == ROLE_DEPTH) return context->bundle.summary.needs_depth != 0;
    return role == ROLE_SOURCE || role == ROLE_TARGET || context->bundle.summary.temporal;
}

static RsrResult check_fit(const char *inner_name, RsrSize inner, const char *outer_name, RsrSize outer,
                           RsrError *error) {
    if (fits(inner, outer)) return RSR_OK;
    return rsr_fail(error, RSR_ERROR_SIZE, "%s is %ux%u, which is more than the %ux%u of %s", inner_name,
                    (unsigned)inner.width, (unsigned)inner.height, (unsigned)outer.width, (unsigned)outer.height,
                    outer_name);
}

static RsrResult check_sizes(const RsrContext *context, RsrSize render, RsrSize output, RsrError *error) {
    if (!render.width || !render.height)
        return rsr_fail(error, RSR_ERROR_SIZE, "render_size is empty; set it, and skip frames that have no pixels");
    TRY(check_fit("render_size", render, "max_render_size; call rsr_resize", context->layout.max_render, error));
    TRY(check_fit("output_size", output, "display_size; call rsr_resize", context->layout.display, error));
    return check_fit("render_size", render, "the output; a bundle cannot shrink", output, error);
}

static RsrResult choose_plan(const RsrContext *context, const Picture *pictures, const RsrFrame *frame, RsrSize output,
                             const Plan **chosen, RsrError *error) {
    const Summary *summary = &context->bundle.summary;
    RsrSize native = {frame->render_size.width * summary->scale, frame->render_size.height * summary->scale};
    uint32_t features = frame->sharpness > 0 ? RSR_FEATURE_SHARPENING : 0;
    if (summary->temporal) {
        if (pictures[ROLE_MOTION].given == (frame->reprojection != NULL))
            return rsr_fail(error, RSR_ERROR_ARGUMENT, "this model needs motion_vectors or a reprojection; give one");
        features |= frame->reprojection ? RSR_FEATURE_REPROJECTION : RSR_FEATURE_MOTION_VECTORS;
        features |= pictures[ROLE_REACTIVE].given ? RSR_FEATURE_REACTIVE : 0;
    } else if (!same(native, output)) {
        features |= RSR_FEATURE_RESAMPLING;
    }
    uint32_t available = 0;
    EACH_PLAN (plan, context) {
        *chosen = plan;
        if (plan->features == features) return RSR_OK;
        available |= plan->features;
    }
    if (features & ~available & RSR_FEATURE_RESAMPLING)
        return rsr_fail(error, RSR_ERROR_SIZE, "without resampling, this context can only enlarge %u times",
                        (unsigned)summary->scale);
    return rsr_fail(error, RSR_ERROR_ARGUMENT, "the frame uses the features 0x%X, which unused_features left out",
                    (unsigned)(features & ~available));
}

static RsrResult check_pictures(const RsrContext *context, const Job *job, const Picture *pictures, RsrError *error) {
    const Summary *summary = &context->bundle.summary;
    const Picture *target = &pictures[ROLE_TARGET];
    EACH_IN (i, job->plan->resources) {
        uint32_t role = context->bundle.resources[i].role;
        if (role >= PICTURE_COUNT) continue;
        const Picture *picture = &pictures[role];
        const char *name = rsr_picture_names[role];
        if (!picture->given) return rsr_fail(error, RSR_ERROR_ARGUMENT, "this model needs %s; pass its image", name);
        if (role == ROLE_TARGET) {
            TRY(check_fit("the output's size", job->bands.whole.output, "its image", picture->size, error));
        } else {
            TRY(check_fit("render_size", job->bands.whole.render, name, picture->size, error));
            /* Most likely it was drawn at the display's size, and its corner would be the wrong part. */
            if (pictures[ROLE_SOURCE].given && !same(picture->size, pictures[ROLE_SOURCE].size))
                return rsr_fail(error, RSR_ERROR_SIZE, "%s differs in size from colour; draw both at the render size",
                                name);
            if (picture->identity == target->identity)
                return rsr_fail(error, RSR_ERROR_ARGUMENT, "%s is also the output; give that an image of its own",
                                name);
        }
    }
    if (!target->has_output_format)
        return rsr_fail(error, RSR_ERROR_ARGUMENT,
                        "the bundle writes %s, and output has another format; export with its --target-format",
                        FORMAT_NAMES[summary->output_format]);
    if (pictures[ROLE_SOURCE].srgb != (summary->srgb != 0))
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "colour has %s sRGB format; export the bundle %s --srgb",
                        summary->srgb ? "no" : "an", summary->srgb ? "without" : "with");
    return RSR_OK;
}

RsrResult rsr_prepare(RsrContext *context, const Picture *pictures, const RsrFrame *frame, Job *job, RsrError *error) {
    RsrSize output = same(frame->output_size, (RsrSize){0, 0}) ? context->layout.display : frame->output_size;
    bool reset = frame->reset || !same(output, context->history_size);
    const Plan *plan = NULL;
    TRY(check_sizes(context, frame->render_size, output, error));
    TRY(rsr_set_constants(&context->uniform, &context->bundle.summary, frame, reset, context->api, error));
    TRY(choose_plan(context, pictures, frame, output, &plan, error));
    *job = rsr_make_job(context, plan, frame->render_size, output);
    TRY(check_pictures(context, job, pictures, error));
    return rsr_check_memory(context, &context->layout, job, error);
}

static void begin_band(RsrContext *context, const Geometry *band) {
    rsr_set_geometry(&context->uniform, band, context->api);
    context->backend->write_frame(context, context->uniform.words);
}

static void launch(RsrContext *context, const Job *job, uint32_t index, const Geometry *band) {
    const Step *step = &context->bundle.steps[index];
    context->backend->launch(context, job, index, rsr_count(step->across, band), rsr_count(step->down, band));
}

static void run_pass(RsrContext *context, const Job *job, const Pass *pass) {
    for (uint32_t number = 0; number < (pass->banded ? job->bands.count : 1); number++) {
        Geometry band = pass->banded ? rsr_band(&job->bands, number) : job->bands.whole;
        begin_band(context, &band);
        EACH_IN (i, pass->steps) launch(context, job, job->plan->steps.first + context->bundle.indices[i], &band);
    }
}

void rsr_run(RsrContext *context, const Job *job) {
    if (job->bands.count == 1) {
        begin_band(context, &job->bands.whole);
        EACH_IN (i, job->plan->steps) launch(context, job, i, &job->bands.whole);
    } else {
        EACH_IN (i, job->plan->passes) run_pass(context, job, &context->bundle.passes[i]);
    }
    context->history_size = job->bands.whole.output;
}
