/* The Vulkan back end. Only descriptor sets are kept for each frame in flight: the `frame` uniform travels in the
 * command buffer, and barriers make frames take turns at the state and the scratch. */
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <stdlib.h>
#include <string.h>

#include "context.h"

enum { LONGEST_UPDATE = 65536 };

#define INSTANCE_FUNCTIONS(X) X(GetDeviceProcAddr) X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceProperties)
/* clang-format off */
#define DEVICE_FUNCTIONS(X) \
    X(AllocateDescriptorSets) X(AllocateMemory) X(BindBufferMemory) X(BindImageMemory) X(CmdBindDescriptorSets) \
    X(CmdBindPipeline) X(CmdDispatch) X(CmdPipelineBarrier) X(CmdUpdateBuffer) X(CreateBuffer) \
    X(CreateComputePipelines) X(CreateDescriptorPool) X(CreateDescriptorSetLayout) X(CreateImage) X(CreateImageView) \
    X(CreatePipelineLayout) X(CreateSampler) X(CreateShaderModule) X(DestroyBuffer) X(DestroyDescriptorPool) \
    X(DestroyDescriptorSetLayout) X(DestroyImage) X(DestroyImageView) X(DestroyPipeline) X(DestroyPipelineLayout) \
    X(DestroySampler) X(DestroyShaderModule) X(FreeMemory) X(GetBufferMemoryRequirements) \
    X(GetImageMemoryRequirements) X(MapMemory) X(UpdateDescriptorSets)
/* clang-format on */

#define COMPUTE VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT
#define TRANSFER VK_PIPELINE_STAGE_TRANSFER_BIT
#define ANY_SHADER_ACCESS (VK_ACCESS_UNIFORM_READ_BIT | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT)

static const VkFormat FORMATS[FORMAT_COUNT] = {VK_FORMAT_R8G8B8A8_UNORM,
                                               VK_FORMAT_R16G16B16A16_SFLOAT,
                                               VK_FORMAT_R32G32B32A32_SFLOAT,
                                               VK_FORMAT_R16G16B16A16_UNORM,
                                               VK_FORMAT_A2B10G10R10_UNORM_PACK32,
                                               VK_FORMAT_B10G11R11_UFLOAT_PACK32,
                                               VK_FORMAT_R8_UNORM};
static const VkImageSubresourceRange WHOLE_IMAGE = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
static const VkDescriptorType DESCRIPTOR_TYPES[KIND_COUNT] = {
    VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
    VK_DESCRIPTOR_TYPE_STORAGE_IMAGE};

struct Object {
    VkBuffer buffer;
    VkImage image;
    VkImageView view;
    RsrVulkanAllocation allocation;
    bool borrowed; /* the memory is the engine's */
};

typedef struct {
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkPipeline pipeline;
} Pipeline;

typedef struct {
    RsrContext base;
#define X(name) PFN_vk##name name;
    INSTANCE_FUNCTIONS(X)
    DEVICE_FUNCTIONS(X)
#undef X
    VkDevice device;
    const VkAllocationCallbacks *allocator;
    VkPipelineCache cache;
    RsrVulkanMemory engine;
    VkPhysicalDeviceMemoryProperties memory;
    VkSampler samplers[2]; /* nearest and bilinear */
    VkDescriptorPool pool;
    Pipeline *pipelines; /* for each of the bundle's shaders; only those in use are made */
    VkDescriptorSet *sets;
    VkCommandBuffer commands; /* during a dispatch */
} Vulkan;

static RsrResult checked(VkResult result, const char *doing, RsrError *error) {
    if (result == VK_SUCCESS) return RSR_OK;
    bool full = result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY;
    return rsr_fail(error, full ? RSR_ERROR_OUT_OF_MEMORY : RSR_ERROR_DEVICE, "the driver failed to %s (VkResult %d)",
                    doing, (int)result);
}

static void drop(RsrContext *context, Object *object) {
    Vulkan *self = (Vulkan *)context;
    self->DestroyImageView(self->device, object->view, self->allocator);
    self->DestroyImage(self->device, object->image, self->allocator);
    self->DestroyBuffer(self->device, object->buffer, self->allocator);
    if (object->borrowed) self->engine.release(self->engine.user, &object->allocation);
    else self->FreeMemory(self->device, object->allocation.memory, self->allocator);
    free(object);
}

