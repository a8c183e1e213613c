// Pictures in textures. kernels/pixels/buffers.cl is the same for buffers.

#define SOURCE_TEXEL(x, y) ivec2(frame.source_x + (x), frame.source_y + (y) * frame.row_step)

#ifdef USES_TARGET
void put(int x, int y, vec4 pixel) {
    imageStore(target, ivec2(frame.target_x + x, frame.target_y + y * frame.row_step), pixel);
}
#endif
