/* Each slot has its own images, staging buffers and command list. Depth is typeless, as a game's is. */
#include "../src/d3d12_api.h"

#include <string.h>

#include "host.h"
#include "platform.h"
#include "shader_folder.h"

#ifndef _WIN32
#include <vkd3d_utils.h>
#define NEW_EVENT() vkd3d_create_event()
#define WAIT_FOR(event) vkd3d_wait_event(event, VKD3D_INFINITE)
#define CLOSE_EVENT(event) vkd3d_destroy_event(event)
#else
#define NEW_EVENT() CreateEventW(NULL, FALSE, FALSE, NULL)
#define WAIT_FOR(event) WaitForSingleObject(event, INFINITE)
#define CLOSE_EVENT(event) CloseHandle(event)
#endif

#define ALLOCATOR_ID GUID_OF(0x6102DEE4, 0xAF59, 0x4B09, 0xB9, 0x99, 0xB4, 0x4D, 0x73, 0xF0, 0x9B, 0x24)
#define DEVICE_ID GUID_OF(0x189819F1, 0x1DB6, 0x4B57, 0xBE, 0x54, 0x18, 0x21, 0x33, 0x9B, 0x85, 0xF7)
#define FENCE_ID GUID_OF(0x0A753DCF, 0xC4D8, 0x4B91, 0xAD, 0xF6, 0xBE, 0x5A, 0x60, 0xD9, 0x5A, 0x76)
#define LIST_ID GUID_OF(0x5B160D0F, 0xAC1B, 0x4185, 0x8B, 0xA8, 0xB3, 0xAE, 0x42, 0xA5, 0xA4, 0x55)
#define QUERY_HEAP_ID GUID_OF(0x0D9658AE, 0xED45, 0x469E, 0xA6, 0x1D, 0x97, 0x0E, 0xC5, 0x83, 0xCA, 0xB4)
#define QUEUE_ID GUID_OF(0x0EC870A6, 0x5D7E, 0x4C22, 0x8C, 0xFC, 0x5B, 0xAA, 0xE0, 0x76, 0x16, 0xED)

#define SAMPLED D3D12_RESOURCE_STATE_NON_PIXEL_SHADER_RESOURCE
#define WRITABLE D3D12_RESOURCE_STATE_UNORDERED_ACCESS

static const DXGI_FORMAT FORMATS[PLANE_FORMAT_COUNT] = {
    DXGI_FORMAT_R8G8B8A8_UNORM,     DXGI_FORMAT_R16G16B16A16_FLOAT, DXGI_FORMAT_R32G32B32A32_FLOAT,
    DXGI_FORMAT_R16G16B16A16_UNORM, DXGI_FORMAT_R10G10B10A2_UNORM,  DXGI_FORMAT_R11G11B10_FLOAT,
    DXGI_FORMAT_R32_TYPELESS,       DXGI_FORMAT_R32G32_FLOAT,       DXGI_FORMAT_R8_UNORM,
    DXGI_FORMAT_R8G8B8A8_UNORM_SRGB};

typedef struct {
    ID3D12Resource *image, *staging;
} Plane;

static RsrD3D12Device engine;
static ID3D12CommandQueue *queue;
static ID3D12Fence *fence;
static ID3D12QueryHeap *queries;
static ID3D12Resource *ticks;
static HANDLE event;
static UINT64 submitted;
static int lent;
static Images images;
static struct {
    Plane planes[PLANE_COUNT];
    ID3D12CommandAllocator *allocator;
    ID3D12GraphicsCommandList *commands;
    UINT64 number;
    RsrSize output;
} slots[MAX_SLOTS];

static void check(HRESULT result, const char *doing) {
    if (FAILED(result)) fail("Direct3D failed to %s (HRESULT 0x%08X)", doing, (unsigned)result);
}

static ID3D12Resource *make_resource(D3D12_HEAP_TYPE type, const D3D12_RESOURCE_DESC *description,
                                     D3D12_RESOURCE_STATES state) {
    D3D12_HEAP_PROPERTIES heap = {.Type = type};
    ID3D12Resource *resource;
    check(ID3D12Device_CreateCommittedResource(engine.device, &heap, D3D12_HEAP_FLAG_NONE, description, state, NULL,
                                               RESOURCE_ID, (void **)&resource),
          "find memory for frames of this size");
    return resource;
}

