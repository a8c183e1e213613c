/* A plan applied to one size of frame: bands, launch sizes and bytes. */
#ifndef RSR_SCHEDULE_H
#define RSR_SCHEDULE_H

#include "bundle.h"

typedef struct {
    RsrSize render, output;
    uint32_t band_top, band_rows, out_top, out_rows;
} Geometry;

/* Bands of equal height. */
typedef struct {
    Geometry whole;   /* the frame as a single band */
    Geometry tallest; /* no band needs more memory than this */
    uint32_t rows, margin, count;
} Bands;

uint32_t rsr_count(Count count, const Geometry *geometry);
uint64_t rsr_resource_bytes(const Bundle *bundle, const Resource *resource, const Geometry *geometry);
uint64_t rsr_scratch_bytes(const Bundle *bundle, const Plan *plan, const Geometry *geometry);

/* The fewest that keep the scratch within `limit`. */
Bands rsr_cut_bands(const Bundle *bundle, const Plan *plan, RsrSize render, RsrSize output, uint64_t limit);
Geometry rsr_band(const Bands *bands, uint32_t number);

#endif
