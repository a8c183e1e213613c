/* Which of a bundle's plans a context runs. */
#ifndef RSR_PLANS_H
#define RSR_PLANS_H

#include "bundle.h"

typedef struct {
    uint64_t range[2]; /* of a uniform and of a storage buffer */
    uint32_t shared_bytes, group_size, groups[2], image_side;
    uint32_t storage_buffers, images, outputs; /* in one shader. The last counts both kinds */
    bool float16, rounds_halves;               /* the second if a shader may ask for round-to-nearest */
} Limits;

#define EACH_PLAN(plan, bundle) \
    for (const Plan *plan = (bundle)->plans; plan < (bundle)->plans + (bundle)->count.plans; plan++)

static inline const Resource *used_resource(const Bundle *bundle, const Plan *plan, const Use *use) {
    return &bundle->resources[plan->resources.first + use->resource];
}

/* Leaves in the bundle only the fastest that the device can run, and those that serve them. */
RsrResult rsr_choose_plans(Bundle *bundle, const RsrSettings *settings, RsrApi api, const Limits *limits,
                           RsrPrecision *precision, RsrError *error);

/* NULL if there is none. */
const Plan *rsr_plan_for(const Bundle *bundle, uint32_t purpose);

#endif
