/* One call: every check first, then the launches, which cannot fail. */
#include <math.h>

#include "context.h"

#define USUAL_MASK 0.9f /* at 1 no history is left, and the jitter shows */

const char *const rsr_picture_names[PICTURE_COUNT] = {
    "colour", "depth", "motion_vectors", "reactive", "output", "exposure", "transparency", "truth", "opaque"};

static bool fits(RsrSize inner, RsrSize outer) { return inner.width <= outer.width && inner.height <= outer.height; }
static bool same(RsrSize a, RsrSize b) { return a.width == b.width && a.height == b.height; }

bool rsr_takes_picture(const RsrContext *context, uint32_t role) {
    if (role == ROLE_DEPTH) return context->bundle.summary.needs_depth != 0;
    if (role == ROLE_TRUTH) return context->observer != NULL;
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
        if ((pictures[ROLE_MOTION].given != NULL) == (frame->reprojection != NULL))
            return rsr_fail(error, RSR_ERROR_ARGUMENT, "this model needs motion_vectors or a reprojection; give one");
        features |= frame->reprojection ? RSR_FEATURE_REPROJECTION : RSR_FEATURE_MOTION_VECTORS;
        features |= pictures[ROLE_REACTIVE].given || pictures[ROLE_TRANSPARENCY].given ? RSR_FEATURE_REACTIVE : 0;
    } else if (!same(native, output)) {
        features |= RSR_FEATURE_RESAMPLING;
    }
    uint32_t left_out = features & context->unused_features;
    if (left_out & RSR_FEATURE_RESAMPLING)
        return rsr_fail(error, RSR_ERROR_SIZE, "without resampling, this context can only enlarge %u times",
                        (unsigned)summary->scale);
    EACH_PLAN (plan, &context->bundle) {
        *chosen = plan;
        bool serves = plan->purpose == PURPOSE_UPSCALE && (features & ~plan->optional_features) == plan->features;
        if (serves && !left_out) return RSR_OK;
    }
    return rsr_fail(error, RSR_ERROR_ARGUMENT, "the frame uses the features 0x%X, which unused_features left out",
                    (unsigned)left_out);
}

static RsrResult check_input(const Picture *pictures, uint32_t role, const char *size_name, RsrSize size,
                             RsrError *error) {
    const char *name = rsr_picture_names[role];
    if (!pictures[role].given) return rsr_fail(error, RSR_ERROR_ARGUMENT, "this call needs %s; pass its image", name);
    if (pictures[role].identity == pictures[ROLE_TARGET].identity)
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "%s is also the output; give that an image of its own", name);
    return check_fit(size_name, size, name, pictures[role].size, error);
}

/* One of another size was most likely drawn at the display's, and its corner would be the wrong part. */
static RsrResult check_like_colour(const Picture *pictures, uint32_t role, RsrSize render, RsrError *error) {
    TRY(check_input(pictures, role, "render_size", render, error));
    if (same(pictures[role].size, pictures[ROLE_SOURCE].size)) return RSR_OK;
    return rsr_fail(error, RSR_ERROR_SIZE, "%s differs in size from colour; draw both at the render size%s",
                    rsr_picture_names[role], role == ROLE_MOTION ? ", or set the option display_size_motion" : "");
}

static RsrResult check_output(const Picture *output, RsrSize size, uint32_t format, const char *remedy,
                              RsrError *error) {
    if (!output->given) return rsr_fail(error, RSR_ERROR_ARGUMENT, "this call needs an output; pass its image");
    if (output->format != format)
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "this call writes %s, and its output has another format; %s",
                        rsr_format_names[format], remedy);
    return check_fit("the output's size", size, "its image", output->size, error);
}

