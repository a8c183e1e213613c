/* rsr: a neural upscaler for game frames, on Direct3D 12, Vulkan 1.0, OpenGL 4.3 and OpenGL ES 3.1. MIT licence.
 *
 * It runs a bundle from `rsr export MODEL --to bundle`: create, dispatch every frame, destroy. docs/sdk.md is the
 * guide. For Direct3D 12 or Vulkan, include its header before this one.
 *
 * Zero every struct before you fill it: each optional field then has its default. Later releases put new fields where
 * `reserved` is, so no struct changes its size, and a library that finds one set which it does not know says so.
 *
 * There is no global state, so contexts are independent. Use each from one thread at a time.
 */
#ifndef RSR_H
#define RSR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RSR_MAKE_VERSION(major, minor, patch) ((major)*10000 + (minor)*100 + (patch))
#define RSR_VERSION RSR_MAKE_VERSION(0, 3, 0)

/* The RSR_VERSION that the library was built with. */
uint32_t rsr_version(void);

/* ---- Errors. A call that fails has changed and recorded nothing. ---- */

typedef enum RsrResult {
    RSR_OK = 0,
    RSR_ERROR_ARGUMENT,       /* missing, out of range, or in the wrong format */
    RSR_ERROR_DAMAGED_BUNDLE, /* changed, cut off, or no bundle at all */
    RSR_ERROR_NEWER_BUNDLE,
    RSR_ERROR_SIZE,   /* one that the bundle or the context was not made for */
    RSR_ERROR_DEVICE, /* it lacks a version, a function or a limit, or its driver failed */
    RSR_ERROR_OUT_OF_MEMORY,
    RSR_ERROR_FILE /* of a recording */
} RsrResult;

/* The last argument of each call that can fail. It may be NULL. */
typedef struct RsrError {
    char message[512];
} RsrError;

/* ---- Bundles ---- */

typedef enum RsrApi { RSR_API_VULKAN, RSR_API_OPENGL, RSR_API_OPENGL_ES, RSR_API_D3D12 } RsrApi;

typedef enum RsrFormat {
    RSR_FORMAT_RGBA8,
    RSR_FORMAT_RGBA16F,
    RSR_FORMAT_RGBA32F,
    RSR_FORMAT_RGBA16, /* these three need shaderStorageImageExtendedFormats, and OpenGL ES has none */
    RSR_FORMAT_RGB10_A2,
    RSR_FORMAT_R11G11B10F
} RsrFormat;

typedef enum RsrDepthKind { RSR_DEPTH_STANDARD, RSR_DEPTH_REVERSED, RSR_DEPTH_LINEAR } RsrDepthKind;

typedef enum RsrAlpha {
    RSR_ALPHA_NONE,        /* the output's is 1 */
    RSR_ALPHA_INDEPENDENT, /* upscaled beside the colour, which it does not touch */
    RSR_ALPHA_STRAIGHT,
    RSR_ALPHA_PREMULTIPLIED
} RsrAlpha;

/* What a context's images hold. */
typedef struct RsrOptions {
    bool hdr;  /* colour and output hold linear light, in a float format; otherwise display-encoded values in 0..1 */
    bool srgb; /* colour has an sRGB format. The output holds the encoded levels */
    RsrFormat output_format;
    RsrAlpha alpha;
    RsrDepthKind depth_kind;
    bool infinite_far;
    float near_plane, far_plane; /* linear depth needs the first. Both make infinite depth act as a finite one */
    bool display_size_motion;    /* the vectors have the output's size, and are in its pixels */
    bool jittered_motion;        /* they hold the change of jitter, which is then taken out */
    uint64_t reserved[4];
} RsrOptions;

typedef struct RsrBundleInfo {
    bool temporal; /* it needs jitter, and motion vectors or a reprojection */
    bool needs_depth;
    bool hdr, srgb; /* these four are as in `options` */
    RsrDepthKind depth_kind;
    RsrFormat output_format;
    uint32_t scale;     /* a single-frame model's own factor */
    float sharpness;    /* the suggested one */
    const char *terms;  /* licences and credits, in UTF-8. It points into the bundle */
    RsrOptions options; /* the export's, which a context has unless you give it others */
    uint64_t reserved[4];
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
    RSR_FEATURE_REACTIVE = 16, /* the reactive mask, and the transparency mask */
    RSR_FEATURE_MAKING_MASKS = 32,
    RSR_FEATURE_RECORDING = 64
} RsrFeature;

