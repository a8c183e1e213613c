// One pixel of an input picture, which must lie inside the frame. shaders/fetch.glsl is the same for a texture.
//
// Defines  PICTURE (its buffer), PICTURE_ELEMENT, PICTURE_CHANNELS, FETCH and TEXEL (fetch_ or texel_, and its name)

// By its place in memory, for a picture that does not lie as the colour does.
FUNCTION float4 TEXEL(PARAMETERS int column, int row, int pitch) {
    long index = (long)row * pitch + column;
    if (PICTURE_ELEMENT == RGB10_A2) {
        uint word = ((global const uint *)PICTURE)[index];
        return (float4)(word & 1023, word >> 10 & 1023, word >> 20 & 1023, word >> 30) / (float4)(1023, 1023, 1023, 3);
    }
    float values[4] = {0, 0, 0, 1};
    EACH(c, PICTURE_CHANNELS) values[c] = get_element(PICTURE, PICTURE_ELEMENT, index * PICTURE_CHANNELS + c);
    return (float4)(values[0], values[1], values[2], values[3]);
}

FUNCTION float4 FETCH(PARAMETERS int x, int y) {
    return TEXEL(ARGUMENTS frame.source_x + x, frame.source_y + y * frame.row_step, frame.source_pitch);
}