/* In the first type of memory that has these properties and room. */
static VkResult find_memory(Vulkan *self, Object *object, const VkMemoryRequirements *needs,
                            VkMemoryPropertyFlags wanted) {
    VkResult result = VK_ERROR_OUT_OF_DEVICE_MEMORY;
    for (uint32_t i = 0; result != VK_SUCCESS && i < self->memory.memoryTypeCount; i++) {
        VkMemoryType type = self->memory.memoryTypes[i];
        if (!(needs->memoryTypeBits >> i & 1) || (type.propertyFlags & wanted) != wanted) continue;
        if (needs->size > self->memory.memoryHeaps[type.heapIndex].size) continue;
        VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs->size, i};
        VkDeviceMemory memory;
        result = self->AllocateMemory(self->device, &info, self->allocator, &memory);
        if (result == VK_SUCCESS) object->allocation.memory = memory;
    }
    return result;
}

static VkResult find_device_memory(Vulkan *self, Object *object, const VkMemoryRequirements *needs) {
    if (!self->engine.allocate) return find_memory(self, object, needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    RsrVulkanAllocation allocation = {VK_NULL_HANDLE, 0, NULL};
    VkResult result = self->engine.allocate(self->engine.user, needs, &allocation);
    object->borrowed = result == VK_SUCCESS;
    if (object->borrowed) object->allocation = allocation;
    return result;
}

static VkResult find_readable_memory(Vulkan *self, Object *object, const VkMemoryRequirements *needs) {
    VkMemoryPropertyFlags mappable = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    VkResult result = find_memory(self, object, needs, mappable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
    return result == VK_SUCCESS ? result : find_memory(self, object, needs, mappable);
}

static RsrResult make_buffer(RsrContext *context, uint32_t buffer, uint64_t size, Object **made, RsrError *error) {
    Vulkan *self = (Vulkan *)context;
    Object *object = *made = calloc(1, sizeof *object);
    if (!object) return OUT_OF_HOST_MEMORY(error);
    VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = size,
        .usage =
            VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
    };
    VkMemoryRequirements needs;
    TRY(checked(self->CreateBuffer(self->device, &info, self->allocator, &object->buffer), "make a buffer", error));
    self->GetBufferMemoryRequirements(self->device, object->buffer, &needs);
    TRY(checked((buffer == BUFFER_READBACK ? find_readable_memory : find_device_memory)(self, object, &needs),
                "find memory", error));
    RsrVulkanAllocation place = object->allocation;
    return checked(self->BindBufferMemory(self->device, object->buffer, place.memory, place.offset), "bind memory",
                   error);
}

static RsrResult make_image(RsrContext *context, uint32_t format, RsrSize size, Object **made, RsrError *error) {
    Vulkan *self = (Vulkan *)context;
    Object *object = *made = calloc(1, sizeof *object);
    if (!object) return OUT_OF_HOST_MEMORY(error);
    VkImageCreateInfo image = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .imageType = VK_IMAGE_TYPE_2D,
        .format = FORMATS[format],
        .extent = {size.width, size.height, 1},
        .mipLevels = 1,
        .arrayLayers = 1,
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT,
    };
    VkMemoryRequirements needs;
    TRY(checked(self->CreateImage(self->device, &image, self->allocator, &object->image), "make an image", error));
    self->GetImageMemoryRequirements(self->device, object->image, &needs);
    TRY(checked(find_device_memory(self, object, &needs), "find memory", error));
    RsrVulkanAllocation place = object->allocation;
    TRY(checked(self->BindImageMemory(self->device, object->image, place.memory, place.offset), "bind memory", error));
    VkImageViewCreateInfo view = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        .image = object->image,
        .viewType = VK_IMAGE_VIEW_TYPE_2D,
        .format = image.format,
        .subresourceRange = WHOLE_IMAGE,
    };
    return checked(self->CreateImageView(self->device, &view, self->allocator, &object->view), "make a view", error);
}

static const void *read_buffer(RsrContext *context, Object *buffer, uint64_t size) {
    Vulkan *self = (Vulkan *)context;
    void *mapped;
    return self->MapMemory(self->device, buffer->allocation.memory, 0, size, 0, &mapped) == VK_SUCCESS ? mapped : NULL;
}

