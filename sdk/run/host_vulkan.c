/* Each slot has its own images, staging buffers, command buffer and fence. */
#include <string.h>

#include "vulkan_device.h"

typedef struct {
    RsrVulkanImage described;
    VkImage image;
    VkBuffer staging;
    VkDeviceMemory image_memory, staging_memory;
    void *mapped;
} Plane;

/* A use of an image, as a barrier sees it. */
typedef struct {
    VkImageLayout layout;
    VkPipelineStageFlags stage;
    VkAccessFlags access;
} Use;

static const Use DISCARDED = {VK_IMAGE_LAYOUT_UNDEFINED, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0};
static const Use UPLOADED = {VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, VK_PIPELINE_STAGE_TRANSFER_BIT,
                             VK_ACCESS_TRANSFER_WRITE_BIT};
static const Use SAMPLED = {VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                            VK_ACCESS_SHADER_READ_BIT};
static const Use STORED = {VK_IMAGE_LAYOUT_GENERAL, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_WRITE_BIT};
static const Use DOWNLOADED = {VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, VK_PIPELINE_STAGE_TRANSFER_BIT,
                               VK_ACCESS_TRANSFER_READ_BIT};
static const VkImageSubresourceRange WHOLE_IMAGE = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

static const VkFormat FORMATS[PLANE_FORMAT_COUNT] = {VK_FORMAT_R8G8B8A8_UNORM,
                                                     VK_FORMAT_R16G16B16A16_SFLOAT,
                                                     VK_FORMAT_R32G32B32A32_SFLOAT,
                                                     VK_FORMAT_R16G16B16A16_UNORM,
                                                     VK_FORMAT_A2B10G10R10_UNORM_PACK32,
                                                     VK_FORMAT_B10G11R11_UFLOAT_PACK32,
                                                     VK_FORMAT_R32_SFLOAT,
                                                     VK_FORMAT_R32G32_SFLOAT,
                                                     VK_FORMAT_R8_UNORM,
                                                     VK_FORMAT_R8G8B8A8_SRGB};

static VulkanDevice vk;
static VkDevice device;
static VkCommandPool pool;
static VkQueryPool queries;
static int lent;
static Images images;
static struct {
    Plane planes[PLANE_COUNT];
    VkCommandBuffer commands;
    VkFence fence;
    RsrSize output;
} slots[MAX_SLOTS];

static const char *open_device(const Device *wanted) {
    open_vulkan(&vk, wanted->number, wanted->least_limits);
    device = vk.handles.device;
    vk.handles.frames_in_flight = MAX_SLOTS;
    VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
                                         VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, vk.family};
    check_vulkan(vk.CreateCommandPool(device, &pool_info, NULL, &pool), "make a command pool");
    VkQueryPoolCreateInfo query_info = {
        VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, NULL, 0, VK_QUERY_TYPE_TIMESTAMP, 2 * MAX_SLOTS, 0};
    check_vulkan(vk.CreateQueryPool(device, &query_info, NULL, &queries), "make a query pool");
    for (int slot = 0; slot < MAX_SLOTS; slot++) {
        VkCommandBufferAllocateInfo commands = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL, pool,
                                                VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
        VkFenceCreateInfo fence = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, NULL, 0};
        check_vulkan(vk.AllocateCommandBuffers(device, &commands, &slots[slot].commands), "make a command buffer");
        check_vulkan(vk.CreateFence(device, &fence, NULL, &slots[slot].fence), "make a fence");
    }
    return vk.properties.deviceName;
}

/* At an offset, as from a larger block. */
static VkResult lend_memory(void *user, const VkMemoryRequirements *needs, RsrVulkanAllocation *allocation) {
    VkMemoryRequirements block = *needs;
    block.size += needs->alignment;
    *allocation =
        (RsrVulkanAllocation){allocate_vulkan(&vk, block, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT), needs->alignment, user};
    ++*(int *)user;
    return VK_SUCCESS;
}

static void take_back(void *user, const RsrVulkanAllocation *allocation) {
    if (allocation->handle != user) fail("memory came back with another handle");
    vk.FreeMemory(device, allocation->memory, NULL);
    --*(int *)user;
}

static RsrResult create(RsrSettings settings, bool lend, RsrContext **context, RsrError *error) {
    RsrVulkanDevice handles = vk.handles;
    if (lend) handles.memory = (RsrVulkanMemory){lend_memory, take_back, &lent};
    settings.float16_enabled = settings.float16_enabled && vk.float16;
    RsrResult result = rsr_create_vulkan(&settings, &handles, context, error);
    if (result == RSR_OK && lend && !lent) fail("the context borrowed no memory");
    return result;
}

