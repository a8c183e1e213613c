/* The Vulkan back end. Only descriptor sets are kept for each frame in flight: the `frame` uniform travels in the
 * command buffer, and barriers make frames take turns at the work buffer. */
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <stdlib.h>
#include <string.h>

#include "context.h"

enum { DEFAULT_FRAMES_IN_FLIGHT = 8, MAX_FRAMES_IN_FLIGHT = 64 };

#define INSTANCE_FUNCTIONS(X) X(GetDeviceProcAddr) X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceProperties)
/* clang-format off */
#define DEVICE_FUNCTIONS(X) \
    X(AllocateDescriptorSets) X(AllocateMemory) X(BindBufferMemory) X(CmdBindDescriptorSets) X(CmdBindPipeline) \
    X(CmdDispatch) X(CmdPipelineBarrier) X(CmdUpdateBuffer) X(CreateBuffer) X(CreateComputePipelines) \
    X(CreateDescriptorPool) X(CreateDescriptorSetLayout) X(CreatePipelineLayout) X(CreateSampler) \
    X(CreateShaderModule) X(DestroyBuffer) X(DestroyDescriptorPool) X(DestroyDescriptorSetLayout) \
    X(DestroyPipeline) X(DestroyPipelineLayout) X(DestroySampler) X(DestroyShaderModule) X(FreeMemory) \
    X(GetBufferMemoryRequirements) X(MapMemory) X(UnmapMemory) X(UpdateDescriptorSets)
/* clang-format on */

static const VkFormat OUTPUT_FORMATS[] = {VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R16G16B16A16_SFLOAT,
                                          VK_FORMAT_R32G32B32A32_SFLOAT, VK_FORMAT_R16G16B16A16_UNORM,
                                          VK_FORMAT_A2B10G10R10_UNORM_PACK32};
static const VkDescriptorType DESCRIPTOR_TYPES[KIND_COUNT] = {
    VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
    VK_DESCRIPTOR_TYPE_STORAGE_IMAGE};

typedef struct {
    VkBuffer buffer;
    VkDeviceMemory memory;
} Buffer;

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
    VkPhysicalDeviceMemoryProperties memory;
    Buffer buffers[BUFFER_COUNT];
    VkSampler sampler;
    VkDescriptorPool pool;
    Pipeline *pipelines;   /* for each of the bundle's shaders; only those in use are made */
    VkDescriptorSet *sets; /* [step][slot], likewise */
    uint32_t slots, slot;
    VkCommandBuffer commands; /* during a dispatch */
} Vulkan;

static RsrResult checked(VkResult result, const char *doing, RsrError *error) {
    if (result == VK_SUCCESS) return RSR_OK;
    bool full = result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY;
    return rsr_fail(error, full ? RSR_ERROR_OUT_OF_MEMORY : RSR_ERROR_DEVICE, "the driver failed to %s (VkResult %d)",
                    doing, (int)result);
}

static void free_buffer(Vulkan *self, Buffer *buffer) {
    self->DestroyBuffer(self->device, buffer->buffer, self->allocator);
    self->FreeMemory(self->device, buffer->memory, self->allocator);
}

/* In the first type of memory that has these properties and room. */
static VkResult find_memory(Vulkan *self, Buffer *buffer, VkMemoryPropertyFlags wanted) {
    VkMemoryRequirements needs;
    self->GetBufferMemoryRequirements(self->device, buffer->buffer, &needs);
    VkResult result = VK_ERROR_OUT_OF_DEVICE_MEMORY;
    for (uint32_t i = 0; result != VK_SUCCESS && i < self->memory.memoryTypeCount; i++) {
        VkMemoryType type = self->memory.memoryTypes[i];
        if (!(needs.memoryTypeBits >> i & 1) || (type.propertyFlags & wanted) != wanted) continue;
        if (needs.size > self->memory.memoryHeaps[type.heapIndex].size) continue;
        VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size, i};
        VkDeviceMemory memory;
        result = self->AllocateMemory(self->device, &info, self->allocator, &memory);
        if (result == VK_SUCCESS) buffer->memory = memory;
    }
    return result;
}