static ID3D12Resource *make_buffer(bool readback, size_t size) {
    D3D12_RESOURCE_DESC description = {
        D3D12_RESOURCE_DIMENSION_BUFFER, 0, size, 1, 1, 1, DXGI_FORMAT_UNKNOWN, {1, 0}, D3D12_TEXTURE_LAYOUT_ROW_MAJOR,
        D3D12_RESOURCE_FLAG_NONE};
    return readback ? make_resource(D3D12_HEAP_TYPE_READBACK, &description, D3D12_RESOURCE_STATE_COPY_DEST)
                    : make_resource(D3D12_HEAP_TYPE_UPLOAD, &description, D3D12_RESOURCE_STATE_GENERIC_READ);
}

static bool find_shader(void *user, const char *hlsl, D3D12_SHADER_BYTECODE *code) {
    size_t size = 0;
    const void *bytes = find_in_folder(user, hlsl, &size);
    *code = (D3D12_SHADER_BYTECODE){bytes, size};
    return bytes != NULL;
}

static void keep_shader(void *user, const char *hlsl, const D3D12_SHADER_BYTECODE *code) {
    keep_in_folder(user, hlsl, code->pShaderBytecode, code->BytecodeLength);
}

static const char *open_device(const Device *wanted) {
    static ShaderFolder folder;
    if (wanted->number > 0) fail("Direct3D takes the system's first device; leave out --device");
    check(D3D12CreateDevice(NULL, D3D_FEATURE_LEVEL_11_0, DEVICE_ID, (void **)&engine.device), "find a device");
    ID3D12Device *device = engine.device;
    engine.frames_in_flight = MAX_SLOTS;
    engine.dxc_create_instance = wanted->dxc ? find_function(wanted->dxc, "DxcCreateInstance") : NULL;
    if (wanted->dxc && !engine.dxc_create_instance) fail("%s is not dxcompiler.dll; check the path", wanted->dxc);
    folder = (ShaderFolder){wanted->cache, wanted->compiler, NULL};
    if (wanted->cache) engine.cache = (RsrShaderCache){find_shader, keep_shader, &folder};
    D3D12_COMMAND_QUEUE_DESC direct = {.Type = D3D12_COMMAND_LIST_TYPE_DIRECT};
    D3D12_QUERY_HEAP_DESC timestamps = {D3D12_QUERY_HEAP_TYPE_TIMESTAMP, 2 * MAX_SLOTS, 0};
    check(ID3D12Device_CreateCommandQueue(device, &direct, QUEUE_ID, (void **)&queue), "make a queue");
    check(ID3D12Device_CreateFence(device, 0, D3D12_FENCE_FLAG_NONE, FENCE_ID, (void **)&fence), "make a fence");
    check(ID3D12Device_CreateQueryHeap(device, &timestamps, QUERY_HEAP_ID, (void **)&queries), "make a query heap");
    ticks = make_buffer(true, 2 * MAX_SLOTS * sizeof(UINT64));
    event = NEW_EVENT();
    for (int slot = 0; slot < MAX_SLOTS; slot++) {
        check(ID3D12Device_CreateCommandAllocator(device, direct.Type, ALLOCATOR_ID, (void **)&slots[slot].allocator),
              "make an allocator");
        check(ID3D12Device_CreateCommandList(device, 0, direct.Type, slots[slot].allocator, NULL, LIST_ID,
                                             (void **)&slots[slot].commands),
              "make a command list");
        check(ID3D12GraphicsCommandList_Close(slots[slot].commands), "record");
    }
    return "Direct3D 12";
}

static HRESULT lend_resource(void *user, D3D12_HEAP_TYPE heap, const D3D12_RESOURCE_DESC *description,
                             D3D12_RESOURCE_STATES state, ID3D12Resource **resource, void **handle) {
    *handle = *resource = make_resource(heap, description, state);
    ++*(int *)user;
    return S_OK;
}

static void take_back(void *user, ID3D12Resource *resource, void *handle) {
    if (handle != resource) fail("a resource came back with another's handle");
    RELEASE(resource);
    --*(int *)user;
}

static RsrResult create(RsrSettings settings, bool lend, RsrContext **context, RsrError *error) {
    RsrD3D12Device device = engine;
    if (lend) device.memory = (RsrD3D12Memory){lend_resource, take_back, &lent};
    RsrResult result = rsr_create_d3d12(&settings, &device, context, error);
    if (result == RSR_OK && lend && !lent) fail("the context borrowed no memory");
    return result;
}

