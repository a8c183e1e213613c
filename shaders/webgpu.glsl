// Comes first in a shader that is to become WGSL, and keeps it to what that language can say.
//
// Defines  SAMPLER_BINDING

#extension GL_EXT_samplerless_texture_functions : require

// Textures and samplers are separate things. The export writes texture2D for sampler2D, and this for textureLod.
layout(binding = SAMPLER_BINDING) uniform sampler bilinear_sampler;
#define BILINEAR(name, place, level) textureLod(sampler2D(name, bilinear_sampler), place, level)

// naga has no bit casts of halves.
#define packFloat2x16(halves) packHalf2x16(vec2(halves))
#define unpackFloat2x16(word) f16vec2(unpackHalf2x16(word))

// WGSL's one barrier orders shared memory too.
#define memoryBarrierShared()
