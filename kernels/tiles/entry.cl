// A work-group takes one tile through the launch's stages. Maps that only this launch reads stay in `shared_maps`.

kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void run(RESOURCE_PARAMETERS) {
    local stored4 shared_maps[SHARED_SIZE];
    local float4 staging[STAGING_SIZE];
    const Tile tile = find_tile(frame, get_group_id(0), get_group_id(1));
    const int thread = get_local_id(0);
    STAGES
}