typedef struct RsrSettings {
    const void *bundle; /* it is not needed after creation */
    size_t bundle_size;
    RsrSize max_render_size;
    RsrSize display_size; /* also the largest output */

    bool half_precision;  /* only a bundle of format 1 needs it. Later ones say themselves where halves are safe */
    bool float16_enabled; /* you made the Vulkan device with shaderFloat16. The other APIs are asked */

    uint32_t unused_features;  /* RsrFeature bits that no frame will use, for a quicker creation */
    uint32_t scratch_limit;    /* bytes, if you want less than the bundle's. Larger frames run in more bands */
    const RsrOptions *options; /* optional: in place of all the bundle's */
    bool float_only;           /* no halves, even where they are safe: to compare with */
    uint64_t reserved[8];
} RsrSettings;

/* Bytes of device memory. Only the history matters from one frame to the next. */
typedef struct RsrMemory {
    uint64_t weights, scratch, history, total;
} RsrMemory;

/* What a context with these settings would hold. It needs no device. */
RsrResult rsr_memory_needed(const RsrSettings *settings, RsrApi api, RsrMemory *memory, RsrError *error);

typedef enum RsrPrecision {
    RSR_PRECISION_FLOAT,
    RSR_PRECISION_HALF_STORAGE, /* features are stored as halves */
    RSR_PRECISION_HALF          /* and computed in them */
} RsrPrecision;

/* The fastest that the device has and the model's file vouches for. */
RsrPrecision rsr_precision(const RsrContext *context);

/* Replaces the memory with enough for new largest sizes, and forgets the history. It compiles nothing.
 * Smaller frames need no resize. Outside OpenGL, the context's dispatches must have finished. */
RsrResult rsr_resize(RsrContext *context, RsrSize max_render_size, RsrSize display_size, RsrError *error);

/* Outside OpenGL, the context's dispatches must have finished. NULL is allowed. */
void rsr_destroy(RsrContext *context);

/* ---- Frames. Directions follow the images' own axes: y grows with the row's number. ---- */

typedef struct RsrVector {
    float x, y;
} RsrVector;

/* A camera's motion, for a game with no motion vectors. Objects that move by themselves will blur. */
typedef struct RsrReprojection {
    float matrix[16]; /* column-major, as in GLSL: last_clip = matrix * clip, without jitter */
    bool y_flipped;   /* clip y runs against the API's own way, as with a negative viewport height in Vulkan */
    bool zero_to_one; /* clip z runs from 0 to 1 through glClipControl. Outside OpenGL it always does */
} RsrReprojection;

typedef struct RsrFrame {
    RsrSize render_size; /* the part of the inputs that was drawn, from texel (0, 0). It may change freely */
    RsrSize output_size; /* optional: less than the display's size. A change forgets the history */
    float sharpness;     /* 0 is off, and 1 is the most */

    /* Single-frame models ignore the rest, except as a dropped recording needs `reset`. */
    RsrVector jitter_offset;       /* how far the picture was moved, in render pixels */
    RsrVector motion_vector_scale; /* optional: to their image's pixels, from where a surface is to where it was */
    bool reset;                    /* after a camera cut. The first frame does so by itself */
    const RsrReprojection *reprojection; /* only if there are no motion vectors */

    /* These matter only in HDR, and never change the output's brightness. */
    float pre_exposure; /* optional: what this frame's colour was already multiplied by */
    float exposure;     /* optional: what your tone map will multiply it by. Otherwise the image, or metering */
    uint64_t reserved[8];
} RsrFrame;

/* A reactive mask is the most that any channel differs between the opaque colour and the final one, in HDR after
 * c / (1 + c). It is written to an R8 image, or RGBA8 in OpenGL ES. */
typedef struct RsrMaskSettings {
    RsrSize render_size;
    float scale;     /* optional: multiplies the difference */
    float threshold; /* optional: less then gives 0, and the rest `most` */
    float most;      /* the mask's largest value; 0 means 0.9 */
    uint64_t reserved[4];
} RsrMaskSettings;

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

