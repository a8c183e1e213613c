// Hands rsr-run's calls to an example's class.
#ifdef FROM_PAGE
#include "page_example.hpp"
using Device = RsrD3D12Device;
using Commands = ID3D12GraphicsCommandList *;
using Images = RsrD3D12Images;
#else
#include "first_example.hpp"
using Device = RsrVulkanDevice;
using Commands = VkCommandBuffer;
using Images = RsrVulkanImages;
#endif

static Upscaler *upscaler;

extern "C" RsrResult example_create(const RsrSettings *settings, const Device *device, RsrContext **context,
                                    RsrError *) {
    const char *bytes = static_cast<const char *>(settings->bundle);
    upscaler = new Upscaler(*device, std::vector<char>(bytes, bytes + settings->bundle_size), {16, 16});
    upscaler->resize(settings->display_size);
    *context = nullptr;
    return upscaler->mip_bias() < 0 ? RSR_OK : RSR_ERROR_ARGUMENT;
}

extern "C" RsrResult example_dispatch(RsrContext *, Commands commands, const Images *images, const RsrFrame *frame,
                                      RsrError *) {
    upscaler->record(commands, *images, frame->reset);
    return RSR_OK;
}

extern "C" void example_destroy(RsrContext *) { delete upscaler; }
