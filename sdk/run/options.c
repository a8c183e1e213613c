#include "options.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char USAGE[] =
    "usage: rsr-run API BUNDLE WxH [OPTIONS] < frames > larger frames\n"
    "\n"
    "Upscales raw RGBA frames, top row first, in the output's format.\n"
    "API is d3d12, vulkan, opengl or opengl-es, and WxH is the input's size.\n"
    "\n"
    "  --size WxH           the output's (default: the model's factor, or 2, times the input's)\n"
    "  --sharpness S        0 (off) to 1 (default: the bundle's)\n"
    "  --time               print the device's time for a frame to stderr\n"
    "  --noise N            time N frames of noise, and read and write nothing\n"
    "  --record FOLDER      record the frames as a clip\n"
    "\n"
    "In place of the bundle's options, as 'rsr export' has them:\n"
    "  --target-format F, --hdr, --srgb, --alpha MODE, --depth-kind KIND, --near N, --far F, --infinite-far\n"
    "\n"
    "The device:\n"
    "  --device N           by its number, from 0 (default: the best)\n"
    "  --float              no halves (default: the fastest that is safe)\n"
    "  --half               halves in a bundle of format 1\n"
    "  --half-storage       the same, and on Vulkan no half arithmetic\n"
    "  --least-limits       only those that Vulkan guarantees\n"
    "  --dxc DLL            compile HLSL with this dxcompiler.dll\n"
    "  --cache FOLDER       keep compiled HLSL there\n"
    "  --compiler PROGRAM   under vkd3d: it fills that folder, given an HLSL file and the file to write\n"
    "\n"
    "A frame is its colour, then its depth (a float32 for each pixel) if the model needs that.\n"
    "A temporal frame is: 3 float32 (jitter x, jitter y, reset), colour, depth, motion (2 float32\n"
    "for each pixel), then what these add, in this order:\n"
    "  --reprojection       a matrix (16 float32, row by row) in place of motion\n"
    "  --reactive           a mask (a byte for each pixel)\n"
    "  --exposure           a float32, which is passed as an image\n"
    "  --transparency       a mask\n"
    "  --truth              a picture of the output's size, for --record\n"
    "  --opaque             the colour before transparent things, to make the reactive mask from;\n"
    "                       with --mask-scale S and --mask-threshold T\n"
    "  --pre-exposure       a float32\n"
    "--display-motion says that motion has the output's size, and --jittered-motion that it holds jitter.\n";

enum { MAX_WHOLE = 1000000 };

/* Reads up to `end`, and returns what follows it. NULL if that is no whole number. */
static const char *read_whole(const char *text, char end, uint32_t *value) {
    size_t digits = strspn(text, "0123456789");
    unsigned long number = strtoul(text, NULL, 10);
    *value = (uint32_t)number;
    return digits > 0 && number <= MAX_WHOLE && text[digits] == end ? text + digits + 1 : NULL;
}

static uint32_t whole(const char *text, uint32_t least) {
    uint32_t value;
    if (!read_whole(text, 0, &value) || value < least)
        fail("'%s' is no whole number from %d to %d", text, (int)least, MAX_WHOLE);
    return value;
}

static RsrSize size(const char *text) {
    RsrSize value = {0, 0};
    const char *rest = read_whole(text, 'x', &value.width);
    if (!rest || !read_whole(rest, 0, &value.height) || !value.width || !value.height)
        fail("'%s' is no size; write it like 960x540", text);
    return value;
}

static float number(const char *name, const char *text, float most) {
    char *end;
    float value = strtof(text, &end);
    if (end == text || *end || !(value >= 0 && value <= most)) fail("%s is '%s'; give 0 to %g", name, text, most);
    return value;
}

/* Its place among the names, which end with NULL. */
static int one_of(const char *name, const char *text, const char *const *names) {
    for (int i = 0; names[i]; i++)
        if (strcmp(text, names[i]) == 0) return i;
    fail("%s cannot be '%s'; see 'rsr export --help'", name, text);
    return 0;
}