static RsrResult check_pictures(const RsrContext *context, const Picture *pictures, const Geometry *whole,
                                RsrError *error) {
    const RsrOptions *options = &context->options;
    TRY(check_like_colour(pictures, ROLE_SOURCE, whole->render, error));
    if (context->bundle.summary.needs_depth) TRY(check_like_colour(pictures, ROLE_DEPTH, whole->render, error));
    if (pictures[ROLE_MOTION].given)
        TRY(options->display_size_motion ? check_input(pictures, ROLE_MOTION, "the output's size", whole->output, error)
                                         : check_like_colour(pictures, ROLE_MOTION, whole->render, error));
    if (pictures[ROLE_REACTIVE].given) TRY(check_like_colour(pictures, ROLE_REACTIVE, whole->render, error));
    if (pictures[ROLE_TRANSPARENCY].given) TRY(check_like_colour(pictures, ROLE_TRANSPARENCY, whole->render, error));
    if (pictures[ROLE_EXPOSURE].given) TRY(check_input(pictures, ROLE_EXPOSURE, "an exposure", (RsrSize){1, 1}, error));
    if (pictures[ROLE_SOURCE].srgb != options->srgb)
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "colour has %s sRGB format; %s the option srgb",
                        options->srgb ? "no" : "an", options->srgb ? "clear" : "set");
    return check_output(&pictures[ROLE_TARGET], whole->output, options->output_format,
                        "set the option output_format, and hdr if it holds linear light", error);
}

/* Its shaders would ignore these, and give a wrong picture. */
static RsrResult check_format1(const RsrContext *context, const Picture *pictures, const RsrFrame *frame,
                               RsrError *error) {
    const RsrOptions *options = &context->options;
    bool pre_exposed = frame->pre_exposure != 0 && frame->pre_exposure != 1;
    bool exposed = options->hdr && (pre_exposed || frame->exposure > 0 || pictures[ROLE_EXPOSURE].given);
    if (!exposed && !pictures[ROLE_TRANSPARENCY].given && !options->display_size_motion && !options->jittered_motion)
        return RSR_OK;
    return rsr_fail(error, RSR_ERROR_ARGUMENT,
                    "a bundle of format 1 takes no exposure, transparency, or display-size or jittered vectors; "
                    "export it again");
}

static RsrVector jitter_share(const RsrFrame *frame) {
    return (RsrVector){frame->jitter_offset.x / (float)frame->render_size.width,
                       frame->jitter_offset.y / (float)frame->render_size.height};
}

static RsrResult set_temporal(RsrContext *context, const Dispatch *dispatch, RsrError *error) {
    const Picture *pictures = dispatch->pictures;
    const RsrFrame *frame = dispatch->frame;
    if (context->bundle.version == 1) TRY(check_format1(context, pictures, frame, error));
    bool has_motion = pictures[ROLE_MOTION].given, display_motion = has_motion && context->options.display_size_motion;
    RsrVector offset = {0, 0}, now = jitter_share(frame), last = context->last_jitter;
    if (has_motion && context->options.jittered_motion && !dispatch->reset) {
        RsrSize size = display_motion ? dispatch->job.bands.whole.output : frame->render_size;
        offset = (RsrVector){(now.x - last.x) * (float)size.width, (now.y - last.y) * (float)size.height};
    }
    Uniform *uniform = &context->uniform;
    rsr_set_float(uniform, FIELD_reset, dispatch->reset ? 1.0f : 0.0f);
    rsr_set_int(uniform, FIELD_state_width, context->layout.display.width);
    rsr_set_int(uniform, FIELD_state_height, context->layout.display.height);
    rsr_set_int(uniform, FIELD_display_motion, display_motion);
    rsr_set_int(uniform, FIELD_has_motion, has_motion);
    rsr_set_int(uniform, FIELD_has_reactive, pictures[ROLE_REACTIVE].given != NULL);
    rsr_set_int(uniform, FIELD_has_transparency, pictures[ROLE_TRANSPARENCY].given != NULL);
    rsr_set_int(uniform, FIELD_has_exposure, pictures[ROLE_EXPOSURE].given != NULL);
    return rsr_set_temporal(uniform, frame, offset, error);
}

