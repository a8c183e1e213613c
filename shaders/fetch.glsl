// One pixel of an input picture, which must lie inside the frame. kernels/pixels/fetch.cl is the same for a buffer.
//
// Defines  PICTURE (its sampler), FETCH and TEXEL (fetch_ or texel_, and its name)

vec4 TEXEL(int column, int row, int pitch) { return texelFetch(PICTURE, ivec2(column, row), 0); }
vec4 FETCH(int x, int y) { return texelFetch(PICTURE, SOURCE_TEXEL(x, y), 0); }
