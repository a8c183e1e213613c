// Compiles a compute shader with the first Vulkan device, and prints the driver's statistics and listings.
//
// Usage: radv SHADER.spv BINDING:DESCRIPTOR_TYPE ...

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#define MOST 64  // bindings, statistics or listings
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define EXTENSION(device, name) ((PFN_##name)vkGetDeviceProcAddr(device, #name))
#define REQUIRE(condition) \
    if (!(condition)) fprintf(stderr, "failed: %s\n", #condition), exit(1)
#define CALL(call) REQUIRE((call) >= VK_SUCCESS)

static VkDevice open_device(void) {
    VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo instance_info = {TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application};
    VkInstance instance;
    CALL(vkCreateInstance(&instance_info, NULL, &instance));
    uint32_t count = 1;
    VkPhysicalDevice physical;
    CALL(vkEnumeratePhysicalDevices(instance, &count, &physical));
    REQUIRE(count == 1);

    VkPhysicalDeviceVulkan12Features half = {TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), .shaderFloat16 = VK_TRUE};
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR listings = {
        TYPE(PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR), &half, VK_TRUE};
    const char *extension = VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME;
    float priority = 1;
    VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, .pQueuePriorities = &priority};
    VkDeviceCreateInfo info = {TYPE(DEVICE_CREATE_INFO), &listings, .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue, .enabledExtensionCount = 1, .ppEnabledExtensionNames = &extension};
    VkDevice device;
    CALL(vkCreateDevice(physical, &info, NULL, &device));
    return device;
}

static VkShaderModule load_shader(VkDevice device, const char *path) {
    static uint32_t code[1 << 22];
    FILE *file = fopen(path, "rb");
    REQUIRE(file);
    size_t size = fread(code, 1, sizeof code, file);
    REQUIRE(feof(file));
    VkShaderModuleCreateInfo info = {TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = size, .pCode = code};
    VkShaderModule shader;
    CALL(vkCreateShaderModule(device, &info, NULL, &shader));
    return shader;
}

static VkPipelineLayout make_layout(VkDevice device, int count, char **pairs) {
    VkDescriptorSetLayoutBinding bindings[MOST] = {0};
    REQUIRE(count <= MOST);
    for (int i = 0; i < count; i++) {
        REQUIRE(sscanf(pairs[i], "%u:%u", &bindings[i].binding, &bindings[i].descriptorType) == 2);
        bindings[i].descriptorCount = 1;
        bindings[i].stageFlags = VK_SHADER_STAGE_COMPUTE_BIT;
    }
    VkDescriptorSetLayoutCreateInfo set_info = {
        TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .bindingCount = count, .pBindings = bindings};
    VkDescriptorSetLayout set;
    CALL(vkCreateDescriptorSetLayout(device, &set_info, NULL, &set));
    VkPipelineLayoutCreateInfo info = {TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1, .pSetLayouts = &set};
    VkPipelineLayout layout;
    CALL(vkCreatePipelineLayout(device, &info, NULL, &layout));
    return layout;
}

static void print_statistics(VkDevice device, const VkPipelineExecutableInfoKHR *executable) {
    VkPipelineExecutableStatisticKHR all[MOST] = {0};
    uint32_t count = MOST;
    for (uint32_t i = 0; i < count; i++) all[i].sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR;
    CALL(EXTENSION(device, vkGetPipelineExecutableStatisticsKHR)(device, executable, &count, all));
    for (uint32_t i = 0; i < count; i++) printf("%s: %" PRIu64 "\n", all[i].name, all[i].value.u64);
}

static void print_listings(VkDevice device, const VkPipelineExecutableInfoKHR *executable) {
    VkPipelineExecutableInternalRepresentationKHR all[MOST] = {0};
    uint32_t count = MOST;
    for (uint32_t i = 0; i < count; i++)
        all[i].sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR;
    CALL(EXTENSION(device, vkGetPipelineExecutableInternalRepresentationsKHR)(device, executable, &count, all));
    for (uint32_t i = 0; i < count; i++) all[i].pData = calloc(all[i].dataSize + 1, 1);
    CALL(EXTENSION(device, vkGetPipelineExecutableInternalRepresentationsKHR)(device, executable, &count, all));
    for (uint32_t i = 0; i < count; i++) printf("\f%s\n%s", all[i].name, (char *)all[i].pData);
}

int main(int count, char **arguments) {
    REQUIRE(count >= 2);
    VkDevice device = open_device();
    VkComputePipelineCreateInfo info = {
        TYPE(COMPUTE_PIPELINE_CREATE_INFO),
        .flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR |
                 VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR,
        .stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = VK_SHADER_STAGE_COMPUTE_BIT,
            .module = load_shader(device, arguments[1]), .pName = "main"},
        .layout = make_layout(device, count - 2, arguments + 2)};
    VkPipelineExecutableInfoKHR executable = {TYPE(PIPELINE_EXECUTABLE_INFO_KHR)};
    CALL(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &executable.pipeline));
    print_statistics(device, &executable);
    print_listings(device, &executable);
    return 0;
}
