/* What the graphics APIs share. A back end's own struct begins with an RsrContext, and makes no decisions. */
#ifndef RSR_CONTEXT_H
#define RSR_CONTEXT_H

#include "schedule.h"
#include "uniform.h"

enum { ALIGNMENT = 256 }; /* the most that any API asks of a buffer's offset */
enum { BUFFER_FRAME, BUFFER_WEIGHTS, BUFFER_WORK, BUFFER_COUNT };

/* Where a resource lies. The work buffer holds the histories, then the scratch. */
typedef struct {
    uint32_t buffer;
    uint64_t offset, size;
} Range;

typedef struct {
    uint64_t range[2]; /* of a uniform and of a storage buffer */
    uint32_t shared_bytes, group_size, groups[2];
    uint32_t storage_buffers; /* in one shader */
} Limits;

/* A plan at one size of frame. */
typedef struct {
    const Plan *plan;
    Bands bands;
} Job;

typedef struct {
    /* Replaces the work buffer, or fails and keeps it. */
    RsrResult (*allocate)(RsrContext *context, uint64_t size, RsrError *error);
    void (*write_frame)(RsrContext *context, const uint32_t *words);
    /* A step sees all that earlier ones wrote. */
    void (*launch)(RsrContext *context, const Job *job, uint32_t step, uint32_t across, uint32_t down);
    void (*release)(RsrContext *context);
} Backend;

/* The memory for some largest sizes. */
typedef struct {
    RsrSize max_render, display;
    Range histories[MAX_HISTORIES];
    uint64_t history_bytes, scratch_bytes;
} Layout;

struct RsrContext {
    const Backend *backend;
    Bundle bundle; /* only the plans that it may run are left in it */
    RsrApi api;
    Limits limits;
    Uniform uniform;
    Range *weights; /* for each blob; most have no size */
    uint64_t weight_bytes;
    uint32_t scratch_limit;
    Layout layout;
    RsrSize history_size; /* of the output that the histories describe, if any */
};

typedef struct {
    bool given, srgb, has_output_format;
    RsrSize size;
    uint64_t identity;
} Picture;

#define EACH_PLAN(plan, context)                                                                                     \
    for (const Plan *plan = (context)->bundle.plans; plan < (context)->bundle.plans + (context)->bundle.count.plans; \
         plan++)

static inline uint64_t aligned(uint64_t size) { return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT; }

/* The resource that a step lists at `index` of the bundle's indices. */
static inline const Resource *listed_resource(const Bundle *bundle, const Plan *plan, uint32_t index) {
    return &bundle->resources[plan->resources.first + bundle->indices[index]];
}

/* context.c. Creation is rsr_open, the back end's own setup, then rsr_finish_creation with the result so far. */
RsrResult rsr_open(RsrContext *context, const RsrSettings *settings, RsrApi api, bool may_have_float16,
                   RsrError *error);
RsrResult rsr_check_shaders(const RsrContext *context, RsrError *error);
RsrResult rsr_finish_creation(RsrContext *context, RsrResult result, const RsrSettings *settings, RsrContext **created,
                              RsrError *error);

/* memory.c */
RsrResult rsr_place_weights(RsrContext *context, RsrError *error);
RsrResult rsr_lay_out(const RsrContext *context, RsrSize max_render, RsrSize display, Layout *layout, RsrError *error);
RsrResult rsr_check_memory(const RsrContext *context, const Layout *layout, const Job *job, RsrError *error);
Job rsr_make_job(const RsrContext *context, const Plan *plan, RsrSize render, RsrSize output);
Range rsr_range(const RsrContext *context, const Job *job, const Resource *resource);

/* dispatch.c */
extern const char *const rsr_picture_names[PICTURE_COUNT];
bool rsr_takes_picture(const RsrContext *context, uint32_t role);
RsrResult rsr_prepare(RsrContext *context, const Picture *pictures, const RsrFrame *frame, Job *job, RsrError *error);
void rsr_run(RsrContext *context, const Job *job);

#endif
