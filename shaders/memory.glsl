// What every stage reaches. kernels/tiles/memory.cl is the same for OpenCL, where these are arguments.
//
// Defines  HALF_MAPS, HALF_MATH, GROUP_SIZE, SHARED_SIZE, STAGING_SIZE

layout(local_size_x = GROUP_SIZE) in;

STRUCT(Tile, int x; int y; int width; int height;);

// Halves lie in memory as plain words, so a device needs half arithmetic but no 16-bit storage.
#if HALF_MATH
#define real float16_t
#define real2 f16vec2
#define real4 f16vec4
#define stored4 uvec2
uvec2 narrowed(real4 value) { return uvec2(packFloat2x16(value.xy), packFloat2x16(value.zw)); }
real4 widened(uvec2 value) { return real4(unpackFloat2x16(value.x), unpackFloat2x16(value.y)); }
#elif HALF_MAPS
#define real float
#define real2 vec2
#define real4 vec4
#define stored4 uvec2
uvec2 narrowed(vec4 value) { return uvec2(packHalf2x16(value.xy), packHalf2x16(value.zw)); }
vec4 widened(uvec2 value) { return vec4(unpackHalf2x16(value.x), unpackHalf2x16(value.y)); }
#else
#define real float
#define real2 vec2
#define real4 vec4
#define stored4 vec4
#define narrowed(value) (value)
#define widened(value) (value)
#endif
#define TO_REAL4(value) real4(value)
#define TO_FLOAT4(value) vec4(value)
#define TO_REAL(value) real(value)
#define REAL2(x, y) real2(x, y)
#define REAL4(x, y, z, w) real4(x, y, z, w)
#define LOAD_MAP(index) widened(MAPS[index])
#define STORE_MAP(index, value) MAPS[index] = narrowed(value)
vec4 levels_of(uvec2 words) { return vec4(words.x & 65535u, words.x >> 16, words.y & 65535u, words.y >> 16); }
#define LOAD_LEVELS(index) levels_of(MAPS[index])
#define STORE_LEVELS(index, value) MAPS[index] = uvec2(packUnorm2x16((value).xy), packUnorm2x16((value).zw))
#define LOAD_SHARED(index) widened(shared_maps[index])
#define STORE_SHARED(index, value) shared_maps[index] = narrowed(value)

// A uniform array's elements have 16 bytes, so each holds two blocks of halves. An even start leaves it to a constant
// offset to say which.
#if HALF_WEIGHTS
real4 one_of_two(uvec4 words, int which) {
    uvec2 chosen = which == 0 ? words.xy : words.zw;
#if HALF_MATH
    return widened(chosen);
#else
    return vec4(unpackHalf2x16(chosen.x), unpackHalf2x16(chosen.y));
#endif
}
#define weight_past(even, offset) one_of_two(weights[((even) >> 1) + ((offset) >> 1)], (offset) & 1)
#else
#define weight_past(even, offset) weights[(even) + (offset)]
#endif
#define weight_at(index) weight_past(0, index)

// At each turn of a loop, Mesa splits packed sums and joins them again, so those turns are as long as they can be.
#if HALF_MATH
#define SLICES_AT_ONCE MOST_SLICES
#else
#define SLICES_AT_ONCE 1
#endif

shared stored4 shared_maps[SHARED_SIZE];
shared vec4 staging[STAGING_SIZE];
Tile tile = Tile(0, 0, 0, 0);

#define PARAMETERS
#define ARGUMENTS
#define BARRIER memoryBarrierShared(); barrier()
