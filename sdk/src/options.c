#include "options.h"

#include <math.h>

enum { ALL_FORMATS = (1 << FORMAT_COUNT) - 1 };
enum { ES_FORMATS = 1 << RSR_FORMAT_RGBA8 | 1 << RSR_FORMAT_RGBA16F | 1 << RSR_FORMAT_RGBA32F };
enum { FLOAT_FORMATS = 1 << RSR_FORMAT_RGBA16F | 1 << RSR_FORMAT_RGBA32F | 1 << RSR_FORMAT_R11G11B10F };

const ApiTraits rsr_api_traits[API_COUNT] = {
    [RSR_API_VULKAN] = {.clip_z_from_0 = true, .formats = ALL_FORMATS, .mask_format = FORMAT_R8},
    [RSR_API_OPENGL] = {.bottom_up = true, .clip_y_up = true, .formats = ALL_FORMATS, .mask_format = FORMAT_R8},
    [RSR_API_OPENGL_ES] = {.bottom_up = true,
                           .clip_y_up = true,
                           .formats = ES_FORMATS,
                           .mask_format = RSR_FORMAT_RGBA8},
    [RSR_API_D3D12] = {.clip_y_up = true,
                       .clip_z_from_0 = true,
                       .keeps_frames = true,
                       .formats = ALL_FORMATS,
                       .mask_format = FORMAT_R8},
};

const char *const rsr_format_names[FORMAT_COUNT] = {"RGBA8",    "RGBA16F",    "RGBA32F", "RGBA16",
                                                    "RGB10_A2", "R11G11B10F", "R8"};

RsrOptions rsr_default_options(const Summary *summary) {
    return (RsrOptions){
        .hdr = summary->hdr != 0,
        .srgb = summary->srgb != 0,
        .output_format = (RsrFormat)summary->output_format,
        .alpha = (RsrAlpha)summary->alpha,
        .depth_kind = (RsrDepthKind)summary->depth_kind,
        .infinite_far = summary->infinite_far != 0,
        .near_plane = summary->near_plane,
        .far_plane = summary->far_plane,
    };
}

RsrResult rsr_describe(const void *bytes, size_t size, RsrBundleInfo *info, RsrError *error) {
    if (!info) return rsr_fail(error, RSR_ERROR_ARGUMENT, "info is NULL");
    Bundle bundle;
    RsrResult result = rsr_open_bundle(&bundle, bytes, size, error);
    if (result == RSR_OK) {
        const Summary *summary = &bundle.summary;
        RsrOptions options = rsr_default_options(summary);
        *info = (RsrBundleInfo){
            .temporal = summary->temporal != 0,
            .needs_depth = summary->needs_depth != 0,
            .hdr = options.hdr,
            .srgb = options.srgb,
            .depth_kind = options.depth_kind,
            .output_format = options.output_format,
            .scale = summary->scale,
            .sharpness = summary->sharpness,
            .terms = (const char *)bundle.data + bundle.blobs[summary->terms].bytes.first,
            .options = options,
        };
    }
    rsr_close_bundle(&bundle);
    return result;
}

DepthTerms rsr_depth_terms(const RsrOptions *options) {
    bool linear = options->depth_kind == RSR_DEPTH_LINEAR, rescaled = linear || options->infinite_far;
    double ratio = rescaled && options->far_plane > 0 ? (double)options->near_plane / options->far_plane : 0;
    double gain = (linear ? options->near_plane : 1) / (1 - ratio), offset = -ratio / (1 - ratio);
    if (linear) return (DepthTerms){gain, offset, -gain, 1 - offset};
    return options->depth_kind == RSR_DEPTH_REVERSED ? (DepthTerms){gain, offset, 1, 0}
                                                     : (DepthTerms){gain, offset, -1, 1};
}

static RsrResult check_planes(const RsrOptions *options, RsrError *error) {
    float nearest = options->near_plane, farthest = options->far_plane;
    if (options->depth_kind == RSR_DEPTH_LINEAR && nearest == 0)
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "linear depth needs near_plane, and far_plane if there is one");
    if (!(nearest >= 0 && isfinite(nearest)) || (farthest != 0 && !(nearest > 0 && nearest < farthest)))
        return rsr_fail(error, RSR_ERROR_ARGUMENT,
                        "near_plane is %g and far_plane %g; give 0 < near_plane < far_plane, even for reversed depth",
                        nearest, farthest);
    return RSR_OK;
}

static RsrResult check_format(const RsrOptions *options, RsrApi api, RsrError *error) {
    const char *name = rsr_format_names[options->output_format];
    if (options->hdr && !(FLOAT_FORMATS >> options->output_format & 1))
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "%s cannot hold HDR; choose a float output_format", name);
    if (!(rsr_api_traits[api].formats >> options->output_format & 1))
        return rsr_fail(error, RSR_ERROR_DEVICE, "OpenGL ES cannot write %s; choose RGBA8, RGBA16F or RGBA32F", name);
    return RSR_OK;
}

RsrResult rsr_choose(const Bundle *bundle, const RsrOptions *options, RsrApi api, uint32_t *choices, RsrError *error) {
    const struct {
        const char *name;
        uint32_t value, last;
    } given[CHOICE_ROUNDING] = {
        [CHOICE_HDR] = {"hdr", options->hdr, 1},
        [CHOICE_SRGB] = {"srgb", options->srgb, 1},
        [CHOICE_ALPHA] = {"alpha", (uint32_t)options->alpha, RSR_ALPHA_PREMULTIPLIED},
        [CHOICE_DEPTH_KIND] = {"depth_kind", (uint32_t)options->depth_kind, RSR_DEPTH_LINEAR},
        [CHOICE_FORMAT] = {"output_format", (uint32_t)options->output_format, RSR_FORMAT_R11G11B10F},
    };
    TRY(CHECK_RESERVED(options, error));
    for (int i = 0; i < CHOICE_ROUNDING; i++) {
        choices[i] = given[i].value;
        if (choices[i] > given[i].last)
            return rsr_fail(error, RSR_ERROR_ARGUMENT, "%s has no value %u", given[i].name, (unsigned)choices[i]);
        if (!(bundle->summary.offered[i] >> choices[i] & 1))
            return rsr_fail(error, RSR_ERROR_ARGUMENT, "the bundle does not offer this %s; %s", given[i].name,
                            bundle->version == 1 ? "export it again, for one that offers all" : "its model takes RAW");
    }
    TRY(check_format(options, api, error));
    return check_planes(options, error);
}
