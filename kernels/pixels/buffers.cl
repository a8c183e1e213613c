// Pictures in buffers. Channels come and go in memory order, as 0..1 for integers. shaders/textures.glsl is the same
// for textures.
//
// Defines  ELEMENT, TARGET_CHANNELS, USES_TARGET

#define SOURCE_INDEX(x, y) ((long)(frame.source_y + (y) * frame.row_step) * frame.source_pitch + frame.source_x + (x))
#define TARGET_INDEX(x, y) ((long)(frame.target_y + (y) * frame.row_step) * frame.target_pitch + frame.target_x + (x))

FUNCTION float get_element(global const uchar *memory, int element, long index) {
    if (element == UINT8) return memory[index] * (1.0f / 255.0f);
    if (element == UINT16) return ((global const ushort *)memory)[index] * (1.0f / 65535.0f);
    if (element == FLOAT16) return vload_half(index, (global const half *)memory);
    if (element == HIGH24) return (((global const uint *)memory)[index] >> 8) / 16777215.0f;
    if (element == LOW24) return (((global const uint *)memory)[index] & 0xffffff) / 16777215.0f;
    return ((global const float *)memory)[index];
}

#ifdef USES_TARGET
FUNCTION void set_element(global uchar *memory, long index, float value) {
    if (ELEMENT == UINT8) memory[index] = (int)(value * 255.0f + 0.5f);
    else if (ELEMENT == UINT16) ((global ushort *)memory)[index] = (int)(value * 65535.0f + 0.5f);
    else if (ELEMENT == FLOAT16) vstore_half(value, index, (global half *)memory);
    else ((global float *)memory)[index] = value;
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
#endif
