#include "plans.h"

typedef struct {
    RsrApi api;
    uint32_t precision, tier, unused_features;
} Wish;

static bool is_wished(const Plan *plan, const Wish *wish) {
    if (plan->api != (uint32_t)wish->api || plan->features & wish->unused_features) return false;
    return plan->purpose != PURPOSE_UPSCALE || (plan->precision == wish->precision && plan->tier == wish->tier);
}

static RsrResult check_step(const Bundle *bundle, const Step *step, const Limits *limits, RsrError *error) {
    const Shader *shader = &bundle->shaders[step->shader];
    if (shader->shared_bytes > limits->shared_bytes || shader->group_size > limits->group_size)
        return rsr_fail(error, RSR_ERROR_DEVICE,
                        "a shader needs %u bytes of shared memory and %u threads, and the device has %u and %u",
                        (unsigned)shader->shared_bytes, (unsigned)shader->group_size, (unsigned)limits->shared_bytes,
                        (unsigned)limits->group_size);
    unsigned counts[KIND_COUNT] = {0};
    EACH_IN (i, step->uses) counts[bundle->uses[i].kind]++;
    unsigned buffers = counts[KIND_STORAGE], images = counts[KIND_IMAGE];
    if (buffers > limits->storage_buffers || images > limits->images || buffers + images > limits->outputs)
        return rsr_fail(error, RSR_ERROR_DEVICE,
                        "a shader needs %u storage buffers and %u images, and the device has %u and %u, or %u together",
                        buffers, images, (unsigned)limits->storage_buffers, (unsigned)limits->images,
                        (unsigned)limits->outputs);
    return RSR_OK;
}

/* RSR_ERROR_ARGUMENT, with no message, if the bundle has nothing of the kind. */
static RsrResult try_wish(const Bundle *bundle, const Wish *wish, const Limits *limits, RsrError *error) {
    bool upscales = false;
    EACH_PLAN (plan, bundle) upscales |= is_wished(plan, wish) && plan->purpose == PURPOSE_UPSCALE;
    if (!upscales) return RSR_ERROR_ARGUMENT;
    EACH_PLAN (plan, bundle) {
        if (!is_wished(plan, wish)) continue;
        EACH_IN (i, plan->steps) TRY(check_step(bundle, &bundle->steps[i], limits, error));
    }
    return RSR_OK;
}

static void keep_wished(Bundle *bundle, const Wish *wish) {
    uint32_t kept = 0;
    EACH_PLAN (plan, bundle) {
        if (is_wished(plan, wish)) bundle->plans[kept++] = *plan;
    }
    bundle->count.plans = kept;
}

static int fastest_allowed(const Bundle *bundle, const RsrSettings *settings, const Limits *limits) {
    bool vouched = bundle->version > 1; /* format 1 held every precision, safe or not */
    if (settings->float_only || !(vouched || settings->half_precision)) return RSR_PRECISION_FLOAT;
    return limits->float16 && (vouched || settings->float16_enabled) ? RSR_PRECISION_HALF : RSR_PRECISION_HALF_STORAGE;
}

RsrResult rsr_choose_plans(Bundle *bundle, const RsrSettings *settings, RsrApi api, const Limits *limits,
                           RsrPrecision *precision, RsrError *error) {
    const uint32_t any_motion = RSR_FEATURE_MOTION_VECTORS | RSR_FEATURE_REPROJECTION;
    if (bundle->summary.temporal && (settings->unused_features & any_motion) == any_motion)
        return rsr_fail(error, RSR_ERROR_ARGUMENT,
                        "unused_features leaves nothing to run; keep motion vectors or reprojection");
    RsrError reason = {"the bundle has no shaders for this API; export it again"};
    for (int tried = fastest_allowed(bundle, settings, limits); tried >= RSR_PRECISION_FLOAT; tried--)
        for (uint32_t tier = 0; tier < TIER_COUNT; tier++) {
            Wish wish = {api, (uint32_t)tried, tier, settings->unused_features};
            if (try_wish(bundle, &wish, limits, &reason) != RSR_OK) continue;
            keep_wished(bundle, &wish);
            *precision = (RsrPrecision)tried;
            return RSR_OK;
        }
    return rsr_fail(error, RSR_ERROR_DEVICE, "%s", reason.message);
}

const Plan *rsr_plan_for(const Bundle *bundle, uint32_t purpose) {
    EACH_PLAN (plan, bundle) {
        if (plan->purpose == purpose) return plan;
    }
    return NULL;
}