/* In render pixels, within +-0.5. To draw with it, move clip space by 2 * x / width and 2 * y / height. In
 * Direct3D, and under a negative viewport height, move it by the opposite y. */
RsrVector rsr_jitter_offset(uint64_t frame_number, RsrSize render_size, RsrSize display_size);

/* ---- Recording a clip, for `rsr check` and `rsr train`. A shipping build can leave out src/record.c. ---- */

/* Records the inputs of the next `frames` dispatches of a temporal model, and the image `truth` of those that have
 * one. The folder, in UTF-8, must be new or empty. While it records, dispatches allocate memory and write files. */
RsrResult rsr_start_recording(RsrContext *context, const char *folder, uint32_t frames, RsrError *error);

/* How many dispatches are still to be recorded. A fault makes it 0, and never fails a dispatch. */
uint32_t rsr_frames_to_record(const RsrContext *context);

/* Writes the last frames, whose dispatches must have finished, and reports any fault. The clip holds all the frames
 * before that. */
RsrResult rsr_finish_recording(RsrContext *context, RsrError *error);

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
    uint32_t exposure;     /* 1x1 */
    uint32_t transparency; /* a weaker `reactive`: a quarter of it counts */
    uint32_t truth;        /* for a recording: the output's size or a whole multiple, with no jitter */
    uint32_t reserved[8];
} RsrOpenGlTextures;

RsrResult rsr_create_opengl(const RsrSettings *settings, RsrOpenGlLoader loader, RsrContext **context, RsrError *error);
RsrResult rsr_dispatch_opengl(RsrContext *context, const RsrOpenGlTextures *textures, const RsrFrame *frame,
                              RsrError *error);
RsrResult rsr_make_mask_opengl(RsrContext *context, uint32_t opaque, uint32_t colour, uint32_t mask,
                               const RsrMaskSettings *settings, RsrError *error);

/* ---- Vulkan ----
 *
 * A dispatch records into your command buffer, outside any render pass. It never submits or waits. Submit each
 * recording once, in order, to one queue; if you drop one, reset the next frame. It replaces the bound compute pipeline
 * and descriptor set 0, and changes no image's layout. Making a mask is the same, with the mask as its output:
 *
 *   Image    Usage    Layout before and after              Your barriers, at the COMPUTE_SHADER stage
 *   inputs   SAMPLED  SHADER_READ_ONLY_OPTIMAL, or yours   before: to SHADER_READ
 *   output   STORAGE  GENERAL                              before: to SHADER_WRITE; after: from SHADER_WRITE
 */
#ifdef VK_VERSION_1_0

typedef struct RsrVulkanAllocation {
    VkDeviceMemory memory;
    VkDeviceSize offset;
    void *handle; /* yours */
} RsrVulkanAllocation;

/* Device-local memory from your own allocator, for each buffer and each image of optimal tiling. It is never mapped. */
typedef struct RsrVulkanMemory {
    VkResult (*allocate)(void *user, const VkMemoryRequirements *needs, RsrVulkanAllocation *allocation);
    void (*release)(void *user, const RsrVulkanAllocation *allocation);
    void *user;
} RsrVulkanMemory;

typedef struct RsrVulkanDevice {
    PFN_vkGetInstanceProcAddr get_instance_proc_addr;
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;
    uint32_t frames_in_flight;              /* the most dispatches that are recorded but unfinished; 0 means 8 */
    VkPipelineCache pipeline_cache;         /* optional */
    const VkAllocationCallbacks *allocator; /* optional; it must outlive the context */
    RsrVulkanMemory memory;                 /* optional */
    bool float_controls_enabled; /* by Vulkan 1.2 or VK_KHR_shader_float_controls. Halves then round to nearest */
    uint64_t reserved[8];
} RsrVulkanDevice;

typedef struct RsrVulkanImage {
    VkImageView view; /* 2D, of one aspect; VK_NULL_HANDLE for an input that you do not have */
    VkFormat format;  /* the view's */
    RsrSize size;
    VkImageLayout layout; /* optional, for an input that is in GENERAL or a read-only depth layout */
} RsrVulkanImage;

typedef struct RsrVulkanImages {
    RsrVulkanImage colour, depth, motion_vectors, reactive, output;
    RsrVulkanImage exposure, transparency, truth; /* as in RsrOpenGlTextures */
    uint64_t reserved[16];
} RsrVulkanImages;