/* Replaces buffer `index`, with device-local memory if there is any that has the `required` properties. */
static RsrResult make_buffer(Vulkan *self, int index, uint64_t size, VkMemoryPropertyFlags required, RsrError *error) {
    VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = size,
        .usage =
            VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
    };
    Buffer made = {VK_NULL_HANDLE, VK_NULL_HANDLE};
    TRY(checked(self->CreateBuffer(self->device, &info, self->allocator, &made.buffer), "make a buffer", error));
    VkResult result = find_memory(self, &made, required | VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    if (result != VK_SUCCESS && required) result = find_memory(self, &made, required);
    if (result == VK_SUCCESS) result = self->BindBufferMemory(self->device, made.buffer, made.memory, 0);
    free_buffer(self, result == VK_SUCCESS ? &self->buffers[index] : &made);
    if (result == VK_SUCCESS) self->buffers[index] = made;
    return checked(result, "find memory", error);
}

static RsrResult allocate(RsrContext *context, uint64_t size, RsrError *error) {
    return make_buffer((Vulkan *)context, BUFFER_WORK, size, 0, error);
}

static void barrier(Vulkan *self, VkPipelineStageFlags after, VkAccessFlags written, VkPipelineStageFlags before,
                    VkAccessFlags used) {
    VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, written, used};
    self->CmdPipelineBarrier(self->commands, after, before, 0, 1, &memory, 0, NULL, 0, NULL);
}

static void write_frame(RsrContext *context, const uint32_t *words) {
    Vulkan *self = (Vulkan *)context;
    barrier(self, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT,
            VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT);
    self->CmdUpdateBuffer(self->commands, self->buffers[BUFFER_FRAME].buffer, 0, context->bundle.summary.frame_bytes,
                          words);
    barrier(self, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
            VK_ACCESS_UNIFORM_READ_BIT);
}

static VkDescriptorSet *set_of(const Vulkan *self, uint32_t step, uint32_t slot) {
    return &self->sets[(size_t)step * self->slots + slot];
}

static void launch(RsrContext *context, const Job *job, uint32_t step, uint32_t across, uint32_t down) {
    Vulkan *self = (Vulkan *)context;
    const Pipeline *pipeline = &self->pipelines[context->bundle.steps[step].shader];
    (void)job;
    barrier(self, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_WRITE_BIT,
            VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT);
    self->CmdBindPipeline(self->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline->pipeline);
    self->CmdBindDescriptorSets(self->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline->layout, 0, 1,
                                set_of(self, step, self->slot), 0, NULL);
    self->CmdDispatch(self->commands, across, down, 1);
}

static void release(RsrContext *context) {
    Vulkan *self = (Vulkan *)context;
    self->DestroyDescriptorPool(self->device, self->pool, self->allocator);
    for (uint32_t i = 0; self->pipelines && i < context->bundle.count.shaders; i++) {
        self->DestroyPipeline(self->device, self->pipelines[i].pipeline, self->allocator);
        self->DestroyPipelineLayout(self->device, self->pipelines[i].layout, self->allocator);
        self->DestroyDescriptorSetLayout(self->device, self->pipelines[i].set_layout, self->allocator);
    }
    for (int i = 0; i < BUFFER_COUNT; i++) free_buffer(self, &self->buffers[i]);
    self->DestroySampler(self->device, self->sampler, self->allocator);
    free(self->pipelines);
    free(self->sets);
}

static const Backend VULKAN = {allocate, write_frame, launch, release};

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

static Limits read_limits(const Vulkan *self, VkPhysicalDevice physical_device) {
    VkPhysicalDeviceProperties properties;
    self->GetPhysicalDeviceProperties(physical_device, &properties);
    const VkPhysicalDeviceLimits *limits = &properties.limits;
    uint32_t items = limits->maxComputeWorkGroupInvocations, longest = limits->maxComputeWorkGroupSize[0];
    return (Limits){
        .range = {limits->maxUniformBufferRange, limits->maxStorageBufferRange},
        .shared_bytes = limits->maxComputeSharedMemorySize,
        .group_size = items < longest ? items : longest,
        .groups = {limits->maxComputeWorkGroupCount[0], limits->maxComputeWorkGroupCount[1]},
        .storage_buffers = limits->maxPerStageDescriptorStorageBuffers,
    };
}

