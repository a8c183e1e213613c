// The example that docs/sdk.md had with bundles of format 1, unchanged: programs like it must keep working.
// clang-format off
#include <vulkan/vulkan.h> // first, so that rsr.h declares its Vulkan half
#include <rsr.h>

#include <stdexcept>
#include <vector>

class Upscaler {
public:
    Upscaler(const RsrVulkanDevice &device, const std::vector<char> &bundle, RsrSize display) : display(display) {
        RsrSettings settings = {};
        settings.bundle = bundle.data();
        settings.bundle_size = bundle.size();
        settings.max_render_size = render_size();
        settings.display_size = display;
        check(rsr_create_vulkan(&settings, &device, &context, &error));
    }
    ~Upscaler() { rsr_destroy(context); } // once the device is idle
    Upscaler(const Upscaler &) = delete;
    Upscaler &operator=(const Upscaler &) = delete;

    // Draw at this size and with this mip bias. Add 2 * jitter / size to clip space's x / w and y / w.
    RsrSize render_size() const { return rsr_render_size(display, RSR_PRESET_PERFORMANCE); }
    float mip_bias() const { return rsr_mip_bias(render_size(), display, true); }
    RsrVector jitter() const { return rsr_jitter_offset(frame_number, render_size(), display); }

    // Your barriers have put the inputs in SHADER_READ_ONLY_OPTIMAL and the output in GENERAL. They stay so.
    void record(VkCommandBuffer commands, const RsrVulkanImages &images, bool camera_cut) {
        RsrFrame frame = {};
        frame.render_size = render_size();
        frame.jitter_offset = jitter();
        frame.reset = camera_cut;
        check(rsr_dispatch_vulkan(context, commands, &images, &frame, &error));
        frame_number++;
    }

    void resize(RsrSize new_display) { // along with the swapchain, once the device is idle
        check(rsr_resize(context, rsr_render_size(new_display, RSR_PRESET_PERFORMANCE), new_display, &error));
        display = new_display;
    }

private:
    void check(RsrResult result) const {
        if (result != RSR_OK) throw std::runtime_error(error.message);
    }

    RsrSize display;
    RsrContext *context = nullptr;
    RsrError error = {};
    uint64_t frame_number = 0;
};
