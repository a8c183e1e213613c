/* The Direct3D 12 back end. Each shader carries its root signature: the `frame` uniform, then one table of all else.
 * Between calls our resources rest in one state, so a recording that is dropped leaves nothing to know. */
#include "d3d12_api.h"

#ifdef HAS_D3D12

#include <stdlib.h>
#include <string.h>

#include "context.h"

#define SAMPLED D3D12_RESOURCE_STATE_NON_PIXEL_SHADER_RESOURCE
#define WRITABLE D3D12_RESOURCE_STATE_UNORDERED_ACCESS
#define WEIGHTS_READ (D3D12_RESOURCE_STATE_VERTEX_AND_CONSTANT_BUFFER | SAMPLED)

static const DXGI_FORMAT FORMATS[FORMAT_COUNT] = {DXGI_FORMAT_R8G8B8A8_UNORM,
                                                  DXGI_FORMAT_R16G16B16A16_FLOAT,
                                                  DXGI_FORMAT_R32G32B32A32_FLOAT,
                                                  DXGI_FORMAT_R16G16B16A16_UNORM,
                                                  DXGI_FORMAT_R10G10B10A2_UNORM,
                                                  DXGI_FORMAT_R11G11B10_FLOAT,
                                                  DXGI_FORMAT_R8_UNORM};

struct Object {
    ID3D12Resource *resource;
    D3D12_RESOURCE_STATES state, resting;
    void *mapped;
    Object *staging; /* of the weights */
    bool borrowed;   /* it is the engine's */
    void *handle;
};

typedef struct {
    ID3D12RootSignature *signature;
    ID3D12PipelineState *state;
} Pipeline;

typedef struct {
    RsrContext base;
    RsrD3D12Device engine;
    ID3D12DescriptorHeap *heap; /* MAX_STEP_USES descriptors for each set */
    D3D12_CPU_DESCRIPTOR_HANDLE first_on_host;
    D3D12_GPU_DESCRIPTOR_HANDLE first_on_device;
    UINT descriptor_bytes;
    Pipeline *pipelines; /* for each of the bundle's shaders; only those in use are made */

    /* During a call. */
    ID3D12GraphicsCommandList *commands;
    bool has_heap;
    RsrD3D12Image images[PICTURE_COUNT]; /* with their views' formats */
} D3D12;

static RsrResult checked(HRESULT result, const char *doing, RsrError *error) {
    if (SUCCEEDED(result)) return RSR_OK;
    return rsr_fail(error, result == E_OUTOFMEMORY ? RSR_ERROR_OUT_OF_MEMORY : RSR_ERROR_DEVICE,
                    "Direct3D failed to %s (HRESULT 0x%08X)", doing, (unsigned)result);
}

static void drop(RsrContext *context, Object *object) {
    const RsrD3D12Memory *memory = &((D3D12 *)context)->engine.memory;
    if (object->staging) drop(context, object->staging);
    if (object->mapped) ID3D12Resource_Unmap(object->resource, 0, NULL);
    if (object->borrowed) memory->release(memory->user, object->resource, object->handle);
    else RELEASE(object->resource);
    free(object);
}

/* A custom heap is one that shaders write and the host reads. It never comes from the engine. */
static RsrResult make_object(D3D12 *self, D3D12_HEAP_TYPE type, const D3D12_RESOURCE_DESC *description,
                             D3D12_RESOURCE_STATES state, Object **made, RsrError *error) {
    const RsrD3D12Memory *memory = &self->engine.memory;
    Object *object = *made = calloc(1, sizeof *object);
    if (!object) return OUT_OF_HOST_MEMORY(error);
    D3D12_HEAP_PROPERTIES heap = {.Type = type};
    if (type == D3D12_HEAP_TYPE_CUSTOM) {
        heap.CPUPageProperty = D3D12_CPU_PAGE_PROPERTY_WRITE_BACK;
        heap.MemoryPoolPreference = D3D12_MEMORY_POOL_L0;
    }
    bool borrowed = memory->create && type != D3D12_HEAP_TYPE_CUSTOM;
    ID3D12Resource *resource = NULL;
    void *handle = NULL;
    HRESULT result =
        borrowed ? memory->create(memory->user, type, description, state, &resource, &handle)
                 : ID3D12Device_CreateCommittedResource(self->engine.device, &heap, D3D12_HEAP_FLAG_NONE, description,
                                                        state, NULL, RESOURCE_ID, (void **)&resource);
    TRY(checked(result, "find memory", error));
    *object = (Object){.resource = resource, .state = state, .resting = state, .borrowed = borrowed, .handle = handle};
    if (type == D3D12_HEAP_TYPE_DEFAULT) return RSR_OK;
    return checked(ID3D12Resource_Map(resource, 0, NULL, &object->mapped), "map memory", error);
}

