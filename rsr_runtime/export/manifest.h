/* manifest.json as C, written by `rsr export`. Run the passes in order, with a storage barrier after each. */
#pragma once
#include <stddef.h>
#include <string.h>

#define RSR_SCALE $scale
#define RSR_PASS_COUNT $count
#define RSR_GL_TARGET_FORMAT GL_$target_format

enum { RSR_FRAME_BINDING = 0, RSR_MAPS_BINDING = 1, RSR_GATE_BINDING = 2 };
enum { RSR_SOURCE_BINDING = 4, RSR_DEPTH_BINDING = 5 };
enum { RSR_GL_TARGET_BINDING = 0, RSR_VULKAN_TARGET_BINDING = 6 };

/* The uniform buffer. Row y of the picture, from the top, is texture row source_y + y * row_step. */
typedef struct {
$fields
} RsrFrame;

typedef enum { RSR_TILE, RSR_OUTPUT, RSR_ROW, RSR_SINGLE } RsrGrid;
typedef struct { const char *file; RsrGrid grid; int tile_width, tile_height, apron; } RsrPass;

static const RsrPass rsr_passes[RSR_PASS_COUNT] = {
$passes
};

/* For whole textures. Add a viewport's origin to source_x and source_y. OpenGL renders bottom up. */
static inline RsrFrame rsr_frame(int width, int height, int out_width, int out_height, int bottom_up) {
    RsrFrame frame;
    memset(&frame, 0, sizeof frame);
    frame.width = width;
    frame.height = frame.band_rows = height;
    frame.out_width = out_width;
    frame.out_height = frame.out_rows = out_height;
    frame.source_y = bottom_up ? height - 1 : 0;
    frame.target_y = bottom_up ? out_height - 1 : 0;
    frame.row_step = bottom_up ? -1 : 1;
    frame.strips = 1;
    frame.sharpness = $sharpness;
    frame.depth_gain = $depth_gain;
    frame.depth_offset = $depth_offset;
    return frame;
}

static inline size_t rsr_maps_bytes(const RsrFrame *frame) {
    return 16 + (size_t)$cell_bytes * ((frame->width + 1) / 2 + $apron) * ((frame->height + 1) / 2 + $apron);
}

static inline size_t rsr_gate_bytes(const RsrFrame *frame) {
    return 16 * ($gate_start + (size_t)$gate_blocks * frame->height);
}

static inline void rsr_groups(const RsrPass *pass, const RsrFrame *frame, int *across, int *down) {
    int width = pass->grid == RSR_OUTPUT ? frame->out_width : (frame->width + 1) & ~1;
    int height = pass->grid == RSR_OUTPUT ? frame->out_height : (frame->height + 1) & ~1;
    *across = (width + 2 * pass->apron + pass->tile_width - 1) / pass->tile_width;
    *down = (height + 2 * pass->apron + pass->tile_height - 1) / pass->tile_height;
    if (pass->grid >= RSR_ROW) {
        *across = 1;
        *down = pass->grid == RSR_ROW ? frame->height : 1;
    }
}
