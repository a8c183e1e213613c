/* rsr: a neural upscaler for game frames, on Vulkan 1.0, OpenGL 4.3 and OpenGL ES 3.1. MIT licence.
 *
 * It runs a bundle from `rsr export MODEL --to bundle`: create, dispatch every frame, destroy. docs/sdk.md is the
 * guide.
 *
 * Zero every struct before you fill it: each optional field then has its default. There is no global state, so
 * contexts are independent. Use each from one thread at a time. For Vulkan, include its header before this one.
 */
#ifndef RSR_H
#define RSR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors. A call that fails has changed and recorded nothing. ---- */

typedef enum RsrResult {
    RSR_OK = 0,
    RSR_ERROR_ARGUMENT,       /* missing, out of range, or in the wrong format */
    RSR_ERROR_DAMAGED_BUNDLE, /* changed, cut off, or no bundle at all */
    RSR_ERROR_NEWER_BUNDLE,
    RSR_ERROR_SIZE,   /* one that the bundle or the context was not made for */
    RSR_ERROR_DEVICE, /* it lacks a version, a function or a limit, or its driver failed */
    RSR_ERROR_OUT_OF_MEMORY
} RsrResult;

/* The last argument of each call that can fail. It may be NULL. */
typedef struct RsrError {
    char message[512];
} RsrError;

/* ---- Bundles ---- */

typedef enum RsrApi { RSR_API_VULKAN, RSR_API_OPENGL, RSR_API_OPENGL_ES } RsrApi;

typedef enum RsrFormat {
    RSR_FORMAT_RGBA8,
    RSR_FORMAT_RGBA16F,
    RSR_FORMAT_RGBA32F,
    RSR_FORMAT_RGBA16, /* these two need shaderStorageImageExtendedFormats, and OpenGL ES has neither */
    RSR_FORMAT_RGB10_A2
} RsrFormat;

typedef enum RsrDepthKind { RSR_DEPTH_STANDARD, RSR_DEPTH_REVERSED, RSR_DEPTH_LINEAR } RsrDepthKind;

/* What was fixed at export. */
typedef struct RsrBundleInfo {
    bool temporal; /* it needs jitter, and motion vectors or a reprojection */
    bool needs_depth;
    bool hdr;  /* colour and output hold linear light; otherwise display-encoded values in 0..1 */
    bool srgb; /* colour has an sRGB format. The output holds the encoded levels */
    RsrDepthKind depth_kind;
    RsrFormat output_format;
    uint32_t scale;    /* a single-frame model's own factor */
    float sharpness;   /* the suggested one */
    const char *terms; /* licences and credits, in UTF-8. It points into the bundle */
} RsrBundleInfo;

RsrResult rsr_describe(const void *bundle, size_t bundle_size, RsrBundleInfo *info, RsrError *error);

/* ---- Contexts ---- */

typedef struct RsrContext RsrContext;

typedef struct RsrSize {
    uint32_t width, height;
} RsrSize;

/* What a frame may use. Creation compiles shaders for each, so that no frame ever does. */
typedef enum RsrFeature {
    RSR_FEATURE_SHARPENING = 1,
    RSR_FEATURE_RESAMPLING = 2, /* a single-frame model at any ratio but its own */
    RSR_FEATURE_MOTION_VECTORS = 4,
    RSR_FEATURE_REPROJECTION = 8,
    RSR_FEATURE_REACTIVE = 16
} RsrFeature;

typedef struct RsrSettings {
    const void *bundle; /* it is not needed after creation */
    size_t bundle_size;
    RsrSize max_render_size;
    RsrSize display_size; /* also the largest output */

    /* Half precision stores the network's features as halves. With `float16_enabled` it also computes in them, which
     * is faster still. In Vulkan, set that only if you enabled shaderFloat16. OpenGL checks its own extensions. */
    bool half_precision, float16_enabled;

    uint32_t unused_features; /* RsrFeature bits that no frame will use, for a quicker creation */
    uint32_t scratch_limit;   /* bytes, if you want less than the bundle's. Larger frames run in more bands */
} RsrSettings;

/* Bytes of device memory. Only the history matters from one frame to the next. */
typedef struct RsrMemory {
    uint64_t weights, scratch, history, total;
} RsrMemory;

/* What a context with these settings would hold. It needs no device. */
RsrResult rsr_memory_needed(const RsrSettings *settings, RsrApi api, RsrMemory *memory, RsrError *error);

/* Replaces the memory with enough for new largest sizes, and forgets the history. It compiles nothing.
 * Smaller frames need no resize. In Vulkan, the context's dispatches must have finished. */
RsrResult rsr_resize(RsrContext *context, RsrSize max_render_size, RsrSize display_size, RsrError *error);

/* In Vulkan, the context's dispatches must have finished. NULL is allowed. */
void rsr_destroy(RsrContext *context);

/* ---- Frames. Directions follow the images' own axes: y grows with the row's number. ---- */

typedef struct RsrVector {
    float x, y;
} RsrVector;

