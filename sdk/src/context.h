/* What the graphics APIs share. A back end's own struct begins with an RsrContext, and makes no decisions. */
#ifndef RSR_CONTEXT_H
#define RSR_CONTEXT_H

#include "memory.h"
#include "uniform.h"

enum { MAX_FRAMES_IN_FLIGHT = 64, RECORDED_PLANES = 6, IMAGE_COUNT = 2 * MAX_STATES };

typedef struct Object Object; /* a back end's buffer or image */

/* One of the caller's images. */
typedef struct {
    const void *given; /* the back end's description of it, or NULL if there is none */
    uint64_t identity;
    RsrSize size;
    uint32_t format;
    bool srgb;
} Picture;

/* The fields that every API's struct of images has, in the order of their roles. */
#define BY_ROLE(images)                                                                                            \
    {                                                                                                              \
        images->colour, images->depth, images->motion_vectors, images->reactive, images->output, images->exposure, \
            images->transparency, images->truth                                                                    \
    }

typedef struct {
    const Use *use;
    const Picture *picture; /* or else */
    Object *object;
    Range range;     /* of a buffer */
    uint32_t format; /* of an image */
} Binding;

typedef struct {
    uint32_t shader, across, down;
    uint32_t set;    /* of descriptors: no unfinished call has the same */
    bool writes_set; /* later launches of the step in this call bind the same things */
    uint32_t count;
    Binding bindings[MAX_STEP_USES];
} Launch;

typedef struct {
    /* Readies the step's shader, and `slots` sets of descriptors from `first_set`. */
    RsrResult (*make_step)(RsrContext *context, const Step *step, uint32_t first_set, RsrError *error);
    /* Drop what these make even if they fail, unless it is NULL. */
    RsrResult (*make_buffer)(RsrContext *context, uint32_t buffer, uint64_t size, Object **made, RsrError *error);
    RsrResult (*make_image)(RsrContext *context, uint32_t format, RsrSize size, Object **made, RsrError *error);
    void (*drop)(RsrContext *context, Object *object);
    /* From a readback buffer, whose dispatch has finished. The bytes last until it is dropped; NULL if it fails. */
    const void *(*read)(RsrContext *context, Object *buffer, uint64_t size);
    void (*release)(RsrContext *context);

    /* These record commands, and cannot fail. */
    void (*start)(RsrContext *context); /* fills the weights, and readies the state images, whose content is lost */
    void (*write_frame)(RsrContext *context, uint64_t offset);
    void (*launch)(RsrContext *context, const Launch *launch); /* it sees all that earlier ones wrote */
} Backend;

/* All that a resize replaces. */
typedef struct {
    Object *buffers[BUFFER_COUNT], *images[IMAGE_COUNT]; /* pair by pair */
} Objects;

/* A frame that has passed every check. */
typedef struct {
    const Picture *pictures;
    const RsrFrame *frame;
    Job job;
    bool reset;
} Dispatch;

/* What the recorder's own struct begins with, so that nothing else refers to its file. */
typedef struct {
    void (*observe)(RsrContext *context, const Dispatch *dispatch);
    void (*discard)(RsrContext *context);
} Observer;

typedef struct {
    uint32_t first_set, slot;
    uint64_t call; /* that last launched it */
} StepState;

struct RsrContext {
    const Backend *backend;
    RsrApi api;
    Limits limits;
    uint32_t slots; /* frames in flight */

    Bundle bundle; /* only the plans that it may run are left in it */
    RsrOptions options;
    uint32_t choices[CHOICE_COUNT], unused_features, scratch_limit;
    RsrPrecision precision;
    Weights weights;
    Uniform uniform;
    StepState *steps; /* for each of the bundle's */
    uint32_t set_count;

    Layout layout;
    Objects objects;
    uint64_t frame_offset; /* of the latest uniform in its buffer */
    uint64_t calls;
    uint32_t swaps;
    RsrSize history_size;  /* of the output that the state describes; 0x0 before the first frame */
    RsrVector last_jitter; /* in render widths and heights */
    Observer *observer;
};

/* context.c. A back end sets the first four fields, calls rsr_open, does its own setup, and then calls
 * rsr_finish_creation with the result so far. */
RsrResult rsr_open(RsrContext *context, const RsrSettings *settings, RsrError *error);
RsrResult rsr_finish_creation(RsrContext *context, RsrResult result, const RsrSettings *settings, RsrContext **created,
                              RsrError *error);

/* dispatch.c. Every check comes first, so a call that fails has recorded nothing. */
extern const char *const rsr_picture_names[PICTURE_COUNT];
bool rsr_takes_picture(const RsrContext *context, uint32_t role);
RsrResult rsr_dispatch(RsrContext *context, const Picture *pictures, const RsrFrame *frame, RsrError *error);
RsrResult rsr_make_mask(RsrContext *context, const Picture *pictures, const RsrMaskSettings *settings, RsrError *error);

/* launch.c. A step is one of the job's plan. The readback buffer is for a recording's. */
void rsr_write_frame(RsrContext *context, const Geometry *band);
void rsr_launch(RsrContext *context, const Job *job, uint32_t step, const Geometry *band, const Picture *pictures,
                const Binding *readback);
void rsr_run(RsrContext *context, const Job *job, const Picture *pictures);

#endif
