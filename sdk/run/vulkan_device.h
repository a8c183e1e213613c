/* A Vulkan device with one compute queue. */
#ifndef RUN_VULKAN_DEVICE_H
#define RUN_VULKAN_DEVICE_H

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include "host.h"

/* clang-format off */
#define VULKAN_FUNCTIONS(X) \
    X(AllocateCommandBuffers) X(AllocateMemory) X(BeginCommandBuffer) X(BindBufferMemory) X(BindImageMemory) \
    X(CmdCopyBufferToImage) X(CmdCopyImageToBuffer) X(CmdPipelineBarrier) X(CmdResetQueryPool) \
    X(CmdWriteTimestamp) X(CreateBuffer) X(CreateCommandPool) X(CreateDevice) X(CreateFence) X(CreateImage) \
    X(CreateImageView) X(CreateQueryPool) X(DestroyBuffer) X(DestroyCommandPool) X(DestroyDevice) X(DestroyFence) \
    X(DestroyImage) X(DestroyImageView) X(DestroyInstance) X(DestroyQueryPool) X(EndCommandBuffer) \
    X(EnumerateDeviceExtensionProperties) X(EnumeratePhysicalDevices) X(FreeMemory) X(GetBufferMemoryRequirements) \
    X(GetDeviceQueue) X(GetImageMemoryRequirements) X(GetPhysicalDeviceFeatures2) \
    X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceQueueFamilyProperties) \
    X(GetQueryPoolResults) X(MapMemory) X(QueueSubmit) X(ResetFences) X(WaitForFences)
/* clang-format on */

typedef struct {
#define X(name) PFN_vk##name name;
    VULKAN_FUNCTIONS(X)
#undef X
    PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
    RsrVulkanDevice handles;
    VkPhysicalDeviceProperties properties;
    VkQueue queue;
    uint32_t family, timestamp_bits;
    bool float16;
} VulkanDevice;

/* Each ends the program if it fails. */
void check_vulkan(VkResult result, const char *doing);
void open_vulkan(VulkanDevice *vk, int number, bool least_limits);
VkDeviceMemory allocate_vulkan(const VulkanDevice *vk, VkMemoryRequirements needs, VkMemoryPropertyFlags wanted);

#endif
