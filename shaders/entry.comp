// A work-group takes one tile through the pass's stages. Maps that only this pass reads stay in `pool`.

void main() {
    tile = find_tile(frame, int(gl_WorkGroupID.x), int(gl_WorkGroupID.y));
    int item = int(gl_LocalInvocationID.x);
    STAGES
}
