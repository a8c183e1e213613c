/* What is decided at creation: the options, and what follows from the API. */
#ifndef RSR_OPTIONS_H
#define RSR_OPTIONS_H

#include "bundle.h"

typedef struct {
    bool bottom_up;     /* row 0 is the lowest on the screen */
    bool clip_y_up;     /* on the screen */
    bool clip_z_from_0; /* rather than from -1 */
    bool keeps_frames;  /* each `frame` uniform needs memory of its own until the device has read it */
    uint32_t formats;   /* a bit for each that shaders can write */
    uint32_t mask_format;
} ApiTraits;

enum { API_COUNT = RSR_API_D3D12 + 1 };
extern const ApiTraits rsr_api_traits[API_COUNT];
extern const char *const rsr_format_names[FORMAT_COUNT];

/* From what the shaders read off a depth buffer: 1 - d, d or 1 / d, by its kind. */
typedef struct {
    double gain, offset;     /* to what 1 - d is in a standard, finite buffer */
    double slope, intercept; /* to a clip z in 0..1 */
} DepthTerms;

RsrOptions rsr_default_options(const Summary *summary);
DepthTerms rsr_depth_terms(const RsrOptions *options);

/* Checks the options, and fills in all `choices` but the rounding. */
RsrResult rsr_choose(const Bundle *bundle, const RsrOptions *options, RsrApi api, uint32_t *choices, RsrError *error);

#endif