static void barrier(Vulkan *self, VkPipelineStageFlags after, VkAccessFlags written, VkPipelineStageFlags before,
                    VkAccessFlags used) {
    VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, written, used};
    self->CmdPipelineBarrier(self->commands, after, before, 0, 1, &memory, 0, NULL, 0, NULL);
}

/* Through the command buffer, so that creation needs no queue and no memory is mapped. */
static void fill(Vulkan *self, uint32_t index, const void *bytes, uint64_t size) {
    barrier(self, COMPUTE | TRANSFER, VK_ACCESS_TRANSFER_WRITE_BIT, TRANSFER, VK_ACCESS_TRANSFER_WRITE_BIT);
    for (uint64_t done = 0; done < size; done += LONGEST_UPDATE)
        self->CmdUpdateBuffer(self->commands, self->base.objects.buffers[index]->buffer, done,
                              size - done < LONGEST_UPDATE ? size - done : LONGEST_UPDATE, (const char *)bytes + done);
    barrier(self, TRANSFER, VK_ACCESS_TRANSFER_WRITE_BIT, COMPUTE, ANY_SHADER_ACCESS);
}

static void write_frame(RsrContext *context, uint64_t offset) {
    (void)offset; /* it is always 0 */
    fill((Vulkan *)context, BUFFER_FRAME, context->uniform.words, context->bundle.summary.frame_bytes);
}

/* The state images stay in GENERAL from here on. */
static void start(RsrContext *context) {
    Vulkan *self = (Vulkan *)context;
    fill(self, BUFFER_WEIGHTS, context->weights.bytes, context->weights.size);
    for (int i = 0; i < IMAGE_COUNT; i++) {
        if (!context->objects.images[i]) continue;
        VkImageMemoryBarrier change = {
            .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
            .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
            .dstAccessMask = ANY_SHADER_ACCESS,
            .newLayout = VK_IMAGE_LAYOUT_GENERAL,
            .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
            .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
            .image = context->objects.images[i]->image,
            .subresourceRange = WHOLE_IMAGE,
        };
        self->CmdPipelineBarrier(self->commands, COMPUTE, COMPUTE, 0, 0, NULL, 0, NULL, 1, &change);
    }
}

static VkDescriptorImageInfo describe_image(const Vulkan *self, const Binding *binding) {
    VkSampler sampler = self->samplers[binding->use->filtered != 0];
    if (binding->object) return (VkDescriptorImageInfo){sampler, binding->object->view, VK_IMAGE_LAYOUT_GENERAL};
    const RsrVulkanImage *image = binding->picture->given;
    VkImageLayout layout = image->layout ? image->layout : VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;
    return (VkDescriptorImageInfo){sampler, image->view,
                                   binding->use->kind == KIND_IMAGE ? VK_IMAGE_LAYOUT_GENERAL : layout};
}

static void write_set(Vulkan *self, const Launch *launch) {
    VkWriteDescriptorSet writes[MAX_STEP_USES];
    VkDescriptorImageInfo images[MAX_STEP_USES];
    VkDescriptorBufferInfo buffers[MAX_STEP_USES];
    for (uint32_t i = 0; i < launch->count; i++) {
        const Binding *binding = &launch->bindings[i];
        writes[i] = (VkWriteDescriptorSet){
            .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
            .dstSet = self->sets[launch->set],
            .dstBinding = binding->use->vulkan_binding,
            .descriptorCount = 1,
            .descriptorType = DESCRIPTOR_TYPES[binding->use->kind],
        };
        if (binding->use->kind >= KIND_TEXTURE) {
            images[i] = describe_image(self, binding);
            writes[i].pImageInfo = &images[i];
        } else {
            buffers[i] = (VkDescriptorBufferInfo){binding->object->buffer, binding->range.offset, binding->range.size};
            writes[i].pBufferInfo = &buffers[i];
        }
    }
    self->UpdateDescriptorSets(self->device, launch->count, writes, 0, NULL);
}