RsrResult rsr_create_vulkan(const RsrSettings *settings, const RsrVulkanDevice *device, RsrContext **context,
                            RsrError *error);
RsrResult rsr_dispatch_vulkan(RsrContext *context, VkCommandBuffer commands, const RsrVulkanImages *images,
                              const RsrFrame *frame, RsrError *error);
RsrResult rsr_make_mask_vulkan(RsrContext *context, VkCommandBuffer commands, const RsrVulkanImage *opaque,
                               const RsrVulkanImage *colour, const RsrVulkanImage *mask,
                               const RsrMaskSettings *settings, RsrError *error);

#endif

/* ---- Direct3D 12 ----
 *
 * A dispatch records into your direct or compute list. It never executes or waits. Execute each recording once, in
 * order, on one queue; if you drop one, reset the next frame. It replaces the descriptor heaps, the pipeline state and
 * the compute root signature, and changes no image's state. Making a mask is the same, with the mask as its output:
 *
 *   Image    Flags                   State before and after       Your barriers
 *   inputs   any that allow an SRV   NON_PIXEL_SHADER_RESOURCE    before: a transition to it
 *   output   ALLOW_UNORDERED_ACCESS  UNORDERED_ACCESS             before and after: a transition, or a UAV barrier
 */
#if defined(__d3d12_h__) || defined(__vkd3d_d3d12_h__)

/* Resources from your own allocator. `release` gets each back, with the `handle` that you set. */
typedef struct RsrD3D12Memory {
    HRESULT (*create)
    (void *user, D3D12_HEAP_TYPE heap, const D3D12_RESOURCE_DESC *description, D3D12_RESOURCE_STATES state,
     ID3D12Resource **resource, void **handle);
    void (*release)(void *user, ID3D12Resource *resource, void *handle);
    void *user;
} RsrD3D12Memory;

/* Spares later creations the compiler's time. The key is the whole text, which names its compiler and options. Code
 * that `find` gives must last until its next call, or the end of the creation. */
typedef struct RsrShaderCache {
    bool (*find)(void *user, const char *hlsl, D3D12_SHADER_BYTECODE *code);
    void (*keep)(void *user, const char *hlsl, const D3D12_SHADER_BYTECODE *code);
    void *user;
} RsrShaderCache;

typedef struct RsrD3D12Device {
    ID3D12Device *device;      /* it must outlive the context */
    uint32_t frames_in_flight; /* the most dispatches that are recorded but unfinished; 0 means 8 */

    /* Optional: DxcCreateInstance of dxcompiler.dll, for shader model 6 and its 16-bit types. Without it, Windows' own
     * d3dcompiler_47.dll compiles shader model 5.1, with min16float. */
    RsrFunction dxc_create_instance;
    RsrShaderCache cache;  /* optional */
    RsrD3D12Memory memory; /* optional */
    uint64_t reserved[8];
} RsrD3D12Device;

typedef struct RsrD3D12Image {
    ID3D12Resource *resource; /* 2D, of which level 0 is used; NULL for an input that you do not have */
    DXGI_FORMAT format;       /* optional: the view's. Depth and typeless formats have the usual one */
} RsrD3D12Image;

typedef struct RsrD3D12Images {
    RsrD3D12Image colour, depth, motion_vectors, reactive, output;
    RsrD3D12Image exposure, transparency, truth; /* as in RsrOpenGlTextures */
    uint64_t reserved[16];
} RsrD3D12Images;

RsrResult rsr_create_d3d12(const RsrSettings *settings, const RsrD3D12Device *device, RsrContext **context,
                           RsrError *error);
RsrResult rsr_dispatch_d3d12(RsrContext *context, ID3D12GraphicsCommandList *commands, const RsrD3D12Images *images,
                             const RsrFrame *frame, RsrError *error);
RsrResult rsr_make_mask_d3d12(RsrContext *context, ID3D12GraphicsCommandList *commands, const RsrD3D12Image *opaque,
                              const RsrD3D12Image *colour, const RsrD3D12Image *mask, const RsrMaskSettings *settings,
                              RsrError *error);

#endif

#ifdef __cplusplus
}
#endif
#endif
