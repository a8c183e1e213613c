// Convolution as im2col and a tiled GEMM, for the layered plan. The im2col matrix exists one tile at a time.
//
// Layout   kernel   [input block][kx][ky][input lane][PADDED]; a row of the GEMM is one (input block, kx, ky)
//          staging  [CHUNK][128 pixels] of the im2col matrix, then [CHUNK][4 lanes][span] of the kernel
// Work     32 threads share the tile's 128 pixels, and GROUP_SIZE / 32 such teams share span output blocks.
// Defines  SIZE, CHUNK (GEMM rows staged at once), THREAD_BLOCKS, PADDED (BLOCKS, rounded up to span), ACTIVATION

#define STAGED(index) staging[index]

FUNCTION void RUN(PARAMETERS int thread) {
    const int span = GROUP_SIZE / 32 * THREAD_BLOCKS, rows = IN_BLOCKS * SIZE * SIZE, kernel_tile = CHUNK * 128;
    int own = thread / 32 * THREAD_BLOCKS;
    for (int first = 0; first < BLOCKS; first += span) {
        float4 sums[4 * THREAD_BLOCKS];
        EACH(p, 4) EACH(b, THREAD_BLOCKS) sums[p * THREAD_BLOCKS + b] = WEIGHT(first + own + b);
        for (int start = 0; start < rows; start += CHUNK) {
            int count = min(CHUNK, rows - start);
            for (int index = thread; index < count * 128; index += GROUP_SIZE) {
                int k = start + index / 128, pixel = index % 128;
                int x = min(LEFT + pixel % COLUMNS, RIGHT - 1), y = min(TOP + pixel / COLUMNS, BOTTOM - 1);
                int kx = k / SIZE % SIZE - SIZE / 2, ky = k % SIZE - SIZE / 2;
                staging[index] = IN0(ARGUMENTS k / (SIZE * SIZE), x + kx, y + ky);
            }
            for (int index = thread; index < count * 4 * span; index += GROUP_SIZE)
                staging[kernel_tile + index] = WEIGHT((2 + 4 * start + index / span) * PADDED + first + index % span);
            BARRIER;
            for (int k = 0; k < count; k++) EACH(p, 4) {
                float4 value = staging[k * 128 + p * 32 + thread % 32];
                int at = kernel_tile + k * 4 * span + own;
                EACH(b, THREAD_BLOCKS) MULTIPLY_ADD(sums[p * THREAD_BLOCKS + b], value, STAGED, at + b, span)
            }
            BARRIER;
        }
        EACH(p, 4) EACH(b, THREAD_BLOCKS) {
            int pixel = p * 32 + thread % 32, block = first + own + b;
            int x = LEFT + pixel % COLUMNS, y = TOP + pixel / COLUMNS;
            real4 sum = TO_REAL4(sums[p * THREAD_BLOCKS + b]);
            if (x < RIGHT && y < BOTTOM && block < BLOCKS) HOLD(ARGUMENTS block, x, y, 0, ACTIVATE(sum, block));
        }
    }
}
