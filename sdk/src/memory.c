#include "memory.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_RENDER_SIDE = 16384, MAX_DISPLAY_SIDE = 32768, MAX_WEIGHT_BYTES = 1 << 28 };

static uint64_t larger(uint64_t a, uint64_t b) { return a > b ? a : b; }
static uint64_t lesser(uint64_t a, uint64_t b) { return a < b ? a : b; }

RsrResult rsr_gather_weights(Weights *weights, const Bundle *bundle, RsrError *error) {
    weights->ranges = calloc(bundle->count.blobs, sizeof *weights->ranges);
    if (!weights->ranges) return OUT_OF_HOST_MEMORY(error);
    weights->size = ALIGNMENT; /* no API makes an empty buffer */
    EACH_PLAN (plan, bundle) {
        EACH_IN (i, plan->resources) {
            const Resource *resource = &bundle->resources[i];
            if (resource->role != ROLE_CONSTANT || weights->ranges[resource->identity].size) continue;
            uint32_t size = bundle->blobs[resource->identity].bytes.count;
            weights->ranges[resource->identity] = (Range){BUFFER_WEIGHTS, weights->size, size};
            weights->size += aligned(size);
        }
    }
    weights->bytes = weights->size <= MAX_WEIGHT_BYTES ? calloc((size_t)weights->size, 1) : NULL;
    if (!weights->bytes) return OUT_OF_HOST_MEMORY(error);
    for (uint32_t i = 0; i < bundle->count.blobs; i++) {
        Range range = weights->ranges[i];
        memcpy(weights->bytes + range.offset, bundle->data + bundle->blobs[i].bytes.first, (size_t)range.size);
    }
    return RSR_OK;
}

void rsr_free_weights(Weights *weights) {
    free(weights->ranges);
    free(weights->bytes);
}

Job rsr_make_job(const Bundle *bundle, const Layout *layout, const Plan *plan, RsrSize render, RsrSize output) {
    return (Job){plan, rsr_cut_bands(bundle, plan, render, output, lesser(layout->scratch_limit, plan->scratch_limit))};
}

