// The options, where the host chooses them. OpenGL's hosts define them all after the #version line instead.

#ifdef VULKAN
// Through variables, as translators do not take arithmetic on the constants themselves.
#define OPTION(number, name) layout(constant_id = number) const int OPTION_##name = 0; int name = OPTION_##name;
OPTION(0, HDR)
OPTION(1, SRGB)
OPTION(2, ALPHA)
OPTION(3, DEPTH_KIND)
OPTION(4, HAS_MOTION)
OPTION(5, HAS_REACTIVE)
OPTION(6, HAS_EXPOSURE)
OPTION(7, SHARPENED)
#endif
