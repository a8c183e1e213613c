// What every stage reaches. kernels/tiles/memory.cl is the same for OpenCL, where these are arguments.
//
// Defines  HALF_MAPS, GROUP_SIZE, POOL_SIZE, STAGING_SIZE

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
#define LOAD_MAP(index) widened(MAPS[index])
#define STORE_MAP(index, value) MAPS[index] = narrowed(value)
#define LOAD_POOL(index) widened(pool[index])
#define STORE_POOL(index, value) pool[index] = narrowed(value)
#define weight_at(index) weights[index]

shared stored4 pool[POOL_SIZE];
shared vec4 staging[STAGING_SIZE];
Tile tile;

#define PARAMETERS
#define ARGUMENTS
#define BARRIER memoryBarrierShared(); barrier()