static RsrResult prepare(RsrContext *context, Dispatch *dispatch, RsrError *error) {
    const RsrFrame *frame = dispatch->frame;
    RsrSize output = same(frame->output_size, (RsrSize){0, 0}) ? context->layout.display : frame->output_size;
    const Plan *plan = NULL;
    TRY(CHECK_RESERVED(frame, error));
    TRY(check_sizes(context, frame->render_size, output, error));
    if (!(frame->sharpness >= 0 && frame->sharpness <= 1))
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "the sharpness is %g; give 0 (off) to 1", frame->sharpness);
    rsr_set_float(&context->uniform, FIELD_sharpness, frame->sharpness);
    TRY(choose_plan(context, dispatch->pictures, frame, output, &plan, error));
    dispatch->job = rsr_make_job(&context->bundle, &context->layout, plan, frame->render_size, output);
    dispatch->reset = frame->reset || !same(output, context->history_size);
    TRY(check_pictures(context, dispatch->pictures, &dispatch->job.bands.whole, error));
    if (context->bundle.summary.temporal) TRY(set_temporal(context, dispatch, error));
    return rsr_check_job(&context->bundle, &context->layout, &context->limits, &dispatch->job, error);
}

/* A reset repeats this, since the recording that first did it may have been dropped. */
static void start(RsrContext *context, const Picture *pictures) {
    const Layout *layout = &context->layout;
    const Plan *clearing = rsr_plan_for(&context->bundle, PURPOSE_CLEAR);
    context->backend->start(context);
    if (!clearing) return;
    Job job = rsr_make_job(&context->bundle, layout, clearing, layout->max_render, layout->display);
    rsr_run(context, &job, pictures);
}

RsrResult rsr_dispatch(RsrContext *context, const Picture *pictures, const RsrFrame *frame, RsrError *error) {
    Dispatch dispatch = {.pictures = pictures, .frame = frame};
    TRY(prepare(context, &dispatch, error));
    context->calls++;
    if (frame->reset || !context->history_size.width) start(context, pictures);
    rsr_run(context, &dispatch.job, pictures);
    if (context->observer) context->observer->observe(context, &dispatch);
    context->swaps++;
    context->history_size = dispatch.job.bands.whole.output;
    context->last_jitter = jitter_share(frame);
    return RSR_OK;
}

RsrResult rsr_make_mask(RsrContext *context, const Picture *pictures, const RsrMaskSettings *settings,
                        RsrError *error) {
    const Plan *plan = rsr_plan_for(&context->bundle, PURPOSE_MASK);
    if (!plan)
        return rsr_fail(error, RSR_ERROR_ARGUMENT,
                        "making masks needs a temporal bundle of format 2 or later, and not to be in unused_features");
    RsrSize size = settings->render_size;
    TRY(CHECK_RESERVED(settings, error));
    TRY(check_sizes(context, size, context->layout.display, error));
    TRY(check_like_colour(pictures, ROLE_SOURCE, size, error));
    TRY(check_like_colour(pictures, ROLE_OPAQUE, size, error));
    TRY(check_output(&pictures[ROLE_TARGET], size, rsr_api_traits[context->api].mask_format, "give it that", error));
    if (pictures[ROLE_OPAQUE].srgb != pictures[ROLE_SOURCE].srgb)
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "only one of opaque and colour has an sRGB format; make them alike");
    if (!(settings->scale >= 0 && isfinite(settings->scale) && settings->threshold >= 0 && settings->most >= 0 &&
          settings->most <= 1))
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "give a scale and a threshold of 0 or more, and `most` in 0..1");
    rsr_set_float(&context->uniform, FIELD_mask_scale, settings->scale > 0 ? settings->scale : 1);
    rsr_set_float(&context->uniform, FIELD_mask_threshold, settings->threshold);
    rsr_set_float(&context->uniform, FIELD_mask_most, settings->most > 0 ? settings->most : USUAL_MASK);
    Job job = rsr_make_job(&context->bundle, &context->layout, plan, size, size);
    TRY(rsr_check_job(&context->bundle, &context->layout, &context->limits, &job, error));
    context->calls++;
    rsr_run(context, &job, pictures);
    return RSR_OK;
}
