#include "options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host.h"

static const char USAGE[] =
    "usage: rsr-run API BUNDLE WxH [OPTIONS] < frames > larger frames\n"
    "\n"
    "Upscales raw RGBA frames, top row first, in the format that the bundle writes.\n"
    "API is vulkan, opengl or opengl-es, and WxH is the input's size.\n"
    "\n"
    "  --size WxH      the output's (default: the model's factor, or 2, times the input's)\n"
    "  --sharpness S   0 (off) to 1 (default: the bundle's)\n"
    "  --half          half precision, with half arithmetic if the device has it\n"
    "  --half-storage  half precision, with float arithmetic\n"
    "  --time          print the device's time for a frame to stderr\n"
    "  --noise N       time N frames of noise, and read and write nothing\n"
    "  --device N      by its number, from 0 (default: the best)\n"
    "  --reprojection  temporal frames have a matrix in place of motion\n"
    "  --reactive      temporal frames end with a mask\n"
    "\n"
    "A frame is its colour, then its depth (a float32 for each pixel) if the model needs that.\n"
    "A temporal frame is: 3 float32 (jitter x, jitter y, reset), colour, depth, motion (2 float32\n"
    "for each pixel) or a matrix (16 float32, row by row), then any mask (a byte for each pixel).\n";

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

static float sharpness(const char *text) {
    char *end;
    float value = strtof(text, &end);
    if (end == text || *end || !(value >= 0 && value <= 1)) fail("the sharpness is '%s'; give 0 (off) to 1", text);
    return value;
}

Options read_options(int count, char **arguments) {
    Options options = {.sharpness = -1, .device = -1};
    for (int i = 1; i < count; i++) {
        const char *word = arguments[i], *value = i + 1 < count ? arguments[i + 1] : "";
        if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            fputs(USAGE, stdout);
            exit(0);
        }
        if (strcmp(word, "--half") == 0) options.half = true;
        else if (strcmp(word, "--half-storage") == 0) options.half_storage = true;
        else if (strcmp(word, "--time") == 0) options.time = true;
        else if (strcmp(word, "--reactive") == 0) options.reactive = true;
        else if (strcmp(word, "--reprojection") == 0) options.reprojection = true;
        else if (word[0] == '-') {
            i++;
            if (strcmp(word, "--size") == 0) options.output = size(value);
            else if (strcmp(word, "--sharpness") == 0) options.sharpness = sharpness(value);
            else if (strcmp(word, "--device") == 0) options.device = (int)whole(value, 0);
            else if (strcmp(word, "--noise") == 0) options.noise = whole(value, 1);
            else fail("there is no option %s; see --help", word);
        } else if (!options.api) options.api = word;
        else if (!options.bundle) options.bundle = word;
        else if (!options.size.width) options.size = size(word);
        else fail("'%s' is one argument too many; see --help", word);
    }
    if (!options.size.width) fail("give API, BUNDLE and WxH; see --help");
    return options;
}