/* A camera's motion, for a game with no motion vectors. Objects that move by themselves will blur. */
typedef struct RsrReprojection {
    float matrix[16]; /* column-major, as in GLSL: last_clip = matrix * clip, without jitter */
    bool y_flipped;   /* clip y = +1 is row 0, as with a negative viewport height */
    bool zero_to_one; /* clip z runs from 0 to 1 through glClipControl. In Vulkan it always does */
} RsrReprojection;

typedef struct RsrFrame {
    RsrSize render_size; /* the part of the inputs that was drawn, from texel (0, 0). It may change freely */
    RsrSize output_size; /* optional: less than the display's size. A change forgets the history */
    float sharpness;     /* 0 is off, and 1 is the most */

    /* Single-frame models ignore the rest. */
    RsrVector jitter_offset;             /* how far the picture was moved, in render pixels */
    RsrVector motion_vector_scale;       /* optional: to render pixels, from where a surface is to where it was */
    bool reset;                          /* after a camera cut. The first frame does so by itself */
    const RsrReprojection *reprojection; /* only if there are no motion vectors */
} RsrFrame;

/* Display size over render size. Any ratio of 1 or more will do. */
#define RSR_PRESET_NATIVE 1.0
#define RSR_PRESET_ULTRA_QUALITY 1.3
#define RSR_PRESET_QUALITY 1.5
#define RSR_PRESET_BALANCED 1.7
#define RSR_PRESET_PERFORMANCE 2.0
#define RSR_PRESET_ULTRA_PERFORMANCE 3.0

RsrSize rsr_render_size(RsrSize display_size, double preset);
float rsr_mip_bias(RsrSize render_size, RsrSize display_size, bool temporal);
uint32_t rsr_jitter_phases(RsrSize render_size, RsrSize display_size);

/* In render pixels, within +-0.5. To draw with it, move clip space by 2 * x / width and 2 * y / height. Under a
 * negative viewport height, move it by the opposite y. */
RsrVector rsr_jitter_offset(uint64_t frame_number, RsrSize render_size, RsrSize display_size);

/* ---- OpenGL 4.3 and OpenGL ES 3.1 ----
 *
 * Every call, resize and destroy included, needs the same GL context current, outside conditional rendering and
 * transform feedback. Each leaves the GL state as it found it. After a dispatch the output may be read in any way.
 */

typedef void (*RsrFunction)(void);
typedef RsrFunction (*RsrOpenGlLoader)(const char *name); /* such as glfwGetProcAddress or eglGetProcAddress */

/* Names of 2D textures, or 0. Level 0 is used. In OpenGL ES the output must come from glTexStorage2D. */
typedef struct RsrOpenGlTextures {
    uint32_t colour, depth, motion_vectors, reactive, output;
} RsrOpenGlTextures;

RsrResult rsr_create_opengl(const RsrSettings *settings, RsrOpenGlLoader loader, RsrContext **context, RsrError *error);
RsrResult rsr_dispatch_opengl(RsrContext *context, const RsrOpenGlTextures *textures, const RsrFrame *frame,
                              RsrError *error);

/* ---- Vulkan ----
 *
 * A dispatch records into your command buffer, outside any render pass. It never submits or waits. Submit each
 * recording once, in order, to one queue; if you drop one, reset the next frame. It replaces the bound compute pipeline
 * and descriptor set 0, and changes no image's layout:
 *
 *   Image    Usage    Layout before and after              Your barriers, at the COMPUTE_SHADER stage
 *   inputs   SAMPLED  SHADER_READ_ONLY_OPTIMAL, or yours   before: to SHADER_READ
 *   output   STORAGE  GENERAL                              before: to SHADER_WRITE; after: from SHADER_WRITE
 */
#ifdef VK_VERSION_1_0

typedef struct RsrVulkanDevice {
    PFN_vkGetInstanceProcAddr get_instance_proc_addr;
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;
    uint32_t frames_in_flight;              /* the most dispatches that are recorded but unfinished; 0 means 8 */
    VkPipelineCache pipeline_cache;         /* optional */
    const VkAllocationCallbacks *allocator; /* optional; it must outlive the context */
} RsrVulkanDevice;

typedef struct RsrVulkanImage {
    VkImageView view; /* 2D, of one aspect; VK_NULL_HANDLE for an input that you do not have */
    VkFormat format;  /* the view's */
    RsrSize size;
    VkImageLayout layout; /* optional, for an input that is in GENERAL or a read-only depth layout */
} RsrVulkanImage;

typedef struct RsrVulkanImages {
    RsrVulkanImage colour, depth, motion_vectors, reactive, output;
} RsrVulkanImages;

RsrResult rsr_create_vulkan(const RsrSettings *settings, const RsrVulkanDevice *device, RsrContext **context,
                            RsrError *error);
RsrResult rsr_dispatch_vulkan(RsrContext *context, VkCommandBuffer commands, const RsrVulkanImages *images,
                              const RsrFrame *frame, RsrError *error);

#endif

#ifdef __cplusplus
}
#endif
#endif
