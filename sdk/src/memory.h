/* Where each resource of a plan lies. Plans share their weights and their state, and take turns at the scratch. */
#ifndef RSR_MEMORY_H
#define RSR_MEMORY_H

#include "plans.h"
#include "schedule.h"

enum { ALIGNMENT = 256 }; /* the most that any API asks of a buffer's offset */
enum { BUFFER_FRAME, BUFFER_WEIGHTS, BUFFER_STATE, BUFFER_SCRATCH, BUFFER_COUNT, BUFFER_READBACK = BUFFER_COUNT };

typedef struct {
    uint32_t buffer;
    uint64_t offset, size;
} Range;

typedef struct {
    Range *ranges; /* for each blob; most have no size */
    unsigned char *bytes;
    uint64_t size;
} Weights;

/* A plan at one size of frame. */
typedef struct {
    const Plan *plan;
    Bands bands;
} Job;

typedef struct {
    uint32_t format;
    RsrSize size; /* 0x0 if there is none */
} StateImage;

/* The memory for some largest sizes. */
typedef struct {
    RsrSize max_render, display;
    uint64_t scratch_limit;
    uint64_t bytes[BUFFER_COUNT]; /* of the state and the scratch */
    Range state_buffers[MAX_STATES];
    StateImage state_images[MAX_STATES];
    uint32_t most_bands; /* that one frame runs, counted in each pass */
} Layout;

static inline uint64_t aligned(uint64_t size) { return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT; }

/* Free them whether or not this succeeds. */
RsrResult rsr_gather_weights(Weights *weights, const Bundle *bundle, RsrError *error);
void rsr_free_weights(Weights *weights);

/* It fails if the device could not run the largest frame. A `scratch_limit` of 0 means the plans' own. */
RsrResult rsr_lay_out(Layout *layout, const Bundle *bundle, const Limits *limits, RsrSize max_render, RsrSize display,
                      uint32_t scratch_limit, RsrError *error);
uint64_t rsr_state_bytes(const Layout *layout);

Job rsr_make_job(const Bundle *bundle, const Layout *layout, const Plan *plan, RsrSize render, RsrSize output);
RsrResult rsr_check_job(const Bundle *bundle, const Layout *layout, const Limits *limits, const Job *job,
                        RsrError *error);

/* Of a state buffer or a scratch buffer. */
Range rsr_range(const Bundle *bundle, const Layout *layout, const Job *job, const Resource *resource);

#endif