static void launch(RsrContext *context, const Launch *launch) {
    Vulkan *self = (Vulkan *)context;
    const Pipeline *pipeline = &self->pipelines[launch->shader];
    if (launch->writes_set) write_set(self, launch);
    barrier(self, COMPUTE, VK_ACCESS_SHADER_WRITE_BIT, COMPUTE, ANY_SHADER_ACCESS);
    self->CmdBindPipeline(self->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline->pipeline);
    self->CmdBindDescriptorSets(self->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline->layout, 0, 1,
                                &self->sets[launch->set], 0, NULL);
    self->CmdDispatch(self->commands, launch->across, launch->down, 1);
    for (uint32_t i = 0; i < launch->count; i++)
        if (launch->bindings[i].range.buffer == BUFFER_READBACK)
            barrier(self, COMPUTE, VK_ACCESS_SHADER_WRITE_BIT, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
}

static RsrResult make_layouts(Vulkan *self, const Step *step, Pipeline *pipeline, RsrError *error) {
    VkDescriptorSetLayoutBinding bindings[MAX_STEP_USES];
    VkDescriptorSetLayoutCreateInfo set = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                           .pBindings = bindings};
    EACH_IN (i, step->uses) {
        const Use *use = &self->base.bundle.uses[i];
        bindings[set.bindingCount++] = (VkDescriptorSetLayoutBinding){use->vulkan_binding, DESCRIPTOR_TYPES[use->kind],
                                                                      1, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    }
    TRY(checked(self->CreateDescriptorSetLayout(self->device, &set, self->allocator, &pipeline->set_layout),
                "make a descriptor set layout", error));
    VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .setLayoutCount = 1,
                                         .pSetLayouts = &pipeline->set_layout};
    return checked(self->CreatePipelineLayout(self->device, &layout, self->allocator, &pipeline->layout),
                   "make a pipeline layout", error);
}

static RsrResult compile(Vulkan *self, const Shader *shader, Pipeline *pipeline, RsrError *error) {
    VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO};
    void *code = rsr_shader_code(&self->base.bundle, shader, self->base.choices, &module.codeSize);
    if (!code) return OUT_OF_HOST_MEMORY(error);
    module.pCode = code;
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .pName = "main"},
        .layout = pipeline->layout,
    };
    VkResult result = self->CreateShaderModule(self->device, &module, self->allocator, &info.stage.module);
    free(code);
    TRY(checked(result, "read a shader", error));
    result = self->CreateComputePipelines(self->device, self->cache, 1, &info, self->allocator, &pipeline->pipeline);
    self->DestroyShaderModule(self->device, info.stage.module, self->allocator);
    return checked(result, "compile a shader", error);
}

static RsrResult make_step(RsrContext *context, const Step *step, uint32_t first_set, RsrError *error) {
    Vulkan *self = (Vulkan *)context;
    Pipeline *pipeline = &self->pipelines[step->shader];
    if (!pipeline->pipeline) {
        TRY(make_layouts(self, step, pipeline, error));
        TRY(compile(self, &context->bundle.shaders[step->shader], pipeline, error));
    }
    VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL, self->pool, 1,
                                        &pipeline->set_layout};
    for (uint32_t set = first_set; set < first_set + context->slots; set++)
        TRY(checked(self->AllocateDescriptorSets(self->device, &info, &self->sets[set]), "make a set", error));
    return RSR_OK;
}

static void release(RsrContext *context) {
    Vulkan *self = (Vulkan *)context;
    self->DestroyDescriptorPool(self->device, self->pool, self->allocator);
    for (uint32_t i = 0; self->pipelines && i < context->bundle.count.shaders; i++) {
        self->DestroyPipeline(self->device, self->pipelines[i].pipeline, self->allocator);
        self->DestroyPipelineLayout(self->device, self->pipelines[i].layout, self->allocator);
        self->DestroyDescriptorSetLayout(self->device, self->pipelines[i].set_layout, self->allocator);
    }
    for (int i = 0; i < 2; i++) self->DestroySampler(self->device, self->samplers[i], self->allocator);
    free(self->pipelines);
    free(self->sets);
}

static const Backend VULKAN = {make_step, make_buffer, make_image,  drop,  read_buffer,
                               release,   start,       write_frame, launch};