static RsrResult make_buffer(RsrContext *context, uint32_t buffer, uint64_t size, Object **made, RsrError *error) {
    D3D12 *self = (D3D12 *)context;
    D3D12_RESOURCE_DESC plain =
                            {
                                .Dimension = D3D12_RESOURCE_DIMENSION_BUFFER,
                                .Width = size,
                                .Height = 1,
                                .DepthOrArraySize = 1,
                                .MipLevels = 1,
                                .SampleDesc = {1, 0},
                                .Layout = D3D12_TEXTURE_LAYOUT_ROW_MAJOR,
                            },
                        writable = plain;
    writable.Flags = D3D12_RESOURCE_FLAG_ALLOW_UNORDERED_ACCESS;
    const D3D12_RESOURCE_STATES uploading = D3D12_RESOURCE_STATE_GENERIC_READ, common = D3D12_RESOURCE_STATE_COMMON;
    switch (buffer) {
    case BUFFER_FRAME: return make_object(self, D3D12_HEAP_TYPE_UPLOAD, &plain, uploading, made, error);
    case BUFFER_READBACK: return make_object(self, D3D12_HEAP_TYPE_CUSTOM, &writable, common, made, error);
    case BUFFER_WEIGHTS:
        TRY(make_object(self, D3D12_HEAP_TYPE_DEFAULT, &plain, common, made, error));
        TRY(make_object(self, D3D12_HEAP_TYPE_UPLOAD, &plain, uploading, &(*made)->staging, error));
        memcpy((*made)->staging->mapped, context->weights.bytes, (size_t)size);
        return RSR_OK;
    default: return make_object(self, D3D12_HEAP_TYPE_DEFAULT, &writable, common, made, error);
    }
}

static RsrResult make_image(RsrContext *context, uint32_t format, RsrSize size, Object **made, RsrError *error) {
    D3D12_RESOURCE_DESC description = {
        .Dimension = D3D12_RESOURCE_DIMENSION_TEXTURE2D,
        .Width = size.width,
        .Height = size.height,
        .DepthOrArraySize = 1,
        .MipLevels = 1,
        .Format = FORMATS[format],
        .SampleDesc = {1, 0},
        .Flags = D3D12_RESOURCE_FLAG_ALLOW_UNORDERED_ACCESS,
    };
    return make_object((D3D12 *)context, D3D12_HEAP_TYPE_DEFAULT, &description, SAMPLED, made, error);
}

/* Mapping again brings the host's caches up to date. */
static const void *read_buffer(RsrContext *context, Object *buffer, uint64_t size) {
    (void)context, (void)size;
    const D3D12_RANGE none_written = {0, 0};
    ID3D12Resource_Unmap(buffer->resource, 0, &none_written);
    if (FAILED(ID3D12Resource_Map(buffer->resource, 0, NULL, &buffer->mapped))) buffer->mapped = NULL;
    return buffer->mapped;
}

/* Barriers cost least when they come together. */
typedef struct {
    D3D12_RESOURCE_BARRIER list[BUFFER_COUNT + IMAGE_COUNT + 1];
    UINT count;
} Barriers;

static void change(Barriers *barriers, Object *object, D3D12_RESOURCE_STATES state) {
    if (object->state == state) return;
    D3D12_RESOURCE_BARRIER *barrier = &barriers->list[barriers->count++];
    *barrier = (D3D12_RESOURCE_BARRIER){.Type = D3D12_RESOURCE_BARRIER_TYPE_TRANSITION};
    barrier->Transition = (D3D12_RESOURCE_TRANSITION_BARRIER){object->resource, D3D12_RESOURCE_BARRIER_ALL_SUBRESOURCES,
                                                              object->state, state};
    object->state = state;
}

