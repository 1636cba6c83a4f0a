#include "src/placement/chunks/small_put_batch.h"

#include <pthread.h>

enum {
    SMALL_PUT_BATCH_BYTES_MAX = RECORD_BATCH_FULL_BYTES,
    CHUNK_WEIGHT_MIN = SMALL_PUT_BATCH_BYTES_MAX / ANCHOR_CHUNKS_MAX + 1,
    /* An upload waits this long at most for earlier batches, which may be stuck on a stalled disk
     * or peer. */
    PATIENCE_MS = 100,
};

struct small_put {
    struct chunk *chunks;
    size_t count;
    struct anchor_result *out;
    struct error *err;
    bool succeeded;
};

static void run_small_puts(void *replicas, void *const *jobs, size_t job_count) {
    struct small_put *const *small_puts = (struct small_put *const *)jobs;
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(struct chunk));
    for (size_t i = 0; i < job_count; i++)
        g_array_append_vals(all, small_puts[i]->chunks, (guint)small_puts[i]->count);
    struct chunk *chunks = (struct chunk *)all->data;
    chunks_hash(chunks, all->len);
    struct anchor_result result;
    struct error err;
    bool succeeded = replica_write_anchor(replicas, chunks, all->len, &result, &err);
    for (size_t i = 0; i < job_count; i++) {
        struct small_put *small_put = small_puts[i];
        for (size_t position = 0; position < small_put->count; position++)
            small_put->chunks[position] = *chunks++;
        *small_put->out = result;
        small_put->succeeded = succeeded;
        if (!succeeded)
            *small_put->err = err;
    }
}

static struct group_rules rules = {run_small_puts, 0, SMALL_PUT_BATCH_BYTES_MAX, PATIENCE_MS};

/* At least two batches may run at once, so that one is hashed while another waits for the disk. */
static void set_leaders_max(void) {
    rules.leaders_max = MAX(2, g_get_num_processors());
}

bool small_put_anchor(struct replicas *replicas, struct chunk *chunks, size_t count,
                      struct anchor_result *out, struct error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_leaders_max);
    size_t weight = 0;
    for (size_t i = 0; i < count; i++)
        weight += MAX(chunks[i].bytes.len, CHUNK_WEIGHT_MIN);
    struct small_put small_put = {chunks, count, out, err, false};
    group_commit_run(&replicas->small_puts, &rules, replicas, &small_put, weight);
    return small_put.succeeded;
}
