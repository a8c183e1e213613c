#ifndef RUN_OPTIONS_H
#define RUN_OPTIONS_H

#include "../include/rsr.h"

typedef struct {
    const char *api, *bundle;
    RsrSize size, output; /* the output's is 0x0 if it was not given */
    float sharpness;      /* -1 if it was not given */
    int device;           /* likewise */
    uint32_t noise;       /* frames to make up in place of stdin's */
    bool half, half_storage, reactive, reprojection, time;
} Options;

/* Ends the program if they are wrong, or ask for help. */
Options read_options(int count, char **arguments);

#endif