static RsrResult load_functions(Vulkan *self, const RsrVulkanDevice *device, RsrError *error) {
#define LOAD(name, found)               \
    self->name = (PFN_vk##name)(found); \
    if (!self->name) return rsr_fail(error, RSR_ERROR_DEVICE, "the loader does not find vk" #name);
#define X(name) LOAD(name, device->get_instance_proc_addr(device->instance, "vk" #name))
    INSTANCE_FUNCTIONS(X)
#undef X
#define X(name) LOAD(name, self->GetDeviceProcAddr(device->device, "vk" #name))
    DEVICE_FUNCTIONS(X)
#undef X
#undef LOAD
    return RSR_OK;
}

/* Headers before 1.2 cannot ask, and halves then round as the driver likes. */
static bool rounds_halves(const RsrVulkanDevice *device) {
#ifdef VK_VERSION_1_2
    PFN_vkVoidFunction ask = device->get_instance_proc_addr(device->instance, "vkGetPhysicalDeviceProperties2KHR");
    if (!ask) ask = device->get_instance_proc_addr(device->instance, "vkGetPhysicalDeviceProperties2");
    VkPhysicalDeviceFloatControlsProperties controls = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES};
    VkPhysicalDeviceProperties2 properties = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                              .pNext = &controls};
    if (ask) ((PFN_vkGetPhysicalDeviceProperties2)ask)(device->physical_device, &properties);
    return controls.shaderRoundingModeRTEFloat16;
#else
    (void)device;
    return false;
#endif
}

static Limits read_limits(const Vulkan *self, const RsrVulkanDevice *device) {
    VkPhysicalDeviceProperties properties;
    self->GetPhysicalDeviceProperties(device->physical_device, &properties);
    const VkPhysicalDeviceLimits *limits = &properties.limits;
    uint32_t threads = limits->maxComputeWorkGroupInvocations, longest = limits->maxComputeWorkGroupSize[0];
    return (Limits){
        .range = {limits->maxUniformBufferRange, limits->maxStorageBufferRange},
        .shared_bytes = limits->maxComputeSharedMemorySize,
        .group_size = threads < longest ? threads : longest,
        .groups = {limits->maxComputeWorkGroupCount[0], limits->maxComputeWorkGroupCount[1]},
        .image_side = limits->maxImageDimension2D,
        .storage_buffers = limits->maxPerStageDescriptorStorageBuffers,
        .images = limits->maxPerStageDescriptorStorageImages,
        .outputs = limits->maxPerStageResources,
        .rounds_halves = device->float_controls_enabled && rounds_halves(device),
    };
}

static RsrResult make_pool(Vulkan *self, RsrError *error) {
    const Bundle *bundle = &self->base.bundle;
    VkDescriptorPoolSize sizes[KIND_COUNT];
    VkDescriptorPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .maxSets = self->base.set_count,
                                       .poolSizeCount = KIND_COUNT,
                                       .pPoolSizes = sizes};
    for (int kind = 0; kind < KIND_COUNT; kind++) sizes[kind] = (VkDescriptorPoolSize){DESCRIPTOR_TYPES[kind], 1};
    EACH_PLAN (plan, bundle) {
        EACH_IN (step, plan->steps) {
            EACH_IN (i, bundle->steps[step].uses) sizes[bundle->uses[i].kind].descriptorCount += self->base.slots;
        }
    }
    return checked(self->CreateDescriptorPool(self->device, &info, self->allocator, &self->pool), "make a pool", error);
}

static RsrResult make_sampler(Vulkan *self, VkFilter filter, VkSampler *sampler, RsrError *error) {
    VkSamplerCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
        .magFilter = filter,
        .minFilter = filter,
        .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
        .addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
    };
    return checked(self->CreateSampler(self->device, &info, self->allocator, sampler), "make a sampler", error);
}