static void issue(D3D12 *self, const Barriers *barriers) {
    if (barriers->count) ID3D12GraphicsCommandList_ResourceBarrier(self->commands, barriers->count, barriers->list);
}

static void change_now(D3D12 *self, Object *object, D3D12_RESOURCE_STATES state) {
    Barriers barriers = {.count = 0};
    change(&barriers, object, state);
    issue(self, &barriers);
}

static void start(RsrContext *context) {
    D3D12 *self = (D3D12 *)context;
    Object *weights = context->objects.buffers[BUFFER_WEIGHTS];
    change_now(self, weights, D3D12_RESOURCE_STATE_COPY_DEST);
    ID3D12GraphicsCommandList_CopyBufferRegion(self->commands, weights->resource, 0, weights->staging->resource, 0,
                                               context->weights.size);
}

static void write_frame(RsrContext *context, uint64_t offset) {
    char *uniforms = context->objects.buffers[BUFFER_FRAME]->mapped;
    memcpy(uniforms + offset, context->uniform.words, context->bundle.summary.frame_bytes);
}

/* Shaders see any buffer that steps write as writable, so that its parts need no states of their own. */
static D3D12_RESOURCE_STATES state_for(const Binding *binding) {
    uint32_t kind = binding->use->kind;
    if (kind >= KIND_TEXTURE) return kind == KIND_TEXTURE ? SAMPLED : WRITABLE;
    if (binding->range.buffer == BUFFER_WEIGHTS) return (D3D12_RESOURCE_STATES)WEIGHTS_READ;
    return kind == KIND_UNIFORM ? D3D12_RESOURCE_STATE_VERTEX_AND_CONSTANT_BUFFER : WRITABLE;
}

static D3D12_GPU_VIRTUAL_ADDRESS address_of(const Binding *binding) {
    return ID3D12Resource_GetGPUVirtualAddress(binding->object->resource) + binding->range.offset;
}

static void describe_buffer(ID3D12Device *device, const Binding *binding, D3D12_CPU_DESCRIPTOR_HANDLE place) {
    ID3D12Resource *resource = binding->object->resource;
    UINT64 first = binding->range.offset / 4;
    UINT words = (UINT)(binding->range.size / 4);
    if (binding->use->kind == KIND_UNIFORM) {
        D3D12_CONSTANT_BUFFER_VIEW_DESC view = {address_of(binding), (UINT)aligned(binding->range.size)};
        ID3D12Device_CreateConstantBufferView(device, &view, place);
    } else if (state_for(binding) == WRITABLE) {
        D3D12_UNORDERED_ACCESS_VIEW_DESC view = {.Format = DXGI_FORMAT_R32_TYPELESS,
                                                 .ViewDimension = D3D12_UAV_DIMENSION_BUFFER};
        view.Buffer = (D3D12_BUFFER_UAV){first, words, 0, 0, D3D12_BUFFER_UAV_FLAG_RAW};
        ID3D12Device_CreateUnorderedAccessView(device, resource, NULL, &view, place);
    } else {
        D3D12_SHADER_RESOURCE_VIEW_DESC view = {.Format = DXGI_FORMAT_R32_TYPELESS,
                                                .ViewDimension = D3D12_SRV_DIMENSION_BUFFER,
                                                .Shader4ComponentMapping = D3D12_DEFAULT_SHADER_4_COMPONENT_MAPPING};
        view.Buffer = (D3D12_BUFFER_SRV){first, words, 0, D3D12_BUFFER_SRV_FLAG_RAW};
        ID3D12Device_CreateShaderResourceView(device, resource, &view, place);
    }
}

