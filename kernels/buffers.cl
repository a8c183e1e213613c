// Pixels and depth in buffers. Channels come and go in memory order, as 0..1 for integers.
//
// Defines  ELEMENT and DEPTH_ELEMENT (one of the names below), SOURCE_CHANNELS, TARGET_CHANNELS

#define UINT8 1
#define UINT16 2
#define FLOAT16 3
#define FLOAT32 4
#define RGB10_A2 5
#define HIGH24 6  // depth in the upper 24 bits of a word; the rest may be stencil
#define LOW24 7

#define SOURCE_INDEX(x, y) ((long)(frame.source_y + (y) * frame.row_step) * frame.source_pitch + frame.source_x + (x))
#define TARGET_INDEX(x, y) ((long)(frame.target_y + (y) * frame.row_step) * frame.target_pitch + frame.target_x + (x))

FUNCTION float get_element(global const uchar *memory, int element, long index) {
    if (element == UINT8) return memory[index] * (1.0f / 255.0f);
    if (element == UINT16) return ((global const ushort *)memory)[index] * (1.0f / 65535.0f);
    if (element == FLOAT16) return vload_half(index, (global const half *)memory);
    return ((global const float *)memory)[index];
}

FUNCTION void set_element(global uchar *memory, long index, float value) {
    if (ELEMENT == UINT8) memory[index] = (int)(value * 255.0f + 0.5f);
    else if (ELEMENT == UINT16) ((global ushort *)memory)[index] = (int)(value * 65535.0f + 0.5f);
    else if (ELEMENT == FLOAT16) vstore_half(value, index, (global half *)memory);
    else ((global float *)memory)[index] = value;
}

FUNCTION float4 fetch(PARAMETERS int x, int y) {
    long index = SOURCE_INDEX(x, y);
    if (ELEMENT == RGB10_A2) {
        uint word = ((global const uint *)source)[index];
        return (float4)(word & 1023, word >> 10 & 1023, word >> 20 & 1023, word >> 30) / (float4)(1023, 1023, 1023, 3);
    }
    float values[4] = {0, 0, 0, 1};
    EACH(c, SOURCE_CHANNELS) values[c] = get_element(source, ELEMENT, index * SOURCE_CHANNELS + c);
    return (float4)(values[0], values[1], values[2], values[3]);
}

FUNCTION void put(PARAMETERS int x, int y, float4 pixel) {
    long index = TARGET_INDEX(x, y);
    if (ELEMENT == RGB10_A2) {
        uint4 levels = convert_uint4(pixel * (float4)(1023, 1023, 1023, 3) + 0.5f);
        ((global uint *)target)[index] = levels.x | levels.y << 10 | levels.z << 20 | levels.w << 30;
        return;
    }
    float values[4] = {pixel.x, pixel.y, pixel.z, pixel.w};
    EACH(c, TARGET_CHANNELS) set_element(target, index * TARGET_CHANNELS + c, values[c]);
}

FUNCTION float fetch_depth(PARAMETERS int x, int y) {
    if (DEPTH_ELEMENT != HIGH24 && DEPTH_ELEMENT != LOW24) return get_element(depth, DEPTH_ELEMENT, SOURCE_INDEX(x, y));
    uint word = ((global const uint *)depth)[SOURCE_INDEX(x, y)];
    return (DEPTH_ELEMENT == HIGH24 ? word >> 8 : word & 0xffffff) / 16777215.0f;
}