static void make_image(Plane *plane, VkImageUsageFlags usage) {
    RsrVulkanImage *described = &plane->described;
    uint32_t longest = vk.properties.limits.maxImageDimension2D;
    if (described->size.width > longest || described->size.height > longest)
        fail("the device's images have at most %d pixels a side", (int)longest);
    VkImageCreateInfo image = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .imageType = VK_IMAGE_TYPE_2D,
        .format = described->format,
        .extent = {described->size.width, described->size.height, 1},
        .mipLevels = 1,
        .arrayLayers = 1,
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .usage = usage,
    };
    VkMemoryRequirements needs;
    check_vulkan(vk.CreateImage(device, &image, NULL, &plane->image), "make an image");
    vk.GetImageMemoryRequirements(device, plane->image, &needs);
    plane->image_memory = allocate_vulkan(&vk, needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    check_vulkan(vk.BindImageMemory(device, plane->image, plane->image_memory, 0), "bind an image");
    VkImageViewCreateInfo view = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        .image = plane->image,
        .viewType = VK_IMAGE_VIEW_TYPE_2D,
        .format = described->format,
        .subresourceRange = WHOLE_IMAGE,
    };
    check_vulkan(vk.CreateImageView(device, &view, NULL, &described->view), "make a view");
}

static void make_staging(Plane *plane, size_t size) {
    VkBufferCreateInfo buffer = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = size,
        .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
    };
    VkMemoryRequirements needs;
    check_vulkan(vk.CreateBuffer(device, &buffer, NULL, &plane->staging), "make a buffer");
    vk.GetBufferMemoryRequirements(device, plane->staging, &needs);
    plane->staging_memory = allocate_vulkan(&vk, needs,
                                            VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT |
                                                VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
    check_vulkan(vk.BindBufferMemory(device, plane->staging, plane->staging_memory, 0), "bind a buffer");
    check_vulkan(vk.MapMemory(device, plane->staging_memory, 0, VK_WHOLE_SIZE, 0, &plane->mapped), "map memory");
}

static void free_images(void) {
    for (uint32_t slot = 0; slot < images.slots; slot++)
        for (Plane *plane = slots[slot].planes; plane < slots[slot].planes + PLANE_COUNT; plane++) {
            vk.DestroyImageView(device, plane->described.view, NULL);
            vk.DestroyImage(device, plane->image, NULL);
            vk.DestroyBuffer(device, plane->staging, NULL);
            vk.FreeMemory(device, plane->image_memory, NULL);
            vk.FreeMemory(device, plane->staging_memory, NULL);
        }
}

static void make_images(const Images *wanted) {
    free_images();
    images = *wanted;
    VkImageUsageFlags read = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    VkImageUsageFlags written = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
    for (uint32_t slot = 0; slot < images.slots; slot++)
        for (int i = 0; i < PLANE_COUNT; i++) {
            Plane *plane = &slots[slot].planes[i];
            plane->described =
                (RsrVulkanImage){.format = FORMATS[plane_format(&images, i)], .size = image_size(&images, i)};
            make_image(plane, i == OUTPUT ? written : i == MADE_MASK ? read | written : read);
            make_staging(plane, plane_bytes(&images, i, plane->described.size));
        }
}

static void change_use(VkCommandBuffer commands, const Plane *plane, Use from, Use to) {
    VkImageMemoryBarrier barrier = {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                    NULL,
                                    from.access,
                                    to.access,
                                    from.layout,
                                    to.layout,
                                    VK_QUEUE_FAMILY_IGNORED,
                                    VK_QUEUE_FAMILY_IGNORED,
                                    plane->image,
                                    WHOLE_IMAGE};
    vk.CmdPipelineBarrier(commands, from.stage, to.stage, 0, 0, NULL, 0, NULL, 1, &barrier);
}

static VkBufferImageCopy region(RsrSize size) {
    return (VkBufferImageCopy){.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                               .imageExtent = {size.width, size.height, 1}};
}

static void upload(VkCommandBuffer commands, const Plane *plane, RsrSize size) {
    VkBufferImageCopy copy = region(size);
    change_use(commands, plane, DISCARDED, UPLOADED);
    vk.CmdCopyBufferToImage(commands, plane->staging, plane->image, UPLOADED.layout, 1, &copy);
    change_use(commands, plane, UPLOADED, SAMPLED);
}

