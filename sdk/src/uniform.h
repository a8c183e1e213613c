/* The shaders' `frame` uniform. Their x is right and their y is down the screen, however an API orders its rows. */
#ifndef RSR_UNIFORM_H
#define RSR_UNIFORM_H

#include "schedule.h"

enum { KNOWN_FIELDS = 29 };

typedef struct {
    uint32_t words[MAX_FRAME_WORDS + 1]; /* the last takes the fields that a bundle lacks */
    uint8_t places[KNOWN_FIELDS];
} Uniform;

void rsr_start_uniform(Uniform *uniform, const Bundle *bundle);
void rsr_set_geometry(Uniform *uniform, const Geometry *geometry, RsrApi api);
RsrResult rsr_set_constants(Uniform *uniform, const Summary *summary, const RsrFrame *frame, bool reset, RsrApi api,
                            RsrError *error);

#endif
