/* rsr-run: upscales a stream of raw frames with the library. */
#include <stdlib.h>
#include <string.h>

#include "host.h"
#include "options.h"
#include "platform.h"

enum { TEMPORAL_SCALE = 2, TIMED_FRAMES = 4096 };

/* One frame of the input. */
typedef struct {
    float head[3]; /* jitter x, jitter y, reset */
    void *planes[PLANE_COUNT];
    float matrix[4][4];
    struct {
        void *into;
        size_t size;
    } parts[PLANE_COUNT + 2]; /* in the stream's order */
    int part_count;
} Record;

static void add_part(Record *record, void *into, size_t size) {
    record->parts[record->part_count].into = into;
    record->parts[record->part_count++].size = size;
}

static void add_plane(Record *record, int plane, const Images *images) {
    size_t size = plane_bytes(plane, images->format, images->render);
    record->planes[plane] = allocate(size);
    add_part(record, record->planes[plane], size);
}

static void lay_out_record(Record *record, const Options *options, const RsrBundleInfo *info, const Images *images) {
    if (info->temporal) add_part(record, record->head, sizeof record->head);
    add_plane(record, COLOUR, images);
    if (info->needs_depth) add_plane(record, DEPTH, images);
    if (options->reprojection) add_part(record, record->matrix, sizeof record->matrix);
    else if (info->temporal) add_plane(record, MOTION, images);
    if (options->reactive) add_plane(record, REACTIVE, images);
    record->planes[OUTPUT] = allocate(plane_bytes(OUTPUT, images->format, images->output));
}

/* False at the end of the stream. */
static bool read_record(Record *record, uint32_t number) {
    size_t got = 0, wanted = 0;
    for (int i = 0; i < record->part_count; i++) {
        wanted += record->parts[i].size;
        if (!feof(stdin)) got += fread(record->parts[i].into, 1, record->parts[i].size, stdin);
    }
    if (got == 0 && number == 0) fail("there is no frame on stdin");
    if (got > 0 && got < wanted)
        fail("frame %u is cut off at %.0f of its %.0f bytes; check the size, and the layout in --help",
             (unsigned)number + 1, (double)got, (double)wanted);
    return got > 0;
}

/* A still camera. Bytes below 0x3C are small, finite values in every format. */
static bool make_up_record(Record *record, uint32_t number, const Options *options, const Images *images) {
    if (number == 0) {
        unsigned char *colour = record->planes[COLOUR];
        for (size_t i = 0; i < plane_bytes(COLOUR, images->format, images->render); i++)
            colour[i] = (unsigned char)(0x30 + rand() % 12);
        for (int i = 0; i < 4; i++) record->matrix[i][i] = 1;
    }
    RsrVector jitter = rsr_jitter_offset(number, images->render, images->output);
    record->head[0] = jitter.x;
    record->head[1] = jitter.y;
    return number < options->noise;
}

static uint32_t used_features(const Options *options) {
    uint32_t features = RSR_FEATURE_RESAMPLING;
    features |= options->reprojection ? RSR_FEATURE_REPROJECTION : RSR_FEATURE_MOTION_VECTORS;
    features |= options->reactive ? RSR_FEATURE_REACTIVE : 0;
    return features | (options->sharpness > 0 ? RSR_FEATURE_SHARPENING : 0);
}

/* Reads the bundle, and fills in the options that depend on it. */
static RsrSettings read_settings(Options *options, RsrBundleInfo *info) {
    RsrError error;
    size_t size;
    void *bundle = read_file(options->bundle, &size);
    if (rsr_describe(bundle, size, info, &error) != RSR_OK) fail("%s: %s", options->bundle, error.message);
    if (!info->temporal && (options->reactive || options->reprojection))
        fail("--reactive and --reprojection are for temporal models; leave them out");
    if (info->srgb && info->output_format != RSR_FORMAT_RGBA8) fail("raw sRGB frames need a bundle that writes rgba8");
    uint32_t scale = info->temporal ? TEMPORAL_SCALE : info->scale, features;
    RsrSize native = {options->size.width * scale, options->size.height * scale};
    if (!options->output.width) options->output = native;
    if (options->sharpness < 0) options->sharpness = info->sharpness;
    features = used_features(options);
    if (memcmp(&options->output, &native, sizeof native) == 0) features &= ~(uint32_t)RSR_FEATURE_RESAMPLING;
    return (RsrSettings){
        .bundle = bundle,
        .bundle_size = size,
        .max_render_size = options->size,
        .display_size = options->output,
        .half_precision = options->half || options->half_storage,
        .float16_enabled = !options->half_storage,
        .unused_features = ~features,
    };
}

/* Returns the device's milliseconds. */
static double upscale(const Host *host, RsrContext *context, const Record *record, const Options *options) {
    RsrReprojection reprojection = {0};
    for (int i = 0; i < 16; i++) reprojection.matrix[i] = record->matrix[i % 4][i / 4];
    RsrFrame frame = {
        .render_size = options->size,
        .output_size = options->output,
        .sharpness = options->sharpness,
        .jitter_offset = {record->head[0], record->head[1]},
        .reset = record->head[2] != 0,
        .reprojection = options->reprojection ? &reprojection : NULL,
    };
    RsrError error;
    if (host->submit(context, 0, record->planes, frame, &error) != RSR_OK) fail("%s", error.message);
    return host->collect(0, record->planes[OUTPUT]);
}

static int by_value(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static void report(const char *device, const Options *options, double *times, uint32_t frames,
                   const RsrMemory *memory) {
    uint32_t count = frames < TIMED_FRAMES ? frames : TIMED_FRAMES;
    qsort(times, count, sizeof *times, by_value);
    if (times[0] < 0) fail("%s has no timestamp queries", device);
    fprintf(stderr, "%s, %ux%u to %ux%u: median %.3f ms, best %.3f ms over %u frames, in %.1f MB\n", device,
            (unsigned)options->size.width, (unsigned)options->size.height, (unsigned)options->output.width,
            (unsigned)options->output.height, times[(count - 1) / 2], times[0], (unsigned)count,
            (double)memory->total / 1048576);
}

int run(int count, char **arguments) {
    Options options = read_options(count, arguments);
    RsrApi api;
    const Host *host = find_host(options.api, &api);
    RsrBundleInfo info;
    RsrSettings settings = read_settings(&options, &info);
    RsrMemory memory;
    RsrContext *context;
    RsrError error;
    if (rsr_memory_needed(&settings, api, &memory, &error) != RSR_OK) fail("%s", error.message);
    const char *device = host->open(api, options.device);
    if (host->create(settings, &context, &error) != RSR_OK) fail("%s", error.message);
    free((void *)settings.bundle);

    Images images = {options.size, options.output, info.output_format, info.srgb, 1};
    host->make_images(&images);
    Record record = {0};
    lay_out_record(&record, &options, &info, &images);
    static double times[TIMED_FRAMES]; /* of the latest frames */
    size_t size = plane_bytes(OUTPUT, images.format, images.output);
    uint32_t frames = 0;
    for (; options.noise ? make_up_record(&record, frames, &options, &images) : read_record(&record, frames);
         frames++) {
        times[frames % TIMED_FRAMES] = upscale(host, context, &record, &options);
        if (!options.noise && (fwrite(record.planes[OUTPUT], 1, size, stdout) != size || fflush(stdout) != 0))
            fail("the output closed or is full");
    }
    if (options.time || options.noise) report(device, &options, times, frames, &memory);

    rsr_destroy(context);
    host->close();
    for (int plane = 0; plane < PLANE_COUNT; plane++) free(record.planes[plane]);
    return 0;
}
