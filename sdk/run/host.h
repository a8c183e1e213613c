/* Stands in for a game: it owns a device and images, and moves raw frames through them. Rows go from the top. */
#ifndef RUN_HOST_H
#define RUN_HOST_H

#include "../include/rsr.h"

/* Depth and exposure are one float, motion is two, and a mask is a byte. The colours have the output's format. */
enum { COLOUR, DEPTH, MOTION, REACTIVE, EXPOSURE, TRANSPARENCY, TRUTH, OPAQUE_COLOUR, INPUT_COUNT };
enum { OUTPUT = INPUT_COUNT, MADE_MASK, PLANE_COUNT };
enum { MAX_SLOTS = 3 };

typedef struct {
    RsrApi api;
    int number;        /* -1 for the best */
    bool least_limits; /* Vulkan's then seems to have only those that are guaranteed */

    /* For Direct3D, each optional: a folder of compiled shaders, a program that fills it, and dxcompiler.dll. */
    const char *cache, *compiler, *dxc;
} Device;

typedef struct {
    RsrSize render, output;
    RsrOptions options;
    uint32_t planes; /* a bit for each that frames may use */
    uint32_t slots;  /* frames in flight, each with images of its own */
} Images;

/* An input that the frame lacks is NULL. With OPAQUE_COLOUR, the library makes the reactive mask. Jitter and motion
 * have y down, and a reprojection has clip y up and clip z from 0 to 1. */
typedef struct {
    void *const *inputs;
    RsrFrame frame;
    RsrMaskSettings mask;
} Submission;

typedef struct {
    /* Returns the device's name. */
    const char *(*open)(const Device *device);
    /* With `lend`, the context gets its memory from the host, and must have given it back by `close`. */
    RsrResult (*create)(RsrSettings settings, bool lend, RsrContext **context, RsrError *error);
    void (*make_images)(const Images *images);
    RsrResult (*submit)(RsrContext *context, uint32_t slot, Submission submission, RsrError *error);
    /* Waits for the slot's frame. Returns the dispatch's milliseconds on the device, or -1 if it cannot tell. */
    double (*collect)(uint32_t slot, void *output);
    void (*close)(void);
} Host;

extern const Host OPENGL_HOST, VULKAN_HOST, D3D12_HOST;

/* Fills any API's struct of images from an array by plane, whose inputs are zero where the frame lacks them. */
#define BY_PLANE(planes, inputs)                                                                    \
    {                                                                                               \
        .colour = planes[COLOUR], .depth = planes[DEPTH], .motion_vectors = planes[MOTION],         \
        .reactive = planes[inputs[OPAQUE_COLOUR] ? MADE_MASK : REACTIVE], .output = planes[OUTPUT], \
        .exposure = planes[EXPOSURE], .transparency = planes[TRANSPARENCY], .truth = planes[TRUTH]  \
    }

/* Each of these ends the program if it fails. */
const Host *find_host(const char *name, RsrApi *api);
void *allocate(size_t size);
void *read_file(const char *path, size_t *size);
void fail(const char *format, ...);

/* After those of RsrFormat. */
enum { ONE_FLOAT = RSR_FORMAT_R11G11B10F + 1, TWO_FLOATS, ONE_BYTE, SRGB_BYTES, PLANE_FORMAT_COUNT };
uint32_t plane_format(const Images *images, int plane);
size_t pixel_bytes(const Images *images, int plane);

/* Of the whole image, which is 1x1 if no frame uses it; and of the part that a frame fills. */
RsrSize image_size(const Images *images, int plane);
RsrSize plane_size(const Images *images, int plane, const RsrFrame *frame);
size_t plane_bytes(const Images *images, int plane, RsrSize size);

#endif