static void describe_image(ID3D12Device *device, const Binding *binding, D3D12_CPU_DESCRIPTOR_HANDLE place) {
    RsrD3D12Image image = binding->object ? (RsrD3D12Image){binding->object->resource, FORMATS[binding->format]}
                                          : *(const RsrD3D12Image *)binding->picture->given;
    if (binding->use->kind == KIND_IMAGE) {
        D3D12_UNORDERED_ACCESS_VIEW_DESC view = {.Format = image.format,
                                                 .ViewDimension = D3D12_UAV_DIMENSION_TEXTURE2D};
        view.Texture2D = (D3D12_TEX2D_UAV){0, 0};
        ID3D12Device_CreateUnorderedAccessView(device, image.resource, NULL, &view, place);
    } else {
        D3D12_SHADER_RESOURCE_VIEW_DESC view = {.Format = image.format,
                                                .ViewDimension = D3D12_SRV_DIMENSION_TEXTURE2D,
                                                .Shader4ComponentMapping = D3D12_DEFAULT_SHADER_4_COMPONENT_MAPPING};
        view.Texture2D = (D3D12_TEX2D_SRV){0, 1, 0, 0};
        ID3D12Device_CreateShaderResourceView(device, image.resource, &view, place);
    }
}

static void launch(RsrContext *context, const Launch *launch) {
    D3D12 *self = (D3D12 *)context;
    ID3D12GraphicsCommandList *commands = self->commands;
    UINT64 table = (UINT64)launch->set * MAX_STEP_USES * self->descriptor_bytes;
    D3D12_CPU_DESCRIPTOR_HANDLE place = {self->first_on_host.ptr + (SIZE_T)table};
    Barriers barriers = {.list = {{.Type = D3D12_RESOURCE_BARRIER_TYPE_UAV}}, .count = 1};
    for (const Binding *binding = &launch->bindings[1]; binding < launch->bindings + launch->count; binding++) {
        if (binding->object) change(&barriers, binding->object, state_for(binding));
        if (launch->writes_set)
            (binding->use->kind < KIND_TEXTURE ? describe_buffer : describe_image)(self->engine.device, binding, place);
        place.ptr += self->descriptor_bytes;
    }
    issue(self, &barriers);
    if (!self->has_heap) ID3D12GraphicsCommandList_SetDescriptorHeaps(commands, 1, &self->heap);
    self->has_heap = true;
    ID3D12GraphicsCommandList_SetComputeRootSignature(commands, self->pipelines[launch->shader].signature);
    ID3D12GraphicsCommandList_SetPipelineState(commands, self->pipelines[launch->shader].state);
    ID3D12GraphicsCommandList_SetComputeRootConstantBufferView(commands, 0, address_of(&launch->bindings[0]));
    ID3D12GraphicsCommandList_SetComputeRootDescriptorTable(
        commands, 1, (D3D12_GPU_DESCRIPTOR_HANDLE){self->first_on_device.ptr + table});
    ID3D12GraphicsCommandList_Dispatch(commands, launch->across, launch->down, 1);
}

static RsrResult make_pipeline(D3D12 *self, D3D12_SHADER_BYTECODE code, Pipeline *pipeline, RsrError *error) {
    ID3D12Device *device = self->engine.device;
    TRY(checked(ID3D12Device_CreateRootSignature(device, 0, code.pShaderBytecode, code.BytecodeLength,
                                                 ROOT_SIGNATURE_ID, (void **)&pipeline->signature),
                "read a shader's root signature", error));
    D3D12_COMPUTE_PIPELINE_STATE_DESC description = {.pRootSignature = pipeline->signature, .CS = code};
    return checked(
        ID3D12Device_CreateComputePipelineState(device, &description, PIPELINE_STATE_ID, (void **)&pipeline->state),
        "make a pipeline", error);
}

/* Cached code that the device refuses is compiled anew. */
static RsrResult find_or_compile(D3D12 *self, const char *hlsl, Pipeline *pipeline, RsrError *error) {
    const RsrShaderCache *cache = &self->engine.cache;
    D3D12_SHADER_BYTECODE code = {NULL, 0};
    if (cache->find && cache->find(cache->user, hlsl, &code)) {
        if (make_pipeline(self, code, pipeline, error) == RSR_OK) return RSR_OK;
        RELEASE(pipeline->signature);
        *pipeline = (Pipeline){NULL, NULL};
    }
    ID3DBlob *blob = NULL;
    RsrResult result = rsr_compile_hlsl(hlsl, self->engine.dxc_create_instance, &blob, error);
    if (result == RSR_OK) {
        code = (D3D12_SHADER_BYTECODE){ID3D10Blob_GetBufferPointer(blob), ID3D10Blob_GetBufferSize(blob)};
        result = make_pipeline(self, code, pipeline, error);
    }
    if (result == RSR_OK && cache->keep) cache->keep(cache->user, hlsl, &code);
    RELEASE(blob);
    return result;
}

