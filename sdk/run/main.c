/* rsr-run: upscales a stream of raw frames with the library. */
#include <stdlib.h>
#include <string.h>

#include "host.h"
#include "options.h"
#include "platform.h"

enum { TEMPORAL_SCALE = 2, TIMED_FRAMES = 4096, RECORDED_FRAMES = 10000 };

/* One frame of the input. */
typedef struct {
    float head[3]; /* jitter x, jitter y, reset */
    void *planes[PLANE_COUNT];
    float matrix[4][4], pre_exposure;
    struct {
        void *into;
        size_t size;
    } parts[PLANE_COUNT + 3]; /* in the stream's order */
    int part_count;
} Record;

static void check(RsrResult result, const RsrError *error) {
    if (result != RSR_OK) fail("%s", error->message);
}

static void add_part(Record *record, void *into, size_t size) {
    record->parts[record->part_count].into = into;
    record->parts[record->part_count++].size = size;
}

static void lay_out_record(Record *record, const Options *options, const RsrBundleInfo *info, const Images *images) {
    if (info->temporal) add_part(record, record->head, sizeof record->head);
    for (int plane = 0; plane <= OUTPUT; plane++) {
        size_t size = plane_bytes(images, plane, image_size(images, plane));
        if (plane == MOTION && options->reprojection) add_part(record, record->matrix, sizeof record->matrix);
        if (images->planes >> plane & 1) record->planes[plane] = allocate(size);
        if (record->planes[plane] && plane != OUTPUT) add_part(record, record->planes[plane], size);
    }
    if (options->pre_exposure) add_part(record, &record->pre_exposure, sizeof record->pre_exposure);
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
        for (size_t i = 0; i < plane_bytes(images, COLOUR, images->render); i++)
            colour[i] = (unsigned char)(0x30 + rand() % 12);
        for (int i = 0; i < 4; i++) record->matrix[i][i] = 1;
    }
    RsrVector jitter = rsr_jitter_offset(number, images->render, images->output);
    record->head[0] = jitter.x;
    record->head[1] = jitter.y;
    return number < options->noise;
}

static uint32_t used_features(const Options *options, RsrSize native) {
    const uint32_t masks = 1 << REACTIVE | 1 << TRANSPARENCY | 1 << OPAQUE_COLOUR;
    uint32_t features = options->reprojection ? RSR_FEATURE_REPROJECTION : RSR_FEATURE_MOTION_VECTORS;
    features |= memcmp(&options->output, &native, sizeof native) != 0 ? RSR_FEATURE_RESAMPLING : 0;
    features |= options->planes & masks ? RSR_FEATURE_REACTIVE : 0;
    features |= options->planes >> OPAQUE_COLOUR & 1 ? RSR_FEATURE_MAKING_MASKS : 0;
    features |= options->clip ? RSR_FEATURE_RECORDING : 0;
    return features | (options->sharpness > 0 ? RSR_FEATURE_SHARPENING : 0);
}

/* Fills in the options that depend on the bundle. */
static RsrSettings make_settings(Options *options, const RsrBundleInfo *info) {
    if (!info->temporal && (options->planes || options->reprojection || options->pre_exposure))
        fail("frames of a single-frame model have only colour and depth; leave out the options that add to them");
    if (options->images.srgb && options->images.output_format != RSR_FORMAT_RGBA8) fail("raw sRGB frames need rgba8");
    uint32_t scale = info->temporal ? TEMPORAL_SCALE : info->scale;
    RsrSize native = {options->size.width * scale, options->size.height * scale};
    if (!options->output.width) options->output = native;
    if (options->sharpness < 0) options->sharpness = info->sharpness;
    options->mask.render_size = options->size;
    options->planes |= 1 << COLOUR | 1 << OUTPUT | (uint32_t)info->needs_depth << DEPTH;
    if (info->temporal && !options->reprojection) options->planes |= 1 << MOTION;
    if (options->planes >> OPAQUE_COLOUR & 1) options->planes |= 1 << MADE_MASK;
    return (RsrSettings){
        .max_render_size = options->size,
        .display_size = options->output,
        .half_precision = options->half || options->half_storage,
        .float16_enabled = !options->half_storage,
        .unused_features = ~used_features(options, native),
        .options = &options->images,
        .float_only = options->float_only,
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
        .pre_exposure = record->pre_exposure,
    };
    RsrError error;
    check(host->submit(context, 0, (Submission){record->planes, frame, options->mask}, &error), &error);
    return host->collect(0, record->planes[OUTPUT]);
}

static int by_value(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static void report(const char *device, const Options *options, double *times, uint32_t frames, const RsrMemory *memory,
                   RsrPrecision precision) {
    static const char *const PRECISIONS[] = {"float", "half storage", "half"};
    uint32_t count = frames < TIMED_FRAMES ? frames : TIMED_FRAMES;
    qsort(times, count, sizeof *times, by_value);
    if (times[0] < 0) fail("%s has no timestamp queries", device);
    fprintf(stderr, "%s, %ux%u to %ux%u: median %.3f ms, best %.3f ms over %u frames, in %.1f MB, in %s\n", device,
            (unsigned)options->size.width, (unsigned)options->size.height, (unsigned)options->output.width,
            (unsigned)options->output.height, times[(count - 1) / 2], times[0], (unsigned)count,
            (double)memory->total / 1048576, PRECISIONS[precision]);
}

int run(int count, char **arguments) {
    Options options = read_options(count, arguments, (RsrOptions){.hdr = false});
    RsrApi api;
    const Host *host = find_host(options.api, &api);
    RsrBundleInfo info;
    RsrError error;
    size_t bundle_size;
    void *bundle = read_file(options.bundle, &bundle_size);
    if (rsr_describe(bundle, bundle_size, &info, &error) != RSR_OK) fail("%s: %s", options.bundle, error.message);
    options = read_options(count, arguments, info.options); /* again, now that the defaults are known */
    options.device.api = api;
    RsrSettings settings = make_settings(&options, &info);
    settings.bundle = bundle;
    settings.bundle_size = bundle_size;

    RsrMemory memory;
    RsrContext *context;
    check(rsr_memory_needed(&settings, api, &memory, &error), &error);
    const char *device = host->open(&options.device);
    check(host->create(settings, false, &context, &error), &error);
    free(bundle);
    if (options.clip) check(rsr_start_recording(context, options.clip, RECORDED_FRAMES, &error), &error);

    Images images = {options.size, options.output, options.images, options.planes, 1};
    host->make_images(&images);
    Record record = {0};
    lay_out_record(&record, &options, &info, &images);
    static double times[TIMED_FRAMES]; /* of the latest frames */
    size_t size = plane_bytes(&images, OUTPUT, images.output);
    uint32_t frames = 0;
    for (; options.noise ? make_up_record(&record, frames, &options, &images) : read_record(&record, frames);
         frames++) {
        times[frames % TIMED_FRAMES] = upscale(host, context, &record, &options);
        if (!options.noise && (fwrite(record.planes[OUTPUT], 1, size, stdout) != size || fflush(stdout) != 0))
            fail("the output closed or is full");
    }
    if (options.clip) check(rsr_finish_recording(context, &error), &error);
    if (options.time || options.noise) report(device, &options, times, frames, &memory, rsr_precision(context));

    rsr_destroy(context);
    host->close();
    for (int plane = 0; plane < PLANE_COUNT; plane++) free(record.planes[plane]);
    return 0;
}
