#include "schedule.h"

/* Past any device, and small enough that sums cannot overflow. */
#define TOO_MANY_BYTES ((uint64_t)1 << 40)

static uint32_t divided_up(uint64_t number, uint32_t by) { return (uint32_t)((number + by - 1) / by); }
static uint32_t even(uint32_t number) { return number + number % 2; }
static uint32_t smaller(uint32_t a, uint32_t b) { return a < b ? a : b; }

uint32_t rsr_count(Count count, const Geometry *geometry) {
    const uint32_t values[OF_COUNT] = {
        [OF_WIDTH] = geometry->render.width,     [OF_HEIGHT] = geometry->render.height,
        [OF_OUT_WIDTH] = geometry->output.width, [OF_OUT_HEIGHT] = geometry->output.height,
        [OF_BAND_ROWS] = geometry->band_rows,    [OF_OUT_ROWS] = geometry->out_rows,
    };
    return divided_up(values[count.of] + count.add, count.per);
}

uint64_t rsr_resource_bytes(const Bundle *bundle, const Resource *resource, const Geometry *geometry) {
    uint64_t bytes = 0;
    EACH_IN (i, resource->extents) {
        const Extent *extent = &bundle->extents[i];
        bytes += (uint64_t)extent->bytes * rsr_count(extent->across, geometry) * rsr_count(extent->down, geometry);
        if (bytes > TOO_MANY_BYTES) return TOO_MANY_BYTES;
    }
    return bytes;
}

uint64_t rsr_scratch_bytes(const Bundle *bundle, const Plan *plan, const Geometry *geometry) {
    uint64_t bytes = 0;
    EACH_IN (i, plan->resources) {
        const Resource *resource = &bundle->resources[i];
        if (resource->role == ROLE_SCRATCH) bytes += rsr_resource_bytes(bundle, resource, geometry);
    }
    return bytes;
}

static uint32_t output_row(const Bands *bands, uint32_t row) {
    return divided_up((uint64_t)row * bands->whole.output.height, bands->whole.band_rows);
}

Bands rsr_cut_bands(const Bundle *bundle, const Plan *plan, RsrSize render, RsrSize output, uint64_t limit) {
    Bands bands = {.whole = {.render = render, .output = output, .out_rows = output.height}};
    uint32_t height = rsr_count(plan->rows, &bands.whole);
    bands.whole.band_rows = bands.rows = height;
    bands.tallest = bands.whole;
    bands.margin = even(plan->margin_rows + divided_up((uint64_t)plan->margin_out_rows * height, output.height));

    /* Bands thinner than their margins would repeat the work many times over, and save little. */
    uint32_t thinnest = plan->min_rows > bands.margin ? plan->min_rows : bands.margin;
    for (uint32_t parts = 2; bands.rows > thinnest && rsr_scratch_bytes(bundle, plan, &bands.tallest) > limit;
         parts++) {
        bands.rows = even(divided_up(height, parts));
        bands.tallest.band_rows = smaller(bands.rows + 2 * bands.margin, height);
        bands.tallest.out_rows = output_row(&bands, bands.rows);
    }
    bands.count = divided_up(height, bands.rows);
    return bands;
}

Geometry rsr_band(const Bands *bands, uint32_t number) {
    Geometry band = bands->whole;
    uint32_t height = band.band_rows, top = number * bands->rows, bottom = smaller(top + bands->rows, height);
    band.out_top = output_row(bands, top);
    band.out_rows = output_row(bands, bottom) - band.out_top;
    band.band_top = top - smaller(bands->margin, top);
    band.band_rows = smaller(bottom + bands->margin, height) - band.band_top;
    return band;
}