static RsrResult make_step(RsrContext *context, const Step *step, uint32_t first_set, RsrError *error) {
    D3D12 *self = (D3D12 *)context;
    (void)first_set;
    if (self->pipelines[step->shader].state) return RSR_OK;
    const char *dxc_line = context->precision == RSR_PRECISION_HALF ? rsr_dxc_half_line : rsr_dxc_line;
    const char *line = self->engine.dxc_create_instance ? dxc_line : rsr_fxc_line;
    size_t size, length = strlen(line);
    char *code = rsr_shader_code(&context->bundle, &context->bundle.shaders[step->shader], context->choices, &size);
    char *hlsl = code ? malloc(length + size + 1) : NULL;
    if (hlsl) {
        memcpy(hlsl, line, length);
        memcpy(hlsl + length, code, size + 1);
    }
    RsrResult result =
        hlsl ? find_or_compile(self, hlsl, &self->pipelines[step->shader], error) : OUT_OF_HOST_MEMORY(error);
    free(code);
    free(hlsl);
    return result;
}

static void release(RsrContext *context) {
    D3D12 *self = (D3D12 *)context;
    for (uint32_t i = 0; self->pipelines && i < context->bundle.count.shaders; i++) {
        RELEASE(self->pipelines[i].state);
        RELEASE(self->pipelines[i].signature);
    }
    free(self->pipelines);
    RELEASE(self->heap);
}

static const Backend DIRECT3D = {make_step, make_buffer, make_image,  drop,  read_buffer,
                                 release,   start,       write_frame, launch};

static bool has_float16(const RsrD3D12Device *engine) {
    D3D12_FEATURE_DATA_D3D12_OPTIONS options = {0};
    D3D12_FEATURE_DATA_D3D12_OPTIONS4 options4 = {0};
    if (engine->dxc_create_instance)
        ID3D12Device_CheckFeatureSupport(engine->device, D3D12_FEATURE_D3D12_OPTIONS4, &options4, sizeof options4);
    else ID3D12Device_CheckFeatureSupport(engine->device, D3D12_FEATURE_D3D12_OPTIONS, &options, sizeof options);
    return options4.Native16BitShaderOpsSupported ||
           options.MinPrecisionSupport & D3D12_SHADER_MIN_PRECISION_SUPPORT_16_BIT;
}

/* Those of feature level 11_0. */
static Limits read_limits(const RsrD3D12Device *engine) {
    return (Limits){
        .range = {1 << 16, 1 << 29},
        .shared_bytes = 1 << 15,
        .group_size = 1024,
        .groups = {65535, 65535},
        .image_side = 16384,
        .storage_buffers = 8,
        .images = 8,
        .outputs = 8,
        .float16 = has_float16(engine),
    };
}

static RsrResult set_up(D3D12 *self, const RsrSettings *settings, const RsrD3D12Device *device, RsrError *error) {
    RsrContext *context = &self->base;
    TRY(CHECK_RESERVED(device, error));
    if (!device->memory.create != !device->memory.release)
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "give memory both of its functions, or neither");
    self->engine = *device;
    *context = (RsrContext){
        .backend = &DIRECT3D, .api = RSR_API_D3D12, .limits = read_limits(device), .slots = device->frames_in_flight};
    TRY(rsr_open(context, settings, error));
    self->pipelines = calloc(context->bundle.count.shaders, sizeof *self->pipelines);
    if (!self->pipelines) return OUT_OF_HOST_MEMORY(error);
    D3D12_DESCRIPTOR_HEAP_DESC heap = {D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV, context->set_count * MAX_STEP_USES,
                                       D3D12_DESCRIPTOR_HEAP_FLAG_SHADER_VISIBLE, 0};
    TRY(checked(ID3D12Device_CreateDescriptorHeap(device->device, &heap, DESCRIPTOR_HEAP_ID, (void **)&self->heap),
                "make a descriptor heap", error));
    self->heap->lpVtbl->GetCPUDescriptorHandleForHeapStart(self->heap, &self->first_on_host);
    self->heap->lpVtbl->GetGPUDescriptorHandleForHeapStart(self->heap, &self->first_on_device);
    self->descriptor_bytes = ID3D12Device_GetDescriptorHandleIncrementSize(device->device, heap.Type);
    return RSR_OK;
}