static bool read_switch(Options *options, const char *word) {
    const struct {
        const char *name;
        bool *field;
    } switches[] = {
        {"--half", &options->half},
        {"--half-storage", &options->half_storage},
        {"--float", &options->float_only},
        {"--time", &options->time},
        {"--reprojection", &options->reprojection},
        {"--pre-exposure", &options->pre_exposure},
        {"--least-limits", &options->device.least_limits},
        {"--hdr", &options->images.hdr},
        {"--srgb", &options->images.srgb},
        {"--infinite-far", &options->images.infinite_far},
        {"--display-motion", &options->images.display_size_motion},
        {"--jittered-motion", &options->images.jittered_motion},
    };
    static const char *const PLANES[INPUT_COUNT] = {[REACTIVE] = "--reactive",
                                                    [EXPOSURE] = "--exposure",
                                                    [TRANSPARENCY] = "--transparency",
                                                    [TRUTH] = "--truth",
                                                    [OPAQUE_COLOUR] = "--opaque"};
    for (size_t i = 0; i < sizeof switches / sizeof *switches; i++)
        if (strcmp(word, switches[i].name) == 0) return *switches[i].field = true;
    for (int plane = REACTIVE; plane < INPUT_COUNT; plane++)
        if (strcmp(word, PLANES[plane]) == 0) return options->planes |= 1u << plane;
    return false;
}

static void read_value(Options *options, const char *word, const char *value) {
    static const char *const FORMATS[] = {"rgba8", "rgba16f", "rgba32f", "rgba16", "rgb10_a2", "r11g11b10f", NULL};
    static const char *const ALPHAS[] = {"none", "independent", "straight", "premultiplied", NULL};
    static const char *const DEPTHS[] = {"standard", "reversed", "linear", NULL};
    RsrOptions *images = &options->images;
    if (strcmp(word, "--size") == 0) options->output = size(value);
    else if (strcmp(word, "--sharpness") == 0) options->sharpness = number(word, value, 1);
    else if (strcmp(word, "--device") == 0) options->device.number = (int)whole(value, 0);
    else if (strcmp(word, "--noise") == 0) options->noise = whole(value, 1);
    else if (strcmp(word, "--record") == 0) options->clip = value;
    else if (strcmp(word, "--cache") == 0) options->device.cache = value;
    else if (strcmp(word, "--compiler") == 0) options->device.compiler = value;
    else if (strcmp(word, "--dxc") == 0) options->device.dxc = value;
    else if (strcmp(word, "--target-format") == 0) images->output_format = (RsrFormat)one_of(word, value, FORMATS);
    else if (strcmp(word, "--alpha") == 0) images->alpha = (RsrAlpha)one_of(word, value, ALPHAS);
    else if (strcmp(word, "--depth-kind") == 0) images->depth_kind = (RsrDepthKind)one_of(word, value, DEPTHS);
    else if (strcmp(word, "--near") == 0) images->near_plane = number(word, value, FLT_MAX);
    else if (strcmp(word, "--far") == 0) images->far_plane = number(word, value, FLT_MAX);
    else if (strcmp(word, "--mask-scale") == 0) options->mask.scale = number(word, value, FLT_MAX);
    else if (strcmp(word, "--mask-threshold") == 0) options->mask.threshold = number(word, value, 1);
    else fail("there is no option %s; see --help", word);
}

Options read_options(int count, char **arguments, RsrOptions defaults) {
    Options options = {.sharpness = -1, .device = {.number = -1}, .images = defaults};
    bool names_format = false;
    for (int i = 1; i < count; i++) {
        const char *word = arguments[i];
        if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            fputs(USAGE, stdout);
            exit(0);
        }
        names_format |= strcmp(word, "--target-format") == 0;
        if (read_switch(&options, word)) continue;
        if (word[0] == '-') read_value(&options, word, ++i < count ? arguments[i] : "");
        else if (!options.api) options.api = word;
        else if (!options.bundle) options.bundle = word;
        else if (!options.size.width) options.size = size(word);
        else fail("'%s' is one argument too many; see --help", word);
    }
    if (!options.size.width) fail("give API, BUNDLE and WxH; see --help");
    if (options.images.hdr && !defaults.hdr && !names_format) options.images.output_format = RSR_FORMAT_RGBA16F;
    return options;
}
