// One work-item for each core. They draw jobs, a strip by `job_rows` rows each, until none is left.
//
// Defines  SCRATCH_SIZE and STAGING_AT (floats for each worker), LEAD (input rows before the job that feed its first),
//          APRON (rows past the band that later launches read), BATCH (`vectors` is a multiple of it)

kernel __attribute__((reqd_work_group_size(1, 1, 1))) void run(BUFFERS, global float *scratches, global int *ticket) {
    global float *scratch = scratches + get_global_id(0) * SCRATCH_SIZE;
    const int top = max(frame.band_top - APRON, 0);
    const int bottom = min(frame.band_top + frame.band_rows + APRON, frame.height);
    const int chunks = (bottom - top + frame.job_rows - 1) / frame.job_rows, jobs = chunks * frame.strips;
    int job;
    while ((job = atomic_inc(ticket)) < jobs) {
        Strip strip;
        strip.number = job / chunks;
        strip.x = strip.number * STRIP_STEP - HALO;
        int batches = (frame.width + HALO - strip.x + 4 * WIDTH * BATCH - 1) / (4 * WIDTH * BATCH);
        strip.vectors = min(batches * BATCH, VECTORS);
        strip.top = top + job % chunks * frame.job_rows;
        strip.bottom = min(strip.top + frame.job_rows, bottom);
        // What the last job left would reach Winograd's rounding, and the picture would depend on the scheduling.
        for (int i = 0; i < STAGING_AT / WIDTH; i++) ((global vec *)scratch)[i] = 0.0f;
        for (strip.y = strip.top - LEAD; strip.y < strip.bottom; strip.y += 4) {
            STAGES
        }
    }
    // The last worker to leave rewinds for the next launch.
    if (job == jobs + (int)get_global_size(0) - 1) atomic_xchg(ticket, 0);
}
