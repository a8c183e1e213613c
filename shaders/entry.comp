// A work-group takes one tile through the pass's stages. Maps that only this pass reads stay in `shared_maps`.

void main() {
    tile = find_tile(frame, int(gl_WorkGroupID.x), int(gl_WorkGroupID.y));
    int thread = int(gl_LocalInvocationID.x);
    STAGES
}
