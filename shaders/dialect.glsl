// Lets GLSL compile the files in kernels/, which both back ends share. kernels/dialect.cl is the same for OpenCL.

#if HALF_MATH
#if defined(VULKAN) || defined(GL_EXT_shader_explicit_arithmetic_types_float16)
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#elif defined(GL_AMD_gpu_shader_half_float)
#extension GL_AMD_gpu_shader_half_float : require
#else
#extension GL_NV_gpu_shader5 : require
#endif
#endif

#ifdef VULKAN
#extension GL_EXT_control_flow_attributes : require
#define EACH(i, count) [[unroll]] for (int i = 0; i < (count); i++)
#else
#define EACH(i, count) for (int i = 0; i < (count); i++)
#endif

precision highp float;
precision highp int;

#define float4 vec4
#define fabs abs
#define FUNCTION
#define ROLLED
#define FLOAT4(x, y, z, w) vec4(x, y, z, w)
#define SPLAT(x) vec4(x)
#define TO_FLOAT(x) float(x)
#define TO_INT(x) int(x)
#define TO_UINT(x) uint(x)
#define BITS(x) floatBitsToUint(x)
#define STRUCT(name, fields) struct name { fields }

// Vulkan has one range of bindings for everything, and OpenGL one for each kind of resource.
#ifdef VULKAN
#define BINDING(opengl, vulkan) vulkan
#else
#define BINDING(opengl, vulkan) opengl
#endif

STRUCT(Frame, FRAME_FIELDS);