static void free_images(void) {
    for (uint32_t slot = 0; slot < images.slots; slot++)
        for (Plane *plane = slots[slot].planes; plane < slots[slot].planes + PLANE_COUNT; plane++) {
            RELEASE(plane->image);
            RELEASE(plane->staging);
        }
}

static UINT row_pitch(int plane, RsrSize size) {
    const UINT unit = D3D12_TEXTURE_DATA_PITCH_ALIGNMENT;
    return ((UINT)pixel_bytes(&images, plane) * size.width + unit - 1) / unit * unit;
}

static void make_images(const Images *wanted) {
    free_images();
    images = *wanted;
    for (uint32_t slot = 0; slot < images.slots; slot++)
        for (int i = 0; i < PLANE_COUNT; i++) {
            RsrSize size = image_size(&images, i);
            D3D12_RESOURCE_FLAGS flags =
                i < INPUT_COUNT ? D3D12_RESOURCE_FLAG_NONE : D3D12_RESOURCE_FLAG_ALLOW_UNORDERED_ACCESS;
            D3D12_RESOURCE_DESC description = {D3D12_RESOURCE_DIMENSION_TEXTURE2D,
                                               0,
                                               size.width,
                                               size.height,
                                               1,
                                               1,
                                               FORMATS[plane_format(&images, i)],
                                               {1, 0},
                                               D3D12_TEXTURE_LAYOUT_UNKNOWN,
                                               flags};
            slots[slot].planes[i] = (Plane){make_resource(D3D12_HEAP_TYPE_DEFAULT, &description,
                                                          i == OUTPUT ? D3D12_RESOURCE_STATE_COPY_SOURCE : SAMPLED),
                                            make_buffer(i == OUTPUT, (size_t)row_pitch(i, size) * size.height)};
        }
}

static void change(ID3D12GraphicsCommandList *commands, const Plane *plane, D3D12_RESOURCE_STATES from,
                   D3D12_RESOURCE_STATES to) {
    D3D12_RESOURCE_BARRIER barrier = {.Type = D3D12_RESOURCE_BARRIER_TYPE_TRANSITION};
    barrier.Transition =
        (D3D12_RESOURCE_TRANSITION_BARRIER){plane->image, D3D12_RESOURCE_BARRIER_ALL_SUBRESOURCES, from, to};
    ID3D12GraphicsCommandList_ResourceBarrier(commands, 1, &barrier);
}

/* Between the image and its staging buffer, whichever way the plane goes. */
static void copy(ID3D12GraphicsCommandList *commands, const Plane *planes, int i, RsrSize size) {
    D3D12_TEXTURE_COPY_LOCATION image = {.pResource = planes[i].image,
                                         .Type = D3D12_TEXTURE_COPY_TYPE_SUBRESOURCE_INDEX};
    D3D12_TEXTURE_COPY_LOCATION staging = {.pResource = planes[i].staging,
                                           .Type = D3D12_TEXTURE_COPY_TYPE_PLACED_FOOTPRINT};
    staging.PlacedFootprint.Footprint = (D3D12_SUBRESOURCE_FOOTPRINT){FORMATS[plane_format(&images, i)], size.width,
                                                                      size.height, 1, row_pitch(i, size)};
    D3D12_BOX part = {0, 0, 0, size.width, size.height, 1};
    bool out = i == OUTPUT;
    if (out) change(commands, &planes[i], WRITABLE, D3D12_RESOURCE_STATE_COPY_SOURCE);
    else change(commands, &planes[i], SAMPLED, D3D12_RESOURCE_STATE_COPY_DEST);
    ID3D12GraphicsCommandList_CopyTextureRegion(commands, out ? &staging : &image, 0, 0, 0, out ? &image : &staging,
                                                &part);
    if (!out) change(commands, &planes[i], D3D12_RESOURCE_STATE_COPY_DEST, SAMPLED);
}

/* Between the staging buffer and tight rows, likewise. */
static void move_rows(const Plane *planes, int i, RsrSize size, char *rows) {
    size_t length = pixel_bytes(&images, i) * size.width;
    char *mapped;
    check(ID3D12Resource_Map(planes[i].staging, 0, NULL, (void **)&mapped), "map memory");
    for (size_t row = 0; row < size.height; row++, rows += length, mapped += row_pitch(i, size))
        memcpy(i == OUTPUT ? rows : mapped, i == OUTPUT ? mapped : rows, length);
    ID3D12Resource_Unmap(planes[i].staging, 0, NULL);
}

