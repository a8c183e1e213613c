/* Stands in for a game: it owns a device and images, and moves raw frames through them. Rows go from the top. */
#ifndef RUN_HOST_H
#define RUN_HOST_H

#include "../include/rsr.h"

enum { COLOUR, DEPTH, MOTION, REACTIVE, OUTPUT, PLANE_COUNT };
enum { MAX_SLOTS = 3 };

/* Depth is one float, motion is two, and the reactive mask is a byte. Colour has the output's format. */
typedef struct {
    RsrSize render, output;
    RsrFormat format;
    bool srgb;
    uint32_t slots; /* frames in flight, each with images of its own */
} Images;

typedef struct {
    /* Returns the device's name. `device` is -1 for the best. */
    const char *(*open)(RsrApi api, int device);
    RsrResult (*create)(RsrSettings settings, RsrContext **context, RsrError *error);
    void (*make_images)(const Images *images);
    /* An input that the frame lacks is NULL. Jitter and motion have y down, and a reprojection has clip y up and
     * clip z from 0 to 1. */
    RsrResult (*submit)(RsrContext *context, uint32_t slot, void *const *inputs, RsrFrame frame, RsrError *error);
    /* Waits for the slot's frame. Returns the dispatch's milliseconds on the device, or -1 if it cannot tell. */
    double (*collect)(uint32_t slot, void *output);
    void (*close)(void);
} Host;

extern const Host OPENGL_HOST, VULKAN_HOST;

/* Each of these ends the program if it fails. */
const Host *find_host(const char *name, RsrApi *api);
void *allocate(size_t size);
void *read_file(const char *path, size_t *size);
void fail(const char *format, ...);

size_t pixel_bytes(int plane, RsrFormat format);
size_t plane_bytes(int plane, RsrFormat format, RsrSize size);

#endif