RsrResult rsr_create_d3d12(const RsrSettings *settings, const RsrD3D12Device *device, RsrContext **context,
                           RsrError *error) {
    if (context) *context = NULL;
    if (!context || !device || !device->device)
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "give the device and the context's address");
    D3D12 *self = calloc(1, sizeof *self);
    if (!self) return OUT_OF_HOST_MEMORY(error);
    return rsr_finish_creation(&self->base, set_up(self, settings, device, error), settings, context, error);
}

static DXGI_FORMAT usual_view(DXGI_FORMAT format, bool srgb) {
    switch (format) {
    case DXGI_FORMAT_D32_FLOAT:
    case DXGI_FORMAT_R32_TYPELESS: return DXGI_FORMAT_R32_FLOAT;
    case DXGI_FORMAT_D32_FLOAT_S8X24_UINT:
    case DXGI_FORMAT_R32G8X24_TYPELESS: return DXGI_FORMAT_R32_FLOAT_X8X24_TYPELESS;
    case DXGI_FORMAT_D24_UNORM_S8_UINT:
    case DXGI_FORMAT_R24G8_TYPELESS: return DXGI_FORMAT_R24_UNORM_X8_TYPELESS;
    case DXGI_FORMAT_D16_UNORM: return DXGI_FORMAT_R16_UNORM;
    case DXGI_FORMAT_R32G32B32A32_TYPELESS: return DXGI_FORMAT_R32G32B32A32_FLOAT;
    case DXGI_FORMAT_R16G16B16A16_TYPELESS: return DXGI_FORMAT_R16G16B16A16_FLOAT;
    case DXGI_FORMAT_R32G32_TYPELESS: return DXGI_FORMAT_R32G32_FLOAT;
    case DXGI_FORMAT_R16G16_TYPELESS: return DXGI_FORMAT_R16G16_FLOAT;
    case DXGI_FORMAT_R10G10B10A2_TYPELESS: return DXGI_FORMAT_R10G10B10A2_UNORM;
    case DXGI_FORMAT_R8G8B8A8_TYPELESS: return srgb ? DXGI_FORMAT_R8G8B8A8_UNORM_SRGB : DXGI_FORMAT_R8G8B8A8_UNORM;
    case DXGI_FORMAT_B8G8R8A8_TYPELESS: return srgb ? DXGI_FORMAT_B8G8R8A8_UNORM_SRGB : DXGI_FORMAT_B8G8R8A8_UNORM;
    case DXGI_FORMAT_B8G8R8X8_TYPELESS: return srgb ? DXGI_FORMAT_B8G8R8X8_UNORM_SRGB : DXGI_FORMAT_B8G8R8X8_UNORM;
    case DXGI_FORMAT_R8G8_TYPELESS: return DXGI_FORMAT_R8G8_UNORM;
    case DXGI_FORMAT_R8_TYPELESS: return DXGI_FORMAT_R8_UNORM;
    default: return format;
    }
}