static RsrResult submit(RsrContext *context, uint32_t slot, Submission submission, RsrError *error) {
    const Plane *planes = slots[slot].planes;
    ID3D12GraphicsCommandList *commands = slots[slot].commands;
    check(ID3D12CommandAllocator_Reset(slots[slot].allocator), "record");
    check(ID3D12GraphicsCommandList_Reset(commands, slots[slot].allocator, NULL), "record");
    RsrD3D12Image given[PLANE_COUNT] = {
        [OUTPUT] = {.resource = planes[OUTPUT].image}, [MADE_MASK] = {.resource = planes[MADE_MASK].image}};
    for (int i = 0; i < INPUT_COUNT; i++) {
        if (!submission.inputs[i]) continue;
        RsrSize size = plane_size(&images, i, &submission.frame);
        move_rows(planes, i, size, submission.inputs[i]);
        copy(commands, planes, i, size);
        given[i].resource = planes[i].image;
    }
    RsrResult result = RSR_OK;
    if (submission.inputs[OPAQUE_COLOUR]) {
        change(commands, &planes[MADE_MASK], SAMPLED, WRITABLE);
        result = rsr_make_mask_d3d12(context, commands, &given[OPAQUE_COLOUR], &given[COLOUR], &given[MADE_MASK],
                                     &submission.mask, error);
        change(commands, &planes[MADE_MASK], WRITABLE, SAMPLED);
    }
    change(commands, &planes[OUTPUT], D3D12_RESOURCE_STATE_COPY_SOURCE, WRITABLE);
    RsrD3D12Images all = BY_PLANE(given, submission.inputs);
    ID3D12GraphicsCommandList_EndQuery(commands, queries, D3D12_QUERY_TYPE_TIMESTAMP, 2 * slot);
    if (result == RSR_OK) result = rsr_dispatch_d3d12(context, commands, &all, &submission.frame, error);
    ID3D12GraphicsCommandList_EndQuery(commands, queries, D3D12_QUERY_TYPE_TIMESTAMP, 2 * slot + 1);
    ID3D12GraphicsCommandList_ResolveQueryData(commands, queries, D3D12_QUERY_TYPE_TIMESTAMP, 2 * slot, 2, ticks,
                                               2 * slot * sizeof(UINT64));
    slots[slot].output = submission.frame.output_size;
    if (result == RSR_OK) copy(commands, planes, OUTPUT, slots[slot].output);
    check(ID3D12GraphicsCommandList_Close(commands), "record");
    if (result != RSR_OK) return result;
    ID3D12CommandList *list = (ID3D12CommandList *)commands;
    ID3D12CommandQueue_ExecuteCommandLists(queue, 1, &list);
    check(ID3D12CommandQueue_Signal(queue, fence, slots[slot].number = ++submitted), "execute");
    return RSR_OK;
}

static double collect(uint32_t slot, void *output) {
    check(ID3D12Fence_SetEventOnCompletion(fence, slots[slot].number, event), "finish a frame");
    WAIT_FOR(event);
    move_rows(slots[slot].planes, OUTPUT, slots[slot].output, output);
    UINT64 *stamps, per_second = 0;
    check(ID3D12Resource_Map(ticks, 0, NULL, (void **)&stamps), "read the time");
    double elapsed = (double)(stamps[2 * slot + 1] - stamps[2 * slot]);
    ID3D12Resource_Unmap(ticks, 0, NULL);
    return SUCCEEDED(ID3D12CommandQueue_GetTimestampFrequency(queue, &per_second)) ? 1e3 * elapsed / (double)per_second
                                                                                   : -1;
}

static void close_device(void) {
    if (lent) fail("%d resources were not given back", lent);
    free_images();
    for (int slot = 0; slot < MAX_SLOTS; slot++) {
        RELEASE(slots[slot].commands);
        RELEASE(slots[slot].allocator);
    }
    RELEASE(ticks);
    RELEASE(queries);
    RELEASE(fence);
    RELEASE(queue);
    CLOSE_EVENT(event);
    if (RELEASE(engine.device)) fail("objects of the device were not released");
}

const Host D3D12_HOST = {open_device, create, make_images, submit, collect, close_device};
