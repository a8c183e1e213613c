// Between neighbouring values in memory and a vector for each phase. `count` is a power of two, up to 16.

FUNCTION void split_phases(uvec *values, int count) {
    uvec next[16];
    EACH(round, 4) if (1 << round < count) {
        EACH(i, 8) if (i < count / 2) {
            next[i] = (uvec)(values[2 * i].even, values[2 * i + 1].even);
            next[i + count / 2] = (uvec)(values[2 * i].odd, values[2 * i + 1].odd);
        }
        EACH(i, 16) if (i < count) values[i] = next[i];
    }
}

FUNCTION void join_phases(uvec *values, int count) {
    uvec next[16];
    EACH(round, 4) if (1 << round < count) {
        EACH(i, 8) if (i < count / 2) {
            next[2 * i].even = values[i].lo, next[2 * i].odd = values[i + count / 2].lo;
            next[2 * i + 1].even = values[i].hi, next[2 * i + 1].odd = values[i + count / 2].hi;
        }
        EACH(i, 16) if (i < count) values[i] = next[i];
    }
}

FUNCTION void load_phases(global const void *memory, uvec *values, int count) {
    EACH(i, 16) if (i < count) values[i] = ((global const unaligned_uvec *)memory)[i];
    split_phases(values, count);
}

FUNCTION void store_phases(global void *memory, uvec *values, int count) {
    join_phases(values, count);
    EACH(i, 16) if (i < count) ((global unaligned_uvec *)memory)[i] = values[i];
}
