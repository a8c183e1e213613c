/* rsr-stress API BUNDLE FRAMES RESIZES [CACHE COMPILER]: a game's life, for the sanitisers and the validation layer to
 * watch.
 *
 * Two contexts upscale the same frames, whose sizes and features keep changing. One has memory to spare, which it
 * borrows, runs in bands and keeps three frames in flight. The other waits for each. Their pictures must be equal, and
 * no frame may allocate. A history in a larger image is read at places that round otherwise, which may move one level.
 */
#include <sanitizer/lsan_interface.h>
#include <stdlib.h>

#include "../run/host.h"
#include "../run/platform.h"
#include "random.h"

enum { LONGEST_RENDER = 20, LONGEST_DISPLAY = 3 * LONGEST_RENDER, PLANE_BYTES = 8 * LONGEST_DISPLAY * LONGEST_DISPLAY };

/* The linker sends this program's and the library's allocations here, but not the driver's. */
static int allocations;
void *__real_malloc(size_t size), *__real_calloc(size_t count, size_t size), *__real_realloc(void *old, size_t size);
void *__wrap_malloc(size_t size) { return allocations++, __real_malloc(size); }
void *__wrap_calloc(size_t count, size_t size) { return allocations++, __real_calloc(count, size); }
void *__wrap_realloc(void *old, size_t size) { return allocations++, __real_realloc(old, size); }

typedef struct {
    RsrFrame frame;
    void *inputs[INPUT_COUNT];
    unsigned char colour[PLANE_BYTES], opaque[PLANE_BYTES], reactive[PLANE_BYTES], output[PLANE_BYTES];
    float depth[PLANE_BYTES / 4], motion[PLANE_BYTES / 4];
} Shot;

static const RsrReprojection PAN = {.matrix = {1, 0, 0, 0, 0, 1, 0, 0, 0.02f, 0, 1, 0, 0.01f, 0.03f, 0, 1}};
static RsrError error;
static bool is_temporal;

static void check(RsrResult result) {
    if (result != RSR_OK) fail("%s", error.message);
}

static uint32_t between(uint32_t least, uint32_t most) { return least + random_below(most - least + 1); }

static void invent(Shot *shot, const Images *images, uint32_t number) {
    RsrSize render = images->render, output = images->output;
    if (random_below(2)) render = (RsrSize){between(1, render.width), between(1, render.height)};
    if (random_below(8) == 0)
        output = (RsrSize){between(render.width, output.width), between(render.height, output.height)};
    for (uint32_t i = 0; i < 4 * render.width * render.height; i++) {
        shot->colour[i] = (unsigned char)random_below(256);
        shot->opaque[i] = (unsigned char)(shot->colour[i] ^ random_below(32));
        shot->reactive[i] = (unsigned char)random_below(64);
        shot->depth[i] = 0.9f + (float)random_below(100) / 1000;
        shot->motion[i] = (float)random_below(100) / 50 - 1;
    }
    /* These change together, as a software driver compiles anew for each mix of bound formats. */
    bool other_inputs = random_below(2);
    shot->frame = (RsrFrame){
        .render_size = render,
        .output_size = output,
        .sharpness = (float)random_below(3) / 2,
        .jitter_offset = rsr_jitter_offset(number, render, output),
        .reset = random_below(16) == 0,
        .reprojection = other_inputs ? &PAN : NULL,
    };
    shot->inputs[COLOUR] = shot->colour;
    shot->inputs[DEPTH] = shot->depth;
    shot->inputs[MOTION] = shot->frame.reprojection ? NULL : shot->motion;
    shot->inputs[REACTIVE] = other_inputs ? shot->reactive : NULL;
    shot->inputs[TRANSPARENCY] = other_inputs ? shot->opaque : NULL;
    shot->inputs[OPAQUE_COLOUR] = is_temporal && other_inputs && random_below(2) ? shot->opaque : NULL;
}

static Submission submission_of(const Shot *shot) {
    return (Submission){shot->inputs, shot->frame, {.render_size = shot->frame.render_size}};
}

static void play(const Host *host, RsrContext *eager, RsrContext *patient, const Images *images, uint32_t first,
                 uint32_t count) {
    static Shot shots[MAX_SLOTS];
    static unsigned char expected[PLANE_BYTES];
    for (uint32_t slot = 0; slot < count; slot++) {
        invent(&shots[slot], images, first + slot);
        check(host->submit(eager, slot, submission_of(&shots[slot]), &error));
    }
    for (uint32_t slot = 0; slot < count; slot++) host->collect(slot, shots[slot].output);
    for (uint32_t slot = 0; slot < count; slot++) {
        uint32_t other = (slot + 1) % MAX_SLOTS; /* whose image does not hold the answer already */
        check(host->submit(patient, other, submission_of(&shots[slot]), &error));
        host->collect(other, expected);
        for (size_t i = 0; i < plane_bytes(images, OUTPUT, shots[slot].frame.output_size); i++) {
            int apart = abs(expected[i] - shots[slot].output[i]);
            if (apart > (is_temporal ? 1 : 0)) fail("frame %u differs by %d levels", (unsigned)(first + slot), apart);
        }
    }
}

int run(int count, char **arguments) {
    if (count != 5 && count != 7) fail("give API, BUNDLE, FRAMES and RESIZES");
    uint32_t frames = (uint32_t)atoi(arguments[3]), resizes = (uint32_t)atoi(arguments[4]), played = 0;
    Device device = {.number = -1, .cache = arguments[5], .compiler = count > 5 ? arguments[6] : NULL};
    const Host *host = find_host(arguments[1], &device.api);
    RsrSettings settings = {.max_render_size = {1, 1}, .display_size = {1, 1}, .float_only = true};
    settings.bundle = read_file(arguments[2], &settings.bundle_size);
    RsrBundleInfo info;
    check(rsr_describe(settings.bundle, settings.bundle_size, &info, &error));
    is_temporal = info.temporal;
    host->open(&device);
    RsrContext *eager, *patient;
    check(host->create(settings, false, &patient, &error));
    settings.scratch_limit = 1;
    check(host->create(settings, true, &eager, &error));
    free((void *)settings.bundle);

    for (uint32_t resize = 1; resize <= resizes; resize++) {
        RsrSize render = {between(1, LONGEST_RENDER), between(1, LONGEST_RENDER)};
        uint32_t halves = between(2, 6);
        Images images = {
            render, {render.width * halves / 2, render.height * halves / 2}, info.options, UINT32_MAX, MAX_SLOTS};
        host->make_images(&images);
        RsrSize roomy = {images.output.width + random_below(9), images.output.height + random_below(9)};
        check(rsr_resize(eager, roomy, roomy, &error));
        check(rsr_resize(patient, images.render, images.output, &error));
        int before = allocations;
        for (uint32_t last = frames * resize / resizes, batch; played < last; played += batch) {
            batch = last - played < MAX_SLOTS ? last - played : MAX_SLOTS;
            play(host, eager, patient, &images, played, batch);
        }
        if (allocations != before) fail("a frame allocated");
    }
    rsr_destroy(eager);
    rsr_destroy(patient);
    __lsan_do_leak_check(); /* now, as a driver that is unloaded leaves its own globals behind */
    host->close();
    printf("%u frames\n", (unsigned)played);
    return 0;
}