static RsrResult make_layouts(Vulkan *self, const Plan *plan, const Step *step, Pipeline *pipeline, RsrError *error) {
    VkDescriptorSetLayoutBinding bindings[MAX_STEP_RESOURCES];
    VkDescriptorSetLayoutCreateInfo set = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                           .pBindings = bindings};
    EACH_IN (i, step->resources) {
        const Resource *resource = listed_resource(&self->base.bundle, plan, i);
        bindings[set.bindingCount++] = (VkDescriptorSetLayoutBinding){
            resource->vulkan_binding, DESCRIPTOR_TYPES[resource->kind], 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    }
    TRY(checked(self->CreateDescriptorSetLayout(self->device, &set, self->allocator, &pipeline->set_layout),
                "make a descriptor set layout", error));
    VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .setLayoutCount = 1,
                                         .pSetLayouts = &pipeline->set_layout};
    return checked(self->CreatePipelineLayout(self->device, &layout, self->allocator, &pipeline->layout),
                   "make a pipeline layout", error);
}

static RsrResult compile(Vulkan *self, const Shader *shader, VkPipelineCache cache, Pipeline *pipeline,
                         RsrError *error) {
    VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO};
    void *code = rsr_shader_code(&self->base.bundle, shader, &module.codeSize);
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
    result = self->CreateComputePipelines(self->device, cache, 1, &info, self->allocator, &pipeline->pipeline);
    self->DestroyShaderModule(self->device, info.stage.module, self->allocator);
    return checked(result, "compile a shader", error);
}

static RsrResult make_pool(Vulkan *self, RsrError *error) {
    const Bundle *bundle = &self->base.bundle;
    VkDescriptorPoolSize sizes[KIND_COUNT];
    VkDescriptorPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .poolSizeCount = KIND_COUNT, .pPoolSizes = sizes};
    for (int kind = 0; kind < KIND_COUNT; kind++) sizes[kind] = (VkDescriptorPoolSize){DESCRIPTOR_TYPES[kind], 1};
    EACH_PLAN (plan, &self->base) {
        EACH_IN (step, plan->steps) {
            info.maxSets += self->slots;
            EACH_IN (i, bundle->steps[step].resources)
                sizes[listed_resource(bundle, plan, i)->kind].descriptorCount += self->slots;
        }
    }
    return checked(self->CreateDescriptorPool(self->device, &info, self->allocator, &self->pool), "make a pool", error);
}

static RsrResult make_step(Vulkan *self, const Plan *plan, uint32_t index, VkPipelineCache cache, RsrError *error) {
    const Step *step = &self->base.bundle.steps[index];
    Pipeline *pipeline = &self->pipelines[step->shader];
    if (!pipeline->pipeline) {
        TRY(make_layouts(self, plan, step, pipeline, error));
        TRY(compile(self, &self->base.bundle.shaders[step->shader], cache, pipeline, error));
    }
    VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL, self->pool, 1,
                                        &pipeline->set_layout};
    for (uint32_t slot = 0; slot < self->slots; slot++)
        TRY(checked(self->AllocateDescriptorSets(self->device, &info, set_of(self, index, slot)), "make a set", error));
    return RSR_OK;
}

/* Through a mapping, so that creation needs no queue. */
static RsrResult upload_weights(Vulkan *self, RsrError *error) {
    const RsrContext *context = &self->base;
    VkMemoryPropertyFlags mappable = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    TRY(make_buffer(self, BUFFER_WEIGHTS, context->weight_bytes, mappable, error));
    VkDeviceMemory memory = self->buffers[BUFFER_WEIGHTS].memory;
    void *mapped;
    TRY(checked(self->MapMemory(self->device, memory, 0, VK_WHOLE_SIZE, 0, &mapped), "map memory", error));
    for (uint32_t i = 0; i < context->bundle.count.blobs; i++) {
        Range range = context->weights[i];
        memcpy((char *)mapped + range.offset, context->bundle.data + context->bundle.blobs[i].first,
               (size_t)range.size);
    }
    self->UnmapMemory(self->device, memory);
    return RSR_OK;
}