/* A smaller frame in fewer bands may come closer to the limit than the largest does, and must find its memory there. */
static uint64_t scratch_for_any_frame(const Bundle *bundle, const Layout *layout, const Job *largest) {
    const Plan *plan = largest->plan;
    uint64_t padding = 0, limit = lesser(layout->scratch_limit, plan->scratch_limit);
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

/* No band is thinner than half of the plan's least. */
static uint32_t bands_of_any_frame(const Bundle *bundle, const Layout *layout, const Job *largest) {
    const Plan *plan = largest->plan;
    uint64_t whole = rsr_scratch_bytes(bundle, plan, &largest->bands.whole);
    if (whole <= lesser(layout->scratch_limit, plan->scratch_limit)) return 1;
    return plan->passes.count * (2 * largest->bands.whole.band_rows / plan->min_rows + 1);
}

static void add_state(Layout *layout, const Bundle *bundle, const Resource *resource, const Geometry *whole) {
    if (resource->role == ROLE_STATE_BUFFER) {
        Range *range = &layout->state_buffers[resource->identity];
        range->size = larger(range->size, rsr_resource_bytes(bundle, resource, whole));
    } else if (resource->role == ROLE_STATE_IMAGE) {
        const Extent *extent = &bundle->extents[resource->extents.first];
        RsrSize size = {resource->scale * rsr_count(extent->across, whole),
                        resource->scale * rsr_count(extent->down, whole)};
        layout->state_images[resource->identity] = (StateImage){resource->format, size};
    }
}

/* No smaller frame launches more groups than the largest does in one band. */
static RsrResult check_largest(const Bundle *bundle, const Layout *layout, const Limits *limits, const Plan *plan,
                               RsrError *error) {
    Job largest = rsr_make_job(bundle, layout, plan, layout->max_render, layout->display);
    EACH_IN (i, plan->steps) {
        if (rsr_count(bundle->steps[i].across, &largest.bands.whole) > limits->groups[0] ||
            rsr_count(bundle->steps[i].down, &largest.bands.whole) > limits->groups[1])
            return rsr_fail(error, RSR_ERROR_DEVICE, "these sizes need more work-groups than the device can launch");
    }
    EACH_IN (i, plan->resources) {
        if (bundle->resources[i].role != ROLE_STATE_IMAGE) continue;
        RsrSize size = layout->state_images[bundle->resources[i].identity].size;
        if (!size.width || !size.height || larger(size.width, size.height) > limits->image_side)
            return rsr_fail(error, RSR_ERROR_DEVICE, "the device's images have at most %u pixels a side",
                            (unsigned)limits->image_side);
    }
    return rsr_check_job(bundle, layout, limits, &largest, error);
}

RsrResult rsr_lay_out(Layout *layout, const Bundle *bundle, const Limits *limits, RsrSize max_render, RsrSize display,
                      uint32_t scratch_limit, RsrError *error) {
    if (!max_render.width || !max_render.height || max_render.width > display.width ||
        max_render.height > display.height || larger(max_render.width, max_render.height) > MAX_RENDER_SIDE ||
        larger(display.width, display.height) > MAX_DISPLAY_SIDE)
        return rsr_fail(error, RSR_ERROR_SIZE,
                        "the render size is %ux%u and the display's %ux%u; the first must be 1 to %d a side, and the "
                        "second from the first to %d",
                        (unsigned)max_render.width, (unsigned)max_render.height, (unsigned)display.width,
                        (unsigned)display.height, MAX_RENDER_SIDE, MAX_DISPLAY_SIDE);
    *layout = (Layout){.max_render = max_render, .display = display};
    layout->scratch_limit = lesser(scratch_limit ? scratch_limit : UINT32_MAX, limits->range[KIND_STORAGE]);
    uint64_t *scratch = &layout->bytes[BUFFER_SCRATCH], *state = &layout->bytes[BUFFER_STATE];
    EACH_PLAN (plan, bundle) {
        Job largest = rsr_make_job(bundle, layout, plan, max_render, display);
        *scratch = larger(*scratch, scratch_for_any_frame(bundle, layout, &largest));
        layout->most_bands = (uint32_t)larger(layout->most_bands, bands_of_any_frame(bundle, layout, &largest));
        EACH_IN (i, plan->resources) add_state(layout, bundle, &bundle->resources[i], &largest.bands.whole);
    }
    for (Range *range = layout->state_buffers; range < layout->state_buffers + MAX_STATES; range++) {
        *range = (Range){BUFFER_STATE, *state, range->size};
        *state += aligned(range->size);
    }
    EACH_PLAN (plan, bundle) TRY(check_largest(bundle, layout, limits, plan, error));
    return RSR_OK;
}

uint64_t rsr_state_bytes(const Layout *layout) {
    static const uint64_t TEXEL_BYTES[FORMAT_COUNT] = {4, 8, 16, 8, 4, 4, 1};
    uint64_t bytes = layout->bytes[BUFFER_STATE];
    for (int i = 0; i < MAX_STATES; i++) {
        RsrSize size = layout->state_images[i].size;
        bytes += 2 * TEXEL_BYTES[layout->state_images[i].format] * size.width * size.height;
    }
    return bytes;
}

Range rsr_range(const Bundle *bundle, const Layout *layout, const Job *job, const Resource *resource) {
    if (resource->role == ROLE_STATE_BUFFER) return layout->state_buffers[resource->identity];
    Range range = {BUFFER_SCRATCH, 0, rsr_resource_bytes(bundle, resource, &job->bands.tallest)};
    for (const Resource *earlier = &bundle->resources[job->plan->resources.first]; earlier < resource; earlier++)
        if (earlier->role == ROLE_SCRATCH)
            range.offset += aligned(rsr_resource_bytes(bundle, earlier, &job->bands.tallest));
    return range;
}

/* OpenGL raises no error for a buffer past its limit: shaders just read and write less of it. */
static RsrResult check_use(const Bundle *bundle, const Layout *layout, const Limits *limits, const Job *job,
                           const Use *use, RsrError *error) {
    const Resource *resource = used_resource(bundle, job->plan, use);
    uint64_t size = resource->role == ROLE_CONSTANT ? bundle->blobs[resource->identity].bytes.count : 0;
    if (resource->role == ROLE_SCRATCH || resource->role == ROLE_STATE_BUFFER) {
        Range range = rsr_range(bundle, layout, job, resource);
        if (!range.size || range.offset + range.size > layout->bytes[range.buffer])
            return rsr_fail(error, RSR_ERROR_SIZE, "a frame of this shape needs more scratch; raise scratch_limit");
        size = range.size;
    }
    if (size && size > limits->range[use->kind])
        return rsr_fail(error, RSR_ERROR_DEVICE,
                        "these sizes need a buffer of %.0f KB, and the device's limit is %.0f KB; use smaller ones",
                        (double)size / 1024, (double)limits->range[use->kind] / 1024);
    return RSR_OK;
}

RsrResult rsr_check_job(const Bundle *bundle, const Layout *layout, const Limits *limits, const Job *job,
                        RsrError *error) {
    EACH_IN (step, job->plan->steps) {
        EACH_IN (i, bundle->steps[step].uses) TRY(check_use(bundle, layout, limits, job, &bundle->uses[i], error));
    }
    return RSR_OK;
}
