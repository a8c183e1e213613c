/* A job's launches, with all that each binds. Nothing here can fail. */
#include "context.h"

void rsr_write_frame(RsrContext *context, const Geometry *band) {
    rsr_set_geometry(&context->uniform, band);
    context->frame_offset = (context->frame_offset + ALIGNMENT) % context->layout.bytes[BUFFER_FRAME];
    context->backend->write_frame(context, context->frame_offset);
}

static Binding binding_of(const RsrContext *context, const Job *job, const Resource *resource,
                          const Picture *pictures) {
    Range range;
    switch (resource->role) {
    case ROLE_FRAME: range = (Range){BUFFER_FRAME, context->frame_offset, context->bundle.summary.frame_bytes}; break;
    case ROLE_CONSTANT: range = context->weights.ranges[resource->identity]; break;
    case ROLE_SCRATCH:
    case ROLE_STATE_BUFFER: range = rsr_range(&context->bundle, &context->layout, job, resource); break;
    case ROLE_STATE_IMAGE:
        return (Binding){.object =
                             context->objects.images[2 * resource->identity + (resource->side + context->swaps) % 2],
                         .format = context->layout.state_images[resource->identity].format};
    default: { /* the colour stands in for a picture that the frame lacks, and that the shader then leaves alone */
        const Picture *picture = &pictures[pictures[resource->role].given ? resource->role : ROLE_SOURCE];
        return (Binding){.picture = picture, .format = picture->format};
    }
    }
    return (Binding){.object = context->objects.buffers[range.buffer], .range = range};
}

void rsr_launch(RsrContext *context, const Job *job, uint32_t index, const Geometry *band, const Picture *pictures,
                const Binding *readback) {
    const Bundle *bundle = &context->bundle;
    const Step *step = &bundle->steps[index];
    if (!holds(step->when, context->choices)) return;
    StepState *state = &context->steps[index];
    Launch launch;
    launch.writes_set = state->call != context->calls;
    if (launch.writes_set) state->slot = (state->slot + 1) % context->slots;
    state->call = context->calls;
    launch.set = state->first_set + state->slot;
    launch.shader = step->shader;
    launch.across = rsr_count(step->across, band);
    launch.down = rsr_count(step->down, band);
    launch.count = step->uses.count;
    for (uint32_t i = 0; i < launch.count; i++) {
        const Use *use = &bundle->uses[step->uses.first + i];
        const Resource *resource = used_resource(bundle, job->plan, use);
        launch.bindings[i] = resource->role == ROLE_READBACK ? *readback : binding_of(context, job, resource, pictures);
        launch.bindings[i].use = use;
    }
    context->backend->launch(context, &launch);
}

static void run_pass(RsrContext *context, const Job *job, const Pass *pass, const Picture *pictures) {
    for (uint32_t number = 0; number < (pass->banded ? job->bands.count : 1); number++) {
        Geometry band = pass->banded ? rsr_band(&job->bands, number) : job->bands.whole;
        rsr_write_frame(context, &band);
        EACH_IN (i, pass->steps)
            rsr_launch(context, job, job->plan->steps.first + context->bundle.indices[i], &band, pictures, NULL);
    }
}

void rsr_run(RsrContext *context, const Job *job, const Picture *pictures) {
    if (job->bands.count == 1) {
        rsr_write_frame(context, &job->bands.whole);
        EACH_IN (i, job->plan->steps) rsr_launch(context, job, i, &job->bands.whole, pictures, NULL);
    } else {
        EACH_IN (i, job->plan->passes) run_pass(context, job, &context->bundle.passes[i], pictures);
    }
}
