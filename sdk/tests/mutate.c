/* rsr-mutate BUNDLE COUNT: loads spoiled copies of a bundle, for the sanitisers to watch.
 *
 * A plain change must be refused. Most copies have their checksum mended, to reach the checks behind it. Those that
 * then load also run a frame, on a back end that only makes sure that each buffer lies within its memory.
 */
#include <stdlib.h>
#include <string.h>

#include "../run/host.h"
#include "../run/platform.h"
#include "../src/context.h"
#include "random.h"

static uint64_t work_bytes;

static RsrResult note_size(RsrContext *context, uint64_t size, RsrError *error) {
    (void)context, (void)error;
    work_bytes = size;
    return RSR_OK;
}

static void ignore_frame(RsrContext *context, const uint32_t *words) { (void)context, (void)words; }
static void release_nothing(RsrContext *context) { (void)context; }

static void check_launch(RsrContext *context, const Job *job, uint32_t step, uint32_t across, uint32_t down) {
    const uint64_t sizes[BUFFER_COUNT] = {context->bundle.summary.frame_bytes, context->weight_bytes, work_bytes};
    if (across > context->limits.groups[0] || down > context->limits.groups[1]) fail("a launch is too large");
    EACH_IN (i, context->bundle.steps[step].resources) {
        const Resource *resource = listed_resource(&context->bundle, job->plan, i);
        if (resource->role < PICTURE_COUNT) continue;
        Range range = rsr_range(context, job, resource);
        if (range.offset + range.size > sizes[range.buffer]) fail("a buffer leaves its memory");
    }
}

static const Backend CHECKER = {note_size, ignore_frame, check_launch, release_nothing};

static void run_frame(RsrContext *context, RsrSize render, RsrSize display) {
    Picture pictures[PICTURE_COUNT];
    for (uint32_t role = 0; role < PICTURE_COUNT; role++) pictures[role] = (Picture){true, false, true, display, role};
    RsrFrame frame = {.render_size = render, .sharpness = (float)random_below(2)};
    Job job;
    if (rsr_prepare(context, pictures, &frame, &job, NULL) == RSR_OK) rsr_run(context, &job);
}

static bool loads(const unsigned char *bytes, size_t size) {
    RsrBundleInfo info;
    RsrError error = {""};
    if (rsr_describe(bytes, size, &info, &error) != RSR_OK) {
        if (!error.message[0]) fail("a refusal has no message");
        return false;
    }
    if (strlen(info.terms) >= size) fail("the terms leave the bundle");
    RsrSettings settings = {bytes, size, {960, 540}, {1920, 1080}, random_below(2), random_below(2), 0, 1 << 22};
    RsrContext *context = allocate(sizeof *context);
    context->backend = &CHECKER;
    context->limits = (Limits){{1 << 16, 1 << 27}, 1 << 15, 1024, {65535, 65535}, 8};
    RsrResult result = rsr_open(context, &settings, (RsrApi)random_below(3), true, NULL);
    for (uint32_t i = 0; result == RSR_OK && i < context->bundle.count.shaders; i++) {
        size_t length;
        free(rsr_shader_code(&context->bundle, &context->bundle.shaders[i], &length));
    }
    if (rsr_finish_creation(context, result, &settings, &context, NULL) == RSR_OK)
        run_frame(context, (RsrSize){960 - 100 * random_below(2), 540}, settings.display_size);
    rsr_destroy(context);
    return true;
}

static void spoil(unsigned char *bytes, size_t size) {
    static const uint32_t EXTREMES[] = {0, 1, 2, 255, 1 << 16, 1 << 18, 1 << 28, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF};
    uint32_t word;
    unsigned char *place = bytes + 4 * (size_t)random_below(size / 4);
    memcpy(&word, place, sizeof word);
    switch (random_below(3)) {
    case 0: word ^= 1u << random_below(32); break;
    case 1: word += random_below(9) - 4; break;
    default: word = EXTREMES[random_below(sizeof EXTREMES / sizeof *EXTREMES)];
    }
    memcpy(place, &word, sizeof word);
}

static void mend_header(unsigned char *bytes, size_t size) {
    Header header;
    memcpy(&header, bytes, sizeof header);
    header.size = (uint32_t)size;
    header.checksum = rsr_checksum(bytes + sizeof header, size - sizeof header);
    memcpy(bytes, &header, sizeof header);
}

int run(int count, char **arguments) {
    if (count != 3) fail("give BUNDLE and COUNT");
    size_t whole;
    unsigned char *original = read_file(arguments[1], &whole);
    Bundle bundle;
    if (rsr_open_bundle(&bundle, original, whole, NULL) != RSR_OK) fail("the original does not load");
    size_t tables = (size_t)(bundle.data - original);
    rsr_close_bundle(&bundle);

    int copies = atoi(arguments[2]), loaded = 0;
    for (int copy = 0; copy < copies; copy++) {
        bool cut = random_below(8) == 0, mended = random_below(4) != 0;
        size_t size = cut ? random_below(random_below(2) ? tables : whole) : whole;
        unsigned char *bytes = malloc(size); /* exactly, so that any read past the end is caught */
        memcpy(bytes, original, size);
        for (uint32_t changes = cut ? 0 : 1 + random_below(3); changes; changes--) spoil(bytes, mended ? tables : size);
        if (mended && size >= sizeof(Header)) mend_header(bytes, size);
        bool accepted = loads(bytes, size);
        if (accepted && !mended && (cut || memcmp(bytes, original, size) != 0)) fail("copy %d was not refused", copy);
        loaded += accepted;
        free(bytes);
    }
    printf("%d refused, %d loaded\n", copies - loaded, loaded);
    free(original);
    return 0;
}
