#include "src/placement/small_put_batch.h"

#include <pthread.h>

enum {
    SMALL_PUT_BATCH_BYTES_MAX = RECORD_BATCH_FULL_BYTES,
    CHUNK_WEIGHT_MIN = SMALL_PUT_BATCH_BYTES_MAX / ANCHOR_CHUNKS_MAX + 1,
    /* Those behind must not hang with one that waits for a stalled disk or peer. */
    PATIENCE_MS = 100,
};

struct rider {
    struct chunk *chunks;
    size_t count;
    struct anchorage *out;
    struct error *err;
    bool succeeded;
};

static void run_small_puts(void *replicas, void *const *jobs, size_t job_count) {
    struct rider *const *riders = (struct rider *const *)jobs;
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(struct chunk));
    for (size_t i = 0; i < job_count; i++)
        g_array_append_vals(all, riders[i]->chunks, (guint)riders[i]->count);
    struct chunk *chunks = (struct chunk *)all->data;
    chunks_name(chunks, all->len);
    struct anchorage anchorage;
    struct error err;
    bool succeeded = replica_write_anchor(replicas, chunks, all->len, &anchorage, &err);
    for (size_t i = 0; i < job_count; i++) {
        struct rider *rider = riders[i];
        for (size_t position = 0; position < rider->count; position++)
            rider->chunks[position] = *chunks++;
        *rider->out = anchorage;
        rider->succeeded = succeeded;
        if (!succeeded)
            *rider->err = err;
    }
}

static struct group_rules rules = {run_small_puts, 0, SMALL_PUT_BATCH_BYTES_MAX, PATIENCE_MS};

/* Two at least, so that one is hashed while the other waits for the disk. */
static void count_leaders(void) {
    rules.leaders_max = MAX(2, g_get_num_processors());
}

bool small_put_anchor(struct replicas *replicas, struct chunk *chunks, size_t count,
                      struct anchorage *out, struct error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, count_leaders);
    size_t weight = 0;
    for (size_t i = 0; i < count; i++)
        weight += MAX(chunks[i].bytes.len, CHUNK_WEIGHT_MIN);
    struct rider rider = {chunks, count, out, err, false};
    group_commit_run(&replicas->convoys, &rules, replicas, &rider, weight);
    return rider.succeeded;
}
