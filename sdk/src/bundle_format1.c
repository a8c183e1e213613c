/* Turns the records of format 1 into today's. They have not been checked yet, and are afterwards. */
#include <stdlib.h>
#include <string.h>

#include "bundle.h"

enum { FIRST_FRAME_ROLE = 5, LAST_ROLE = 8, MAX_STEPS = 8192, WHOLE_ROW = 1 << 20 };

typedef struct {
    uint32_t kind, role, opengl_binding, vulkan_binding, identity;
    Span extents;
} OldResource;

const RecordSizes rsr_format1_sizes = {
    .summary = offsetof(Summary, infinite_far),
    .blobs = sizeof(Span),
    .indices = sizeof(uint32_t),
    .fields = sizeof(Field),
    .extents = sizeof(Extent),
    .resources = sizeof(OldResource),
    .shaders = sizeof(Shader),
    .steps = offsetof(Step, when),
    .passes = sizeof(Pass),
    .plans = offsetof(Plan, purpose),
};

static OldResource old_resource(const Bundle *bundle, size_t index) {
    OldResource old;
    memcpy(&old, &bundle->resources[index], sizeof old);
    return old;
}

/* A step listed the plan's resources, which had the bindings. One whose list is wrong is left with no uses. */
static void list_uses(Bundle *bundle, const Plan *plan, uint32_t index) {
    Span listed = bundle->steps[index].uses, *uses = &bundle->steps[index].uses;
    *uses = (Span){index * MAX_STEP_USES, 0};
    if (!within(listed, bundle->count.indices) || listed.count > MAX_STEP_USES) return;
    for (uint32_t i = 0; i < listed.count; i++) {
        uint32_t resource = bundle->indices[listed.first + i];
        if (resource >= plan->resources.count) return;
        OldResource old = old_resource(bundle, (size_t)plan->resources.first + resource);
        bundle->uses[uses->first + i] = (Use){resource, old.kind, 0, old.opengl_binding, old.vulkan_binding};
    }
    uses->count = listed.count;
}

static float initial(const Bundle *bundle, const char *name) {
    float value = 0;
    for (uint32_t i = 0; i < bundle->count.fields; i++)
        if (strncmp(bundle->fields[i].name, name, sizeof bundle->fields[i].name) == 0)
            memcpy(&value, &bundle->fields[i].initial, sizeof value);
    return value;
}

/* It held the terms that follow from the planes, and its shaders serve only the export's options. */
static void upgrade_summary(Bundle *bundle) {
    Summary *summary = &bundle->summary;
    double gain = initial(bundle, "depth_gain"), offset = initial(bundle, "depth_offset");
    double near_over_far = offset < 0 ? offset / (offset - 1) : 0, near_plane = gain * (1 - near_over_far);
    bool linear = summary->depth_kind == RSR_DEPTH_LINEAR;
    summary->infinite_far = !linear && offset < 0;
    summary->near_plane = linear || offset < 0 ? (float)near_plane : 0;
    summary->far_plane = offset < 0 ? (float)(near_plane / near_over_far) : 0;
    const uint32_t fixed[CHOICE_COUNT] = {summary->hdr, summary->srgb, 0, summary->depth_kind, summary->output_format};
    for (int i = 0; i < CHOICE_COUNT; i++) summary->offered[i] = 1u << fixed[i] % 32;
}

/* Halves were not shown to be safe in models with a gate, which sums whole rows. */
static bool has_gate(const Bundle *bundle) {
    for (uint32_t i = 0; i < bundle->count.extents; i++)
        if (bundle->extents[i].across.per == WHOLE_ROW) return true;
    return false;
}

RsrResult rsr_upgrade_format1(Bundle *bundle, RsrError *error) {
    if (bundle->count.steps > MAX_STEPS) return RSR_OK; /* with no uses, the checks refuse it */
    bundle->count.uses = bundle->count.steps * MAX_STEP_USES;
    bundle->uses = calloc(bundle->count.uses + 1, sizeof(Use));
    if (!bundle->uses) return OUT_OF_HOST_MEMORY(error);
    bool float_only = has_gate(bundle);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < bundle->count.plans; i++) {
        Plan plan = bundle->plans[i];
        if (within(plan.steps, bundle->count.steps) && within(plan.resources, bundle->count.resources))
            EACH_IN (step, plan.steps) list_uses(bundle, &plan, step);
        if (!float_only || plan.precision == RSR_PRECISION_FLOAT) bundle->plans[kept++] = plan;
    }
    bundle->count.plans = kept;
    for (uint32_t i = 0; i < bundle->count.resources; i++) {
        OldResource old = old_resource(bundle, i);
        uint32_t role = old.role < FIRST_FRAME_ROLE ? old.role : old.role - FIRST_FRAME_ROLE + ROLE_FRAME;
        bundle->resources[i] =
            (Resource){old.role <= LAST_ROLE ? role : UINT32_MAX, old.identity, old.extents, 0, 0, 0};
    }
    upgrade_summary(bundle);
    return RSR_OK;
}
