// Shrinks past a sixteenth, where the filter covers so many pixels that a whole group works on each output pixel.
//
// Inputs   IN0, the network's picture, takes the filter in filter.cl. With no input it is the frame's own pixels, which
//          take a tent: that cannot ring, so alpha and light stay in range.
// Work     Threads take the filter's pixels in turn, eight in a row at a time, which keeps their loops short.

FUNCTION void RUN(PARAMETERS int thread) {
#ifdef IN0
    int width = IN_WIDTH, height = IN_HEIGHT;
#else
    int width = frame.width, height = frame.height;
#endif
    Spot across = find_spot(clamp(tile.x, 0, frame.out_width - 1), width, frame.out_width);
    Spot down = find_spot(clamp(tile.y, 0, frame.out_height - 1), height, frame.out_height);
    int left = max(1 - across.radius, -across.whole), right = min(across.radius, width - 1 - across.whole);
    int top = max(1 - down.radius, -down.whole), bottom = min(down.radius, height - 1 - down.whole);
    int runs = (right - left) / 8 + 1;
    float4 sum = SPLAT(0.0f);
    float total = 0.0f;
    for (int index = thread; index < runs * (bottom - top + 1); index += GROUP_SIZE) {
        int i = top + index / runs;
        float rise = (TO_FLOAT(i) - down.fraction) * down.narrowing;
        EACH(k, 8) {
            int j = left + index % runs * 8 + k, column = across.whole + min(j, right);
            float run = (TO_FLOAT(j) - across.fraction) * across.narrowing;
#ifdef IN0
            float share = j <= right ? catmull_rom(run) * catmull_rom(rise) : 0.0f;
            sum += share * clamp(IN0(ARGUMENTS 0, column, down.whole + i), 0.0f, 1.0f);
#else
            float share = j <= right ? max(1.0f - fabs(run), 0.0f) * max(1.0f - fabs(rise), 0.0f) : 0.0f;
            sum += share * straight_pixel(ARGUMENTS column, down.whole + i);
#endif
            total += share;
        }
    }
    sum = group_sum(ARGUMENTS thread, sum);
    sum /= group_sum(ARGUMENTS thread, SPLAT(total));
    if (thread == 0) WRITE(ARGUMENTS 0, tile.x, tile.y, sum);
}