static RsrResult inspect(D3D12 *self, uint32_t role, RsrD3D12Image image, Picture *picture, RsrError *error) {
    const char *what = rsr_picture_names[role];
    D3D12_RESOURCE_DESC description;
    image.resource->lpVtbl->GetDesc(image.resource, &description);
    if (description.Dimension != D3D12_RESOURCE_DIMENSION_TEXTURE2D || description.SampleDesc.Count != 1)
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "%s is multisampled or not 2D; resolve it into a 2D texture", what);
    if (role == ROLE_TARGET && !(description.Flags & D3D12_RESOURCE_FLAG_ALLOW_UNORDERED_ACCESS))
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "shaders cannot write output; make it with ALLOW_UNORDERED_ACCESS");
    if (role != ROLE_TARGET && description.Flags & D3D12_RESOURCE_FLAG_DENY_SHADER_RESOURCE)
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "shaders cannot read %s; make it without DENY_SHADER_RESOURCE",
                        what);
    bool is_colour = role == ROLE_SOURCE || role == ROLE_OPAQUE || role == ROLE_TRUTH;
    DXGI_FORMAT format =
        usual_view(image.format ? image.format : description.Format, is_colour && self->base.options.srgb);
    if (format == DXGI_FORMAT_R16_TYPELESS && role == ROLE_DEPTH) format = DXGI_FORMAT_R16_UNORM;
    if (format == DXGI_FORMAT_R16_TYPELESS)
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "%s may hold halves or integers; give its view's format", what);
    self->images[role] = (RsrD3D12Image){image.resource, format};
    *picture = (Picture){
        .given = &self->images[role],
        .identity = (uintptr_t)image.resource,
        .size = {(uint32_t)description.Width, description.Height},
        .srgb = format == DXGI_FORMAT_R8G8B8A8_UNORM_SRGB || format == DXGI_FORMAT_B8G8R8A8_UNORM_SRGB ||
                format == DXGI_FORMAT_B8G8R8X8_UNORM_SRGB,
    };
    while (picture->format < FORMAT_OTHER && FORMATS[picture->format] != format) picture->format++;
    return RSR_OK;
}

static RsrResult begin(D3D12 *self, ID3D12GraphicsCommandList *commands, const RsrD3D12Image *const *images,
                       Picture *pictures, RsrError *error) {
    self->commands = commands;
    self->has_heap = false;
    for (uint32_t role = 0; role < PICTURE_COUNT; role++) {
        pictures[role] = (Picture){.given = NULL};
        if (images[role] && images[role]->resource && rsr_takes_picture(&self->base, role))
            TRY(inspect(self, role, *images[role], &pictures[role], error));
    }
    return RSR_OK;
}

static RsrResult end(D3D12 *self, RsrResult result) {
    Object **buffers = self->base.objects.buffers, **images = self->base.objects.images;
    Barriers barriers = {.count = 0};
    for (int i = 0; i < BUFFER_COUNT; i++)
        if (buffers[i]) change(&barriers, buffers[i], buffers[i]->resting);
    for (int i = 0; i < IMAGE_COUNT; i++)
        if (images[i]) change(&barriers, images[i], images[i]->resting);
    issue(self, &barriers);
    return result;
}

RsrResult rsr_dispatch_d3d12(RsrContext *context, ID3D12GraphicsCommandList *commands, const RsrD3D12Images *images,
                             const RsrFrame *frame, RsrError *error) {
    if (!context || context->backend != &DIRECT3D || !commands || !images || !frame)
        return rsr_fail(error, RSR_ERROR_ARGUMENT,
                        "give a context from rsr_create_d3d12, commands, images and a frame");
    const RsrD3D12Image *const given[PICTURE_COUNT] = BY_ROLE(&images);
    Picture pictures[PICTURE_COUNT];
    TRY(CHECK_RESERVED(images, error));
    TRY(begin((D3D12 *)context, commands, given, pictures, error));
    return end((D3D12 *)context, rsr_dispatch(context, pictures, frame, error));
}

RsrResult rsr_make_mask_d3d12(RsrContext *context, ID3D12GraphicsCommandList *commands, const RsrD3D12Image *opaque,
                              const RsrD3D12Image *colour, const RsrD3D12Image *mask, const RsrMaskSettings *settings,
                              RsrError *error) {
    if (!context || context->backend != &DIRECT3D || !commands || !settings)
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "give a context from rsr_create_d3d12, commands and settings");
    const RsrD3D12Image *const given[PICTURE_COUNT] = {
        [ROLE_SOURCE] = colour, [ROLE_TARGET] = mask, [ROLE_OPAQUE] = opaque};
    Picture pictures[PICTURE_COUNT];
    TRY(begin((D3D12 *)context, commands, given, pictures, error));
    return end((D3D12 *)context, rsr_make_mask(context, pictures, settings, error));
}

#endif
