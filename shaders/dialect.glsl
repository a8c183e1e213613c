// Lets GLSL compile the files in kernels/, which both back ends share. kernels/dialect.cl is the same for OpenCL.

#if HALF_MATH
#if defined(VULKAN) || defined(GL_EXT_shader_explicit_arithmetic_types_float16)
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#elif defined(GL_AMD_gpu_shader_half_float)
#extension GL_AMD_gpu_shader_half_float : require
#elif defined(GL_NV_gpu_shader5)
#extension GL_NV_gpu_shader5 : require
#else  // the same text then runs in float
#define float16_t float
#define f16vec2 vec2
#define f16vec4 vec4
#define packFloat2x16 packHalf2x16
#define unpackFloat2x16 unpackHalf2x16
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

#define float2 vec2
#define float4 vec4
#define rsqrt inversesqrt
#define fabs abs
#define FUNCTION
#define ROLLED
#define FLOAT2(x, y) vec2(x, y)
#define FLOAT4(x, y, z, w) vec4(x, y, z, w)
#define SPLAT(x) vec4(x)
#define TO_FLOAT(x) float(x)
#define TO_INT(x) int(x)
#define TO_UINT(x) uint(x)
#define BITS(x) floatBitsToUint(x)
#define FROM_BITS(x) uintBitsToFloat(x)
#define STRUCT(name, fields) struct name { fields }

#define SAMPLE_IMAGE(image, uv) textureLod(image, uv, 0.0)
#define FETCH_IMAGE(image, x, y) texelFetch(image, ivec2(x, y), 0)
#define STORE_IMAGE(image, x, y, value) imageStore(image, ivec2(x, y), value)

// Vulkan has one range of bindings for everything, and OpenGL one for each kind of resource.
#ifdef VULKAN
#define BINDING(opengl, vulkan) vulkan
#else
#define BINDING(opengl, vulkan) opengl
#endif

STRUCT(Frame, FRAME_FIELDS);
