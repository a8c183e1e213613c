#ifndef RUN_OPTIONS_H
#define RUN_OPTIONS_H

#include "host.h"

typedef struct {
    const char *api, *bundle, *clip;
    Device device;
    RsrSize size, output; /* the output's is 0x0 if it was not given */
    float sharpness;      /* -1 if it was not given */
    uint32_t noise;       /* frames to make up in place of stdin's */
    uint32_t planes;      /* a bit for each optional one that frames have */
    bool half, half_storage, float_only, reprojection, pre_exposure, time;
    RsrOptions images;
    RsrMaskSettings mask;
} Options;

/* Ends the program if they are wrong, or ask for help. What they leave out of `images` is as in `defaults`. */
Options read_options(int count, char **arguments, RsrOptions defaults);

#endif