static void download(VkCommandBuffer commands, const Plane *plane, RsrSize size) {
    VkBufferImageCopy copy = region(size);
    change_use(commands, plane, STORED, DOWNLOADED);
    vk.CmdCopyImageToBuffer(commands, plane->image, DOWNLOADED.layout, plane->staging, 1, &copy);
    VkMemoryBarrier to_host = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_TRANSFER_WRITE_BIT,
                               VK_ACCESS_HOST_READ_BIT};
    vk.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, NULL,
                          0, NULL);
}

static void stamp(VkCommandBuffer commands, uint32_t query) {
    if (!vk.timestamp_bits) return;
    vk.CmdResetQueryPool(commands, queries, query, 1);
    vk.CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries, query);
}

static RsrResult submit(RsrContext *context, uint32_t slot, Submission submission, RsrError *error) {
    RsrFrame frame = submission.frame;
    const Plane *planes = slots[slot].planes;
    VkCommandBuffer commands = slots[slot].commands;
    VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, NULL,
                                      VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT, NULL};
    check_vulkan(vk.BeginCommandBuffer(commands, &begin), "record");
    RsrVulkanImage given[PLANE_COUNT] = {
        [OUTPUT] = planes[OUTPUT].described, [MADE_MASK] = planes[MADE_MASK].described};
    for (int i = 0; i < INPUT_COUNT; i++) {
        if (!submission.inputs[i]) continue;
        RsrSize size = plane_size(&images, i, &frame);
        memcpy(planes[i].mapped, submission.inputs[i], plane_bytes(&images, i, size));
        upload(commands, &planes[i], size);
        given[i] = planes[i].described;
    }
    RsrResult result = RSR_OK;
    if (submission.inputs[OPAQUE_COLOUR]) {
        change_use(commands, &planes[MADE_MASK], DISCARDED, STORED);
        result = rsr_make_mask_vulkan(context, commands, &given[OPAQUE_COLOUR], &given[COLOUR], &given[MADE_MASK],
                                      &submission.mask, error);
        change_use(commands, &planes[MADE_MASK], STORED, SAMPLED);
    }
    RsrVulkanImages all = BY_PLANE(given, submission.inputs);
    RsrReprojection reprojection;
    if (frame.reprojection) {
        reprojection = *frame.reprojection;
        reprojection.y_flipped = true;
        frame.reprojection = &reprojection;
    }
    slots[slot].output = frame.output_size;

    change_use(commands, &planes[OUTPUT], DISCARDED, STORED);
    stamp(commands, 2 * slot);
    if (result == RSR_OK) result = rsr_dispatch_vulkan(context, commands, &all, &frame, error);
    stamp(commands, 2 * slot + 1);
    if (result == RSR_OK) download(commands, &planes[OUTPUT], frame.output_size);
    check_vulkan(vk.EndCommandBuffer(commands), "record");
    VkSubmitInfo work = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    if (result == RSR_OK) check_vulkan(vk.QueueSubmit(vk.queue, 1, &work, slots[slot].fence), "submit");
    return result;
}

static double collect(uint32_t slot, void *output) {
    check_vulkan(vk.WaitForFences(device, 1, &slots[slot].fence, VK_TRUE, UINT64_MAX), "finish a frame");
    check_vulkan(vk.ResetFences(device, 1, &slots[slot].fence), "reset a fence");
    memcpy(output, slots[slot].planes[OUTPUT].mapped, plane_bytes(&images, OUTPUT, slots[slot].output));
    if (!vk.timestamp_bits) return -1;
    uint64_t ticks[2];
    VkQueryResultFlags flags = VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT;
    check_vulkan(vk.GetQueryPoolResults(device, queries, 2 * slot, 2, sizeof ticks, ticks, sizeof *ticks, flags),
                 "read the time");
    uint64_t elapsed = (ticks[1] - ticks[0]) & (UINT64_MAX >> (64 - vk.timestamp_bits));
    return (double)elapsed * vk.properties.limits.timestampPeriod / 1e6;
}

static void close_device(void) {
    if (lent) fail("%d allocations were not given back", lent);
    free_images();
    for (int slot = 0; slot < MAX_SLOTS; slot++) vk.DestroyFence(device, slots[slot].fence, NULL);
    vk.DestroyQueryPool(device, queries, NULL);
    vk.DestroyCommandPool(device, pool, NULL);
    vk.DestroyDevice(device, NULL);
    vk.DestroyInstance(vk.handles.instance, NULL);
}

const Host VULKAN_HOST = {open_device, create, make_images, submit, collect, close_device};
