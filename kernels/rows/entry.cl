// One thread for each core. They draw jobs, a strip by some rows each, until none is left.
//
// Defines  STRIP_GRID, RINGS_SIZE and STAGING_AT (floats for each worker), BATCH (`vectors` is a multiple of it),
//          LEAD (rows before the job that feed its first), LAUNCH_HALO (rows past the band that later launches read)

// Each job repeats a few rows to fill its rings, so strips go whole. The last are cut, to keep every core busy.
#define SHORT_JOBS_PER_WORKER (LEAD ? 4 : 16)
#define MIN_JOB_ROWS (LEAD ? 64 : 16)

kernel __attribute__((reqd_work_group_size(1, 1, 1))) void run(RESOURCE_PARAMETERS) {
    global float *ring_memory = rings + get_global_id(0) * RINGS_SIZE;
    const int workers = get_global_size(0), top = max(frame.band_top - LAUNCH_HALO, 0);
    const int bottom = min(frame.band_top + frame.band_rows + LAUNCH_HALO, HEIGHT_OF(STRIP_GRID));
    const int whole = workers > 1 ? max(STRIPS / workers - 1, 0) * workers : 0, cut = STRIPS - whole;
    const int wanted = workers > 1 ? (SHORT_JOBS_PER_WORKER * workers + cut - 1) / cut : 1;
    const int steps = (max((bottom - top + wanted - 1) / wanted, MIN_JOB_ROWS) + STEP_ROWS - 1) / STEP_ROWS;
    const int job_rows = steps * STEP_ROWS, chunks = (bottom - top + job_rows - 1) / job_rows;
    const int jobs = whole + chunks * cut;
    int job;
    while ((job = atomic_inc(ticket)) < jobs) {
        Strip strip;
        strip.number = job < whole ? job : whole + (job - whole) / chunks;
        strip.x = strip.number * STRIP_STEP - STRIP_HALO;
        int batches = (WIDTH_OF(STRIP_GRID) + STRIP_HALO - strip.x + 4 * WIDTH * BATCH - 1) / (4 * WIDTH * BATCH);
        strip.vectors = min(batches * BATCH, VECTORS);
        strip.top = job < whole ? top : top + (job - whole) % chunks * job_rows;
        strip.bottom = job < whole ? bottom : min(strip.top + job_rows, bottom);
        // What the last job left would reach Winograd's rounding, and the picture would depend on the scheduling.
        for (int i = 0; i < STAGING_AT / WIDTH; i++) ((global vec *)ring_memory)[i] = 0.0f;
        for (strip.y = strip.top - LEAD; strip.y < strip.bottom; strip.y += STEP_ROWS) {
            STAGES
        }
    }
    // The last worker to leave rewinds for the next launch.
    if (job == jobs + workers - 1) atomic_xchg(ticket, 0);
}
