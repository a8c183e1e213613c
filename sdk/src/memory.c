/* Where each buffer of a plan lies. Plans share their weights and histories, and take turns at the scratch. */
#include "context.h"

#include <stdlib.h>

enum { MAX_RENDER_SIDE = 16384, MAX_DISPLAY_SIDE = 32768 };

static uint64_t larger(uint64_t a, uint64_t b) { return a > b ? a : b; }

RsrResult rsr_place_weights(RsrContext *context, RsrError *error) {
    const Bundle *bundle = &context->bundle;
    context->weights = calloc(bundle->count.blobs, sizeof *context->weights);
    if (!context->weights) return OUT_OF_HOST_MEMORY(error);
    context->weight_bytes = ALIGNMENT; /* no API makes an empty buffer */
    EACH_PLAN (plan, context) {
        EACH_IN (i, plan->resources) {
            const Resource *resource = &bundle->resources[i];
            if (resource->role != ROLE_CONSTANT || context->weights[resource->identity].size) continue;
            uint32_t size = bundle->blobs[resource->identity].count;
            context->weights[resource->identity] = (Range){BUFFER_WEIGHTS, context->weight_bytes, size};
            context->weight_bytes += aligned(size);
        }
    }
    return RSR_OK;
}

static uint64_t scratch_limit(const RsrContext *context, const Plan *plan) {
    bool lowered = context->scratch_limit && context->scratch_limit < plan->scratch_limit;
    return lowered ? context->scratch_limit : plan->scratch_limit;
}

Job rsr_make_job(const RsrContext *context, const Plan *plan, RsrSize render, RsrSize output) {
    return (Job){plan, rsr_cut_bands(&context->bundle, plan, render, output, scratch_limit(context, plan))};
}

/* A smaller frame in fewer bands may come closer to the limit than the largest does, and must find its memory there. */
static uint64_t scratch_for_any_frame(const RsrContext *context, const Job *largest) {
    const Bundle *bundle = &context->bundle;
    const Plan *plan = largest->plan;
    uint64_t padding = 0, limit = scratch_limit(context, plan);
    EACH_IN (i, plan->resources) padding += bundle->resources[i].role == ROLE_SCRATCH ? ALIGNMENT : 0;
    uint64_t whole = rsr_scratch_bytes(bundle, plan, &largest->bands.whole);
    if (whole <= limit) return aligned(whole + padding);

    /* Under a very low limit, bands stop at their thinnest. Their margins are widest at a ratio of 1. */
    Geometry thinnest = largest->bands.whole;
    uint32_t margin = plan->margin_rows + plan->margin_out_rows + 1;
    uint64_t rows = larger(plan->min_rows, margin) + 2 * margin;
    if (rows < thinnest.band_rows) thinnest.band_rows = (uint32_t)rows;
    thinnest.out_rows = largest->bands.tallest.out_rows;
    uint64_t least = rsr_scratch_bytes(bundle, plan, &thinnest);
    return aligned(larger(larger(limit, least), rsr_scratch_bytes(bundle, plan, &largest->bands.tallest)) + padding);
}

RsrResult rsr_lay_out(const RsrContext *context, RsrSize max_render, RsrSize display, Layout *layout, RsrError *error) {
    if (!max_render.width || !max_render.height || max_render.width > display.width ||
        max_render.height > display.height || larger(max_render.width, max_render.height) > MAX_RENDER_SIDE ||
        larger(display.width, display.height) > MAX_DISPLAY_SIDE)
        return rsr_fail(error, RSR_ERROR_SIZE,
                        "the render size is %ux%u and the display's %ux%u; the first must be 1 to %d a side, and the "
                        "second from the first to %d",
                        (unsigned)max_render.width, (unsigned)max_render.height, (unsigned)display.width,
                        (unsigned)display.height, MAX_RENDER_SIDE, MAX_DISPLAY_SIDE);
    const Bundle *bundle = &context->bundle;
    *layout = (Layout){.max_render = max_render, .display = display};
    EACH_PLAN (plan, context) {
        Job largest = rsr_make_job(context, plan, max_render, display);
        layout->scratch_bytes = larger(layout->scratch_bytes, scratch_for_any_frame(context, &largest));
        EACH_IN (i, plan->resources) {
            const Resource *resource = &bundle->resources[i];
            if (resource->role != ROLE_PERSISTENT) continue;
            Range *history = &layout->histories[resource->identity];
            history->size = larger(history->size, rsr_resource_bytes(bundle, resource, &largest.bands.whole));
        }
    }
    for (int i = 0; i < MAX_HISTORIES; i++) {
        layout->histories[i].buffer = BUFFER_WORK;
        layout->histories[i].offset = layout->history_bytes;
        layout->history_bytes += aligned(layout->histories[i].size);
    }
    return RSR_OK;
}

static Range find_range(const RsrContext *context, const Layout *layout, const Job *job, const Resource *resource) {
    const Bundle *bundle = &context->bundle;
    if (resource->role == ROLE_FRAME) return (Range){BUFFER_FRAME, 0, bundle->summary.frame_bytes};
    if (resource->role == ROLE_CONSTANT) return context->weights[resource->identity];
    if (resource->role == ROLE_PERSISTENT) return layout->histories[resource->identity];
    Range range = {BUFFER_WORK, layout->history_bytes, rsr_resource_bytes(bundle, resource, &job->bands.tallest)};
    for (const Resource *earlier = &bundle->resources[job->plan->resources.first]; earlier < resource; earlier++)
        if (earlier->role == ROLE_SCRATCH)
            range.offset += aligned(rsr_resource_bytes(bundle, earlier, &job->bands.tallest));
    return range;
}

Range rsr_range(const RsrContext *context, const Job *job, const Resource *resource) {
    return find_range(context, &context->layout, job, resource);
}

/* OpenGL raises no error for a buffer past its limit: shaders just read and write less of it. */
RsrResult rsr_check_memory(const RsrContext *context, const Layout *layout, const Job *job, RsrError *error) {
    EACH_IN (i, job->plan->resources) {
        const Resource *resource = &context->bundle.resources[i];
        if (resource->role < PICTURE_COUNT) continue;
        Range range = find_range(context, layout, job, resource);
        uint64_t limit = context->limits.range[resource->kind];
        if (range.size > limit)
            return rsr_fail(error, RSR_ERROR_DEVICE,
                            "these sizes need a buffer of %.0f KB, and the device's limit is %.0f KB; use smaller ones",
                            (double)range.size / 1024, (double)limit / 1024);
        if (range.buffer == BUFFER_WORK && range.offset + range.size > layout->history_bytes + layout->scratch_bytes)
            return rsr_fail(error, RSR_ERROR_SIZE, "a frame of this shape needs more scratch; raise scratch_limit");
    }
    return RSR_OK;
}