static RsrResult set_up(Vulkan *self, const RsrSettings *settings, const RsrVulkanDevice *device, RsrError *error) {
    RsrContext *context = &self->base;
    self->device = device->device;
    self->allocator = device->allocator;
    self->slots = device->frames_in_flight ? device->frames_in_flight : DEFAULT_FRAMES_IN_FLIGHT;
    if (self->slots > MAX_FRAMES_IN_FLIGHT)
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "frames_in_flight is over %d", MAX_FRAMES_IN_FLIGHT);
    TRY(load_functions(self, device, error));
    context->backend = &VULKAN;
    context->limits = read_limits(self, device->physical_device);
    self->GetPhysicalDeviceMemoryProperties(device->physical_device, &self->memory);
    TRY(rsr_open(context, settings, RSR_API_VULKAN, true, error));
    TRY(rsr_check_shaders(context, error));

    self->pipelines = calloc(context->bundle.count.shaders, sizeof *self->pipelines);
    self->sets = calloc((size_t)context->bundle.count.steps * self->slots, sizeof *self->sets);
    if (!self->pipelines || !self->sets) return OUT_OF_HOST_MEMORY(error);
    VkSamplerCreateInfo nearest = {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO};
    TRY(checked(self->CreateSampler(self->device, &nearest, self->allocator, &self->sampler), "make a sampler", error));
    TRY(make_pool(self, error));
    EACH_PLAN (plan, context) {
        EACH_IN (i, plan->steps) TRY(make_step(self, plan, i, device->pipeline_cache, error));
    }
    TRY(make_buffer(self, BUFFER_FRAME, context->bundle.summary.frame_bytes, 0, error));
    return upload_weights(self, error);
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

static void write_set(Vulkan *self, const Job *job, uint32_t step, const RsrVulkanImage *const *images) {
    VkWriteDescriptorSet writes[MAX_STEP_RESOURCES];
    VkDescriptorImageInfo pictures[MAX_STEP_RESOURCES];
    VkDescriptorBufferInfo buffers[MAX_STEP_RESOURCES];
    uint32_t count = 0;
    EACH_IN (i, self->base.bundle.steps[step].resources) {
        const Resource *resource = listed_resource(&self->base.bundle, job->plan, i);
        writes[count] = (VkWriteDescriptorSet){
            .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
            .dstSet = *set_of(self, step, self->slot),
            .dstBinding = resource->vulkan_binding,
            .descriptorCount = 1,
            .descriptorType = DESCRIPTOR_TYPES[resource->kind],
        };
        if (resource->role < PICTURE_COUNT) {
            const RsrVulkanImage *image = images[resource->role];
            VkImageLayout layout = image->layout ? image->layout : VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;
            if (resource->role == ROLE_TARGET) layout = VK_IMAGE_LAYOUT_GENERAL;
            pictures[count] = (VkDescriptorImageInfo){self->sampler, image->view, layout};
            writes[count].pImageInfo = &pictures[count];
        } else {
            Range range = rsr_range(&self->base, job, resource);
            buffers[count] = (VkDescriptorBufferInfo){self->buffers[range.buffer].buffer, range.offset, range.size};
            writes[count].pBufferInfo = &buffers[count];
        }
        count++;
    }
    self->UpdateDescriptorSets(self->device, count, writes, 0, NULL);
}

RsrResult rsr_dispatch_vulkan(RsrContext *context, VkCommandBuffer commands, const RsrVulkanImages *images,
                              const RsrFrame *frame, RsrError *error) {
    if (!context || context->backend != &VULKAN || !commands || !images || !frame)
        return rsr_fail(error, RSR_ERROR_ARGUMENT,
                        "give a context from rsr_create_vulkan, commands, images and a frame");
    Vulkan *self = (Vulkan *)context;
    const RsrVulkanImage *const given[PICTURE_COUNT] = {&images->colour, &images->depth, &images->motion_vectors,
                                                        &images->reactive, &images->output};
    Picture pictures[PICTURE_COUNT];
    for (int role = 0; role < PICTURE_COUNT; role++) {
        const RsrVulkanImage *image = given[role];
        pictures[role] = (Picture){
            .given = image->view != VK_NULL_HANDLE,
            .srgb = is_srgb(image->format),
            .has_output_format = image->format == OUTPUT_FORMATS[context->bundle.summary.output_format],
            .size = image->size,
        };
        memcpy(&pictures[role].identity, &image->view, sizeof image->view);
    }
    if (images->colour.view && !images->colour.format)
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "colour has no format; give its view's");
    Job job;
    TRY(rsr_prepare(context, pictures, frame, &job, error));
    self->commands = commands;
    self->slot = (self->slot + 1) % self->slots;
    EACH_IN (step, job.plan->steps) write_set(self, &job, step, given);
    rsr_run(context, &job);
    return RSR_OK;
}
