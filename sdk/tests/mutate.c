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

static int frames;

struct Object {
    uint64_t size;
};

static RsrResult check_step(RsrContext *context, const Step *step, uint32_t first_set, RsrError *error) {
    (void)error;
    size_t length;
    free(rsr_shader_code(&context->bundle, &context->bundle.shaders[step->shader], context->choices, &length));
    if (first_set + context->slots > context->set_count) fail("a step's sets leave their pool");
    return RSR_OK;
}

static RsrResult note_buffer(RsrContext *context, uint32_t buffer, uint64_t size, Object **made, RsrError *error) {
    (void)context, (void)buffer, (void)error;
    *made = allocate(sizeof **made);
    (*made)->size = size;
    return RSR_OK;
}

static RsrResult note_image(RsrContext *context, uint32_t format, RsrSize size, Object **made, RsrError *error) {
    if (format >= FORMAT_COUNT || !size.height || size.width > context->limits.image_side) fail("an image is wrong");
    return note_buffer(context, 0, 0, made, error);
}

static void drop(RsrContext *context, Object *object) { (void)context, free(object); }
static void do_nothing(RsrContext *context) { (void)context; }

static void check_frame(RsrContext *context, uint64_t offset) {
    if (offset + context->bundle.summary.frame_bytes > context->objects.buffers[BUFFER_FRAME]->size)
        fail("a uniform leaves its memory");
}

static void check_launch(RsrContext *context, const Launch *launch) {
    if (launch->across > context->limits.groups[0] || launch->down > context->limits.groups[1])
        fail("a launch is too large");
    if (launch->set >= context->set_count) fail("a launch has no set");
    for (const Binding *binding = launch->bindings; binding < launch->bindings + launch->count; binding++) {
        if (binding->picture ? !binding->picture->given : !binding->object) fail("a binding is empty");
        if (binding->use->kind == KIND_IMAGE && binding->format >= FORMAT_COUNT) fail("an image has no format");
        if (binding->use->kind < KIND_TEXTURE && binding->range.offset + binding->range.size > binding->object->size)
            fail("a buffer leaves its memory");
    }
}

static const Backend CHECKER = {check_step, note_buffer, note_image,  drop,        NULL,
                                do_nothing, do_nothing,  check_frame, check_launch};

static void run_frame(RsrContext *context, RsrSize render, RsrSize display) {
    Picture pictures[PICTURE_COUNT];
    for (uint32_t role = 0; role < PICTURE_COUNT; role++) {
        bool given =
            rsr_takes_picture(context, role) && (role <= ROLE_TARGET || role == ROLE_OPAQUE || random_below(4) == 0);
        pictures[role] =
            (Picture){given ? context : NULL, role, display, context->options.output_format, context->options.srgb};
    }
    RsrFrame frame = {.render_size = render, .sharpness = (float)random_below(2)};
    frames += rsr_dispatch(context, pictures, &frame, NULL) == RSR_OK;
    pictures[ROLE_TARGET].format = FORMAT_R8;
    rsr_make_mask(context, pictures, &(RsrMaskSettings){.render_size = render}, NULL);
}

static bool loads(const unsigned char *bytes, size_t size) {
    RsrBundleInfo info;
    RsrError error = {""};
    if (rsr_describe(bytes, size, &info, &error) != RSR_OK) {
        if (!error.message[0]) fail("a refusal has no message");
        return false;
    }
    if (strlen(info.terms) >= size) fail("the terms leave the bundle");
    RsrOptions other = {.hdr = true, .output_format = RSR_FORMAT_RGBA16F, .alpha = (RsrAlpha)random_below(4)};
    RsrSettings settings = {bytes,
                            size,
                            {960, 540},
                            {1920, 1080},
                            random_below(2),
                            random_below(2),
                            0,
                            1 << 22,
                            random_below(4) ? NULL : &other,
                            random_below(2),
                            {0}};
    RsrContext *context = allocate(sizeof *context);
    context->backend = &CHECKER;
    context->api = (RsrApi)random_below(API_COUNT);
    context->limits = (Limits){
        {1 << 16, 1 << 27}, 1u << (14 + random_below(2)), 1024, {65535, 65535}, 16384, 8, 8, 8, random_below(2), true};
    RsrResult result = rsr_open(context, &settings, NULL);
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
    printf("%d refused, %d loaded, %d ran\n", copies - loaded, loaded, frames);
    free(original);
    return 0;
}
