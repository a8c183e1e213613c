/* A context's life: opening it, sizing it, and ending it. */
#include "context.h"

#include <stdlib.h>

enum { DEFAULT_FRAMES_IN_FLIGHT = 8 };

/* Each step that may run gets a set of descriptors for each frame in flight. */
static RsrResult number_sets(RsrContext *context, RsrError *error) {
    context->steps = calloc(context->bundle.count.steps, sizeof *context->steps);
    if (!context->steps) return OUT_OF_HOST_MEMORY(error);
    EACH_PLAN (plan, &context->bundle) {
        EACH_IN (i, plan->steps) {
            context->steps[i].first_set = context->set_count;
            context->set_count += context->slots;
        }
    }
    return RSR_OK;
}

RsrResult rsr_open(RsrContext *context, const RsrSettings *settings, RsrError *error) {
    if (!settings) return rsr_fail(error, RSR_ERROR_ARGUMENT, "settings is NULL");
    TRY(CHECK_RESERVED(settings, error));
    if (context->slots > MAX_FRAMES_IN_FLIGHT)
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "frames_in_flight is over %d", MAX_FRAMES_IN_FLIGHT);
    if (!context->slots) context->slots = DEFAULT_FRAMES_IN_FLIGHT;
    Bundle *bundle = &context->bundle;
    TRY(rsr_open_bundle(bundle, settings->bundle, settings->bundle_size, error));
    context->options = settings->options ? *settings->options : rsr_default_options(&bundle->summary);
    context->unused_features = settings->unused_features;
    context->scratch_limit = settings->scratch_limit;
    context->choices[CHOICE_ROUNDING] = context->limits.rounds_halves;
    TRY(rsr_choose(bundle, &context->options, context->api, context->choices, error));
    TRY(rsr_choose_plans(bundle, settings, context->api, &context->limits, &context->precision, error));
    rsr_start_uniform(&context->uniform, bundle, &context->options, context->api);
    TRY(number_sets(context, error));
    TRY(rsr_gather_weights(&context->weights, bundle, error));
    return rsr_lay_out(&context->layout, bundle, &context->limits, settings->max_render_size, settings->display_size,
                       context->scratch_limit, error);
}

static void close_context(RsrContext *context) {
    rsr_close_bundle(&context->bundle);
    rsr_free_weights(&context->weights);
    free(context->steps);
}

static RsrResult make_steps(RsrContext *context, RsrError *error) {
    EACH_PLAN (plan, &context->bundle) {
        EACH_IN (i, plan->steps) {
            const Step *step = &context->bundle.steps[i];
            if (holds(step->when, context->choices))
                TRY(context->backend->make_step(context, step, context->steps[i].first_set, error));
        }
    }
    return RSR_OK;
}

RsrResult rsr_finish_creation(RsrContext *context, RsrResult result, const RsrSettings *settings, RsrContext **created,
                              RsrError *error) {
    if (result == RSR_OK) result = make_steps(context, error);
    if (result == RSR_OK) result = rsr_resize(context, settings->max_render_size, settings->display_size, error);
    context->bundle.data = NULL; /* the caller may free it now */
    if (result != RSR_OK) rsr_destroy(context);
    *created = result == RSR_OK ? context : NULL;
    return result;
}

RsrPrecision rsr_precision(const RsrContext *context) { return context ? context->precision : RSR_PRECISION_FLOAT; }

static void size_small_buffers(const RsrContext *context, Layout *layout) {
    uint64_t uniforms = layout->most_bands + RECORDED_PLANES + 2; /* clearing and a mask take one each */
    layout->bytes[BUFFER_FRAME] =
        ALIGNMENT * (rsr_api_traits[context->api].keeps_frames ? uniforms * context->slots : 1);
    layout->bytes[BUFFER_WEIGHTS] = context->weights.size;
}

RsrResult rsr_memory_needed(const RsrSettings *settings, RsrApi api, RsrMemory *memory, RsrError *error) {
    if (!memory || (uint32_t)api >= API_COUNT)
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "memory is NULL, or there is no such API");
    const uint32_t any = UINT32_MAX;
    bool float16 = api != RSR_API_VULKAN || (settings && settings->float16_enabled);
    RsrContext context = {.api = api, .limits = {{any, any}, any, any, {any, any}, any, any, any, any, float16, false}};
    RsrResult result = rsr_open(&context, settings, error);
    if (result == RSR_OK) {
        size_small_buffers(&context, &context.layout);
        memory->weights = context.layout.bytes[BUFFER_WEIGHTS];
        memory->scratch = context.layout.bytes[BUFFER_SCRATCH];
        memory->history = rsr_state_bytes(&context.layout);
        memory->total = memory->weights + memory->scratch + memory->history + context.layout.bytes[BUFFER_FRAME];
    }
    close_context(&context);
    return result;
}

static void drop_objects(RsrContext *context, const Objects *objects) {
    for (int i = 0; i < BUFFER_COUNT; i++)
        if (objects->buffers[i]) context->backend->drop(context, objects->buffers[i]);
    for (int i = 0; i < IMAGE_COUNT; i++)
        if (objects->images[i]) context->backend->drop(context, objects->images[i]);
}

static RsrResult make_objects(RsrContext *context, const Layout *layout, Objects *objects, RsrError *error) {
    const Backend *backend = context->backend;
    for (uint32_t i = 0; i < BUFFER_COUNT; i++)
        if (layout->bytes[i]) TRY(backend->make_buffer(context, i, layout->bytes[i], &objects->buffers[i], error));
    for (int i = 0; i < IMAGE_COUNT; i++) {
        StateImage image = layout->state_images[i / 2];
        if (image.size.width) TRY(backend->make_image(context, image.format, image.size, &objects->images[i], error));
    }
    return RSR_OK;
}

RsrResult rsr_resize(RsrContext *context, RsrSize max_render_size, RsrSize display_size, RsrError *error) {
    if (!context) return rsr_fail(error, RSR_ERROR_ARGUMENT, "the context is NULL");
    Layout layout;
    TRY(rsr_lay_out(&layout, &context->bundle, &context->limits, max_render_size, display_size, context->scratch_limit,
                    error));
    size_small_buffers(context, &layout);
    Objects objects = {{NULL}, {NULL}};
    RsrResult result = make_objects(context, &layout, &objects, error);
    drop_objects(context, result == RSR_OK ? &context->objects : &objects);
    TRY(result);
    context->objects = objects;
    context->layout = layout;
    context->frame_offset = 0;
    context->history_size = (RsrSize){0, 0};
    return RSR_OK;
}

void rsr_destroy(RsrContext *context) {
    if (!context) return;
    if (context->observer) context->observer->discard(context);
    drop_objects(context, &context->objects);
    if (context->backend) context->backend->release(context);
    close_context(context);
    free(context);
}
