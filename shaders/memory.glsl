// What every stage reaches. kernels/tiles/memory.cl is the same for OpenCL, where these are arguments.
//
// Defines  HALF_MAPS, GROUP_SIZE, POOL_SIZE, STAGING_SIZE, WEIGHT_COUNT, UNIFORM_WEIGHTS,
//          WEIGHT_VALUES (in an exported shader, which carries its weights unless WEIGHTS_IN_BUFFER)

layout(local_size_x = GROUP_SIZE) in;

STRUCT(Tile, int x; int y; int width; int height;);

#define real4 vec4
#define TO_REAL4(value) (value)
#define TO_FLOAT4(value) (value)

#if HALF_MAPS
#define stored4 uvec2
uvec2 narrowed(vec4 value) { return uvec2(packHalf2x16(value.xy), packHalf2x16(value.zw)); }
vec4 widened(uvec2 value) { return vec4(unpackHalf2x16(value.x), unpackHalf2x16(value.y)); }
#else
#define stored4 vec4
#define narrowed(value) (value)
#define widened(value) (value)
#endif
#define LOAD_MAP(index) widened(maps[index])
#define STORE_MAP(index, value) maps[index] = narrowed(value)
#define LOAD_POOL(index) widened(pool[index])
#define STORE_POOL(index, value) pool[index] = narrowed(value)

layout(std140, binding = 0) uniform FrameBlock { Frame frame; };
layout(std430, binding = 1) buffer MapBlock { stored4 maps[]; };
layout(std430, binding = 2) buffer GateBlock { vec4 gate[]; };
#if defined(WEIGHT_VALUES) && !defined(WEIGHTS_IN_BUFFER)
const vec4 weights[WEIGHT_COUNT] = vec4[](WEIGHT_VALUES);
#elif UNIFORM_WEIGHTS
layout(std140, binding = 3) uniform WeightBlock { vec4 weights[WEIGHT_COUNT]; };
#else
layout(std430, binding = 3) readonly buffer WeightBlock { vec4 weights[]; };
#endif
vec4 weight_at(int index) { return weights[index]; }  // one use: glslang copies a const array at each

shared stored4 pool[POOL_SIZE];
shared vec4 staging[STAGING_SIZE];
Tile tile;

#define PARAMETERS
#define ARGUMENTS
#define BARRIER memoryBarrierShared(); barrier()
