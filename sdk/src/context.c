/* A context's life: choosing its plans, sizing it, and ending it. */
#include "context.h"

#include <stdlib.h>

static bool has_plans(const Bundle *bundle, RsrApi api, uint32_t precision) {
    for (uint32_t i = 0; i < bundle->count.plans; i++)
        if (bundle->plans[i].api == (uint32_t)api && bundle->plans[i].precision == precision) return true;
    return false;
}

static RsrResult choose_plans(Bundle *bundle, const RsrSettings *settings, RsrApi api, bool float16, RsrError *error) {
    uint32_t precision = settings->half_precision ? PRECISION_HALF_STORAGE : PRECISION_FLOAT;
    if (settings->half_precision && float16 && has_plans(bundle, api, PRECISION_HALF)) precision = PRECISION_HALF;
    if (!has_plans(bundle, api, precision))
        return rsr_fail(error, RSR_ERROR_DEVICE,
                        "the bundle has no shaders for this API; OpenGL ES writes only rgba8, rgba16f and rgba32f");
    uint32_t kept = 0;
    for (uint32_t i = 0; i < bundle->count.plans; i++) {
        Plan plan = bundle->plans[i];
        if (plan.api == (uint32_t)api && plan.precision == precision && !(plan.features & settings->unused_features))
            bundle->plans[kept++] = plan;
    }
    bundle->count.plans = kept;
    if (!kept)
        return rsr_fail(error, RSR_ERROR_ARGUMENT,
                        "unused_features leaves nothing to run; keep motion vectors or reprojection");
    return RSR_OK;
}

RsrResult rsr_open(RsrContext *context, const RsrSettings *settings, RsrApi api, bool may_have_float16,
                   RsrError *error) {
    if (!settings) return rsr_fail(error, RSR_ERROR_ARGUMENT, "settings is NULL");
    context->api = api;
    context->scratch_limit = settings->scratch_limit;
    TRY(rsr_open_bundle(&context->bundle, settings->bundle, settings->bundle_size, error));
    TRY(choose_plans(&context->bundle, settings, api, may_have_float16 && settings->float16_enabled, error));
    rsr_start_uniform(&context->uniform, &context->bundle);
    TRY(rsr_place_weights(context, error));
    return rsr_lay_out(context, settings->max_render_size, settings->display_size, &context->layout, error);
}

static void close_context(RsrContext *context) {
    rsr_close_bundle(&context->bundle);
    free(context->weights);
}

RsrResult rsr_check_shaders(const RsrContext *context, RsrError *error) {
    const Bundle *bundle = &context->bundle;
    const Limits *limits = &context->limits;
    EACH_PLAN (plan, context) {
        EACH_IN (i, plan->steps) {
            const Shader *shader = &bundle->shaders[bundle->steps[i].shader];
            if (shader->shared_bytes > limits->shared_bytes || shader->group_size > limits->group_size)
                return rsr_fail(error, RSR_ERROR_DEVICE,
                                "a shader needs %u bytes of shared memory and %u items, and the device has %u and %u",
                                (unsigned)shader->shared_bytes, (unsigned)shader->group_size,
                                (unsigned)limits->shared_bytes, (unsigned)limits->group_size);
            uint32_t buffers = 0;
            EACH_IN (j, bundle->steps[i].resources) buffers += listed_resource(bundle, plan, j)->kind == KIND_STORAGE;
            if (buffers > limits->storage_buffers)
                return rsr_fail(error, RSR_ERROR_DEVICE, "a shader needs %u storage buffers, and the device has %u",
                                (unsigned)buffers, (unsigned)limits->storage_buffers);
        }
    }
    return RSR_OK;
}

RsrResult rsr_finish_creation(RsrContext *context, RsrResult result, const RsrSettings *settings, RsrContext **created,
                              RsrError *error) {
    if (result == RSR_OK) result = rsr_resize(context, settings->max_render_size, settings->display_size, error);
    context->bundle.data = NULL; /* the caller may free it now */
    if (result != RSR_OK) rsr_destroy(context);
    *created = result == RSR_OK ? context : NULL;
    return result;
}

RsrResult rsr_memory_needed(const RsrSettings *settings, RsrApi api, RsrMemory *memory, RsrError *error) {
    if (!memory) return rsr_fail(error, RSR_ERROR_ARGUMENT, "memory is NULL");
    RsrContext context = {0};
    RsrResult result = rsr_open(&context, settings, api, true, error);
    if (result == RSR_OK) {
        memory->weights = context.weight_bytes;
        memory->scratch = context.layout.scratch_bytes;
        memory->history = context.layout.history_bytes;
        memory->total = memory->weights + memory->scratch + memory->history + context.bundle.summary.frame_bytes;
    }
    close_context(&context);
    return result;
}

/* No smaller frame launches more groups than the largest does in one band. */
static RsrResult check_groups(const RsrContext *context, const Job *largest, RsrError *error) {
    EACH_IN (i, largest->plan->steps) {
        const Step *step = &context->bundle.steps[i];
        if (rsr_count(step->across, &largest->bands.whole) > context->limits.groups[0] ||
            rsr_count(step->down, &largest->bands.whole) > context->limits.groups[1])
            return rsr_fail(error, RSR_ERROR_DEVICE, "these sizes need more work-groups than the device can launch");
    }
    return RSR_OK;
}

RsrResult rsr_resize(RsrContext *context, RsrSize max_render_size, RsrSize display_size, RsrError *error) {
    if (!context) return rsr_fail(error, RSR_ERROR_ARGUMENT, "the context is NULL");
    Layout layout;
    TRY(rsr_lay_out(context, max_render_size, display_size, &layout, error));
    EACH_PLAN (plan, context) {
        Job largest = rsr_make_job(context, plan, layout.max_render, layout.display);
        TRY(check_groups(context, &largest, error));
        TRY(rsr_check_memory(context, &layout, &largest, error));
    }
    uint64_t size = layout.history_bytes + layout.scratch_bytes;
    TRY(context->backend->allocate(context, size ? size : ALIGNMENT, error));
    context->layout = layout;
    context->history_size = (RsrSize){0, 0};
    return RSR_OK;
}

void rsr_destroy(RsrContext *context) {
    if (!context) return;
    if (context->backend) context->backend->release(context);
    close_context(context);
    free(context);
}