static RsrResult set_up(Vulkan *self, const RsrSettings *settings, const RsrVulkanDevice *device, RsrError *error) {
    RsrContext *context = &self->base;
    TRY(CHECK_RESERVED(device, error));
    if (!device->memory.allocate != !device->memory.release)
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "give memory both of its functions, or neither");
    self->device = device->device;
    self->allocator = device->allocator;
    self->cache = device->pipeline_cache;
    self->engine = device->memory;
    TRY(load_functions(self, device, error));
    self->GetPhysicalDeviceMemoryProperties(device->physical_device, &self->memory);
    *context = (RsrContext){.backend = &VULKAN,
                            .api = RSR_API_VULKAN,
                            .limits = read_limits(self, device),
                            .slots = device->frames_in_flight};
    context->limits.float16 = settings && settings->float16_enabled;
    TRY(rsr_open(context, settings, error));

    self->pipelines = calloc(context->bundle.count.shaders, sizeof *self->pipelines);
    self->sets = calloc(context->set_count, sizeof *self->sets);
    if (!self->pipelines || !self->sets) return OUT_OF_HOST_MEMORY(error);
    TRY(make_sampler(self, VK_FILTER_NEAREST, &self->samplers[0], error));
    TRY(make_sampler(self, VK_FILTER_LINEAR, &self->samplers[1], error));
    return make_pool(self, error);
}

RsrResult rsr_create_vulkan(const RsrSettings *settings, const RsrVulkanDevice *device, RsrContext **context,
                            RsrError *error) {
    if (context) *context = NULL;
    if (!context || !device || !device->get_instance_proc_addr || !device->instance || !device->physical_device ||
        !device->device)
        return rsr_fail(error, RSR_ERROR_ARGUMENT,
                        "give the loader, the instance, both devices and the context's address");
    Vulkan *self = calloc(1, sizeof *self);
    if (!self) return OUT_OF_HOST_MEMORY(error);
    return rsr_finish_creation(&self->base, set_up(self, settings, device, error), settings, context, error);
}

static bool is_srgb(VkFormat format) {
    return format == VK_FORMAT_R8G8B8A8_SRGB || format == VK_FORMAT_B8G8R8A8_SRGB || format == VK_FORMAT_R8G8B8_SRGB ||
           format == VK_FORMAT_B8G8R8_SRGB || format == VK_FORMAT_A8B8G8R8_SRGB_PACK32;
}

static RsrResult begin(RsrContext *context, VkCommandBuffer commands, const RsrVulkanImage *const *images,
                       Picture *pictures, RsrError *error) {
    for (uint32_t role = 0; role < PICTURE_COUNT; role++) {
        const RsrVulkanImage *image = images[role];
        Picture *picture = &pictures[role];
        *picture = (Picture){.given = NULL};
        if (!image || !image->view || !rsr_takes_picture(context, role)) continue;
        *picture = (Picture){.given = image, .size = image->size, .srgb = is_srgb(image->format)};
        memcpy(&picture->identity, &image->view, sizeof image->view);
        while (picture->format < FORMAT_OTHER && FORMATS[picture->format] != image->format) picture->format++;
    }
    if (pictures[ROLE_SOURCE].given && !images[ROLE_SOURCE]->format)
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "colour has no format; give its view's");
    ((Vulkan *)context)->commands = commands;
    return RSR_OK;
}

RsrResult rsr_dispatch_vulkan(RsrContext *context, VkCommandBuffer commands, const RsrVulkanImages *images,
                              const RsrFrame *frame, RsrError *error) {
    if (!context || context->backend != &VULKAN || !commands || !images || !frame)
        return rsr_fail(error, RSR_ERROR_ARGUMENT,
                        "give a context from rsr_create_vulkan, commands, images and a frame");
    const RsrVulkanImage *const given[PICTURE_COUNT] = BY_ROLE(&images);
    Picture pictures[PICTURE_COUNT];
    TRY(CHECK_RESERVED(images, error));
    TRY(begin(context, commands, given, pictures, error));
    return rsr_dispatch(context, pictures, frame, error);
}

RsrResult rsr_make_mask_vulkan(RsrContext *context, VkCommandBuffer commands, const RsrVulkanImage *opaque,
                               const RsrVulkanImage *colour, const RsrVulkanImage *mask,
                               const RsrMaskSettings *settings, RsrError *error) {
    if (!context || context->backend != &VULKAN || !commands || !settings)
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "give a context from rsr_create_vulkan, commands and settings");
    const RsrVulkanImage *const given[PICTURE_COUNT] = {
        [ROLE_SOURCE] = colour, [ROLE_TARGET] = mask, [ROLE_OPAQUE] = opaque};
    Picture pictures[PICTURE_COUNT];
    TRY(begin(context, commands, given, pictures, error));
    return rsr_make_mask(context, pictures, settings, error);
}
