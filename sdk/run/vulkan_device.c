#include "vulkan_device.h"

#include <stdlib.h>
#include <string.h>

#include "platform.h"

enum { MAX_LISTED = 16 };

void check_vulkan(VkResult result, const char *doing) {
    if (result < VK_SUCCESS) fail("Vulkan failed to %s (VkResult %d)", doing, (int)result);
}

static void make_instance(VulkanDevice *vk) {
    PFN_vkGetInstanceProcAddr find = (PFN_vkGetInstanceProcAddr)find_function(VULKAN_LOADER, "vkGetInstanceProcAddr");
    if (!find) fail("there is no Vulkan loader; install your GPU's driver");
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_1};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    PFN_vkCreateInstance create = (PFN_vkCreateInstance)find(NULL, "vkCreateInstance");
    check_vulkan(create(&info, NULL, &vk->handles.instance), "find a driver");
    vk->handles.get_instance_proc_addr = vk->GetInstanceProcAddr = find;
#define X(name) vk->name = (PFN_vk##name)find(vk->handles.instance, "vk" #name);
    VULKAN_FUNCTIONS(X)
#undef X
}

static int rank(const VulkanDevice *vk, VkPhysicalDevice device) {
    VkPhysicalDeviceProperties properties;
    vk->GetPhysicalDeviceProperties(device, &properties);
    if (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) return 2;
    return properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? 0 : 1;
}

static VkPhysicalDevice choose_device(const VulkanDevice *vk, int number) {
    VkPhysicalDevice devices[MAX_LISTED];
    uint32_t count = MAX_LISTED, best = 0;
    check_vulkan(vk->EnumeratePhysicalDevices(vk->handles.instance, &count, devices), "list devices");
    if (count == 0 || number >= (int)count) fail("there is no such device among Vulkan's %d", (int)count);
    for (uint32_t i = 1; i < count; i++)
        if (rank(vk, devices[i]) > rank(vk, devices[best])) best = i;
    return devices[number < 0 ? best : (uint32_t)number];
}

static void choose_family(VulkanDevice *vk) {
    VkQueueFamilyProperties families[MAX_LISTED];
    uint32_t count = MAX_LISTED;
    vk->GetPhysicalDeviceQueueFamilyProperties(vk->handles.physical_device, &count, families);
    while (vk->family < count && !(families[vk->family].queueFlags & VK_QUEUE_COMPUTE_BIT)) vk->family++;
    if (vk->family == count) fail("%s has no compute queue", vk->properties.deviceName);
    vk->timestamp_bits = families[vk->family].timestampValidBits;
}

static bool has_extension(const VulkanDevice *vk, const char *name) {
    uint32_t count = 0;
    vk->EnumerateDeviceExtensionProperties(vk->handles.physical_device, NULL, &count, NULL);
    VkExtensionProperties *extensions = allocate(count * sizeof *extensions);
    vk->EnumerateDeviceExtensionProperties(vk->handles.physical_device, NULL, &count, extensions);
    bool found = false;
    for (uint32_t i = 0; i < count; i++) found = found || strcmp(extensions[i].extensionName, name) == 0;
    free(extensions);
    return found;
}

static void make_device(VulkanDevice *vk) {
    const char *extensions[] = {VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME, VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME};
    VkPhysicalDeviceShaderFloat16Int8Features halves = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES};
    VkPhysicalDeviceFeatures2 offered = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
    offered.pNext = has_extension(vk, extensions[0]) ? &halves : NULL;
    vk->GetPhysicalDeviceFeatures2(vk->handles.physical_device, &offered);
    halves.shaderInt8 = VK_FALSE;
    vk->float16 = halves.shaderFloat16;
    vk->handles.float_controls_enabled = vk->float16 && has_extension(vk, extensions[1]);

    /* No more than the library needs, so that validation would notice if it used anything else. */
    VkPhysicalDeviceFeatures features = {.shaderStorageImageExtendedFormats =
                                             offered.features.shaderStorageImageExtendedFormats};
    float priority = 1;
    VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, NULL, 0, vk->family, 1, &priority};
    VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = vk->float16 ? &halves : NULL,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .enabledExtensionCount = (uint32_t)vk->float16 + vk->handles.float_controls_enabled,
        .ppEnabledExtensionNames = extensions,
        .pEnabledFeatures = &features,
    };
    check_vulkan(vk->CreateDevice(vk->handles.physical_device, &info, NULL, &vk->handles.device), "open the device");
    vk->GetDeviceQueue(vk->handles.device, vk->family, 0, &vk->queue);
}

static const VulkanDevice *lessened;

static VKAPI_ATTR void VKAPI_CALL get_least_properties(VkPhysicalDevice device,
                                                       VkPhysicalDeviceProperties *properties) {
    lessened->GetPhysicalDeviceProperties(device, properties);
    VkPhysicalDeviceLimits *limits = &properties->limits;
    limits->maxComputeSharedMemorySize = limits->maxUniformBufferRange = 16384;
    limits->maxComputeWorkGroupInvocations = limits->maxComputeWorkGroupSize[0] = limits->maxPerStageResources = 128;
    limits->maxPerStageDescriptorStorageBuffers = limits->maxPerStageDescriptorStorageImages = 4;
    limits->maxStorageBufferRange = 1 << 27;
    limits->maxImageDimension2D = 4096;
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL find_least(VkInstance instance, const char *name) {
    if (strcmp(name, "vkGetPhysicalDeviceProperties") == 0) return (PFN_vkVoidFunction)get_least_properties;
    return lessened->GetInstanceProcAddr(instance, name);
}

void open_vulkan(VulkanDevice *vk, int number, bool least_limits) {
    make_instance(vk);
    vk->handles.physical_device = choose_device(vk, number);
    vk->GetPhysicalDeviceProperties(vk->handles.physical_device, &vk->properties);
    choose_family(vk);
    make_device(vk);
    lessened = vk;
    if (least_limits) vk->handles.get_instance_proc_addr = find_least;
}

VkDeviceMemory allocate_vulkan(const VulkanDevice *vk, VkMemoryRequirements needs, VkMemoryPropertyFlags wanted) {
    VkPhysicalDeviceMemoryProperties types;
    vk->GetPhysicalDeviceMemoryProperties(vk->handles.physical_device, &types);
    VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size, 0};
    for (; info.memoryTypeIndex < types.memoryTypeCount; info.memoryTypeIndex++) {
        VkMemoryPropertyFlags flags = types.memoryTypes[info.memoryTypeIndex].propertyFlags;
        if (!(needs.memoryTypeBits >> info.memoryTypeIndex & 1) || (flags & wanted) != wanted) continue;
        VkDeviceMemory memory;
        check_vulkan(vk->AllocateMemory(vk->handles.device, &info, NULL, &memory),
                     "find memory for frames of this size");
        return memory;
    }
    VkMemoryPropertyFlags cached = VK_MEMORY_PROPERTY_HOST_CACHED_BIT; /* only a wish: it makes reading much faster */
    if (!(wanted & cached)) fail("the device has no suitable memory");
    return allocate_vulkan(vk, needs, wanted & ~cached);
}
