#include "src/import/follow.h"

#include "s3api/core/request.h"
#include "src/base/clock.h"
#include "src/base/thread/thread.h"
#include "src/import/job/crew.h"
#include "src/import/source/events.h"
#include "src/import/version/reconcile.h"

enum {
    THREADS = 16,
    REST_MS_MIN = SECOND_MS,
    REST_MS_WITH_EVENTS = MINUTE_MS,
    POLL_MS = 100,
    RECONNECT_MS = SECOND_MS,
    ASK_AGAIN_MS = 10 * MINUTE_MS,
};

struct follower {
    struct import_run *run;
    struct import_crew *crew;
    GThread *listener;
    atomic_bool wants_pass;
    GMutex lock;    /* Guards the two trees. */
    GTree *buckets; /* From a name to its struct import_bucket. */
    GTree *waiting; /* Of struct change. A key that changes again while it waits is brought once. */
};

struct change {
    struct import_task task;
    struct follower *follower;
    struct import_bucket bucket;
    size_t key_len;
    char key[];
};

static int compare_changes(const void *first, const void *second) {
    const struct change *a = first;
    const struct change *b = second;
    int order = strcmp(a->bucket.name, b->bucket.name);
    return order ? order
                 : slice_compare(slice_at(a->key, a->key_len), slice_at(b->key, b->key_len));
}

static int compare_names(const void *a, const void *b, void *context G_GNUC_UNUSED) {
    return strcmp(a, b);
}

static void bring(struct import_task *task, struct import_link *link) {
    g_autofree struct change *change = (struct change *)task;
    struct follower *follower = change->follower;
    g_mutex_lock(&follower->lock);
    g_tree_remove(follower->waiting, change);
    g_mutex_unlock(&follower->lock);
    if (!link->run->stop &&
        !reconcile_changed(link, &change->bucket, slice_at(change->key, change->key_len)))
        follower->wants_pass = true;
    /* What a stop cuts short stays counted, for the report. */
    if (!link->run->stop)
        link->run->pending_keys--;
}

static void on_change(void *context, struct slice name, struct slice key) {
    struct follower *follower = context;
    const struct import_record *job = &follower->run->job.record;
    if (job->buckets.len && !import_names_bucket(job, name))
        return;
    g_autofree char *text = g_strndup(name.ptr, name.len);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&follower->lock);
    const struct import_bucket *bucket = g_tree_lookup(follower->buckets, text);
    if (bucket && !bucket->generation)
        return;
    if (!bucket || !key.len || key.len > KEY_BYTES_MAX ||
        g_tree_nnodes(follower->waiting) >= FOLLOW_KEYS_MAX) {
        follower->wants_pass = true;
        return;
    }
    g_autofree struct change *change = g_malloc(sizeof *change + key.len);
    *change = (struct change){{bring}, follower, *bucket, key.len};
    memcpy(change->key, key.ptr, key.len);
    if (g_tree_lookup(follower->waiting, change))
        return;
    g_tree_insert(follower->waiting, change, change);
    follower->run->pending_keys++;
    import_crew_submit(follower->crew, &g_steal_pointer(&change)->task);
}

/* What changed before the stream began has had no event. */
static void on_connect(void *context) {
    struct follower *follower = context;
    follower->wants_pass = true;
    follower->run->hears_events = true;
}

static void *listen_to_source(void *data) {
    struct follower *follower = data;
    AUTO_IMPORT_LINK link = import_link_open(follower->run);
    bool may_have_events;
    do {
        may_have_events =
            source_listen(&link.remote, (struct source_listener){on_connect, on_change, follower});
        follower->run->hears_events = false;
    } while (import_rest(follower->run, may_have_events ? RECONNECT_MS : ASK_AGAIN_MS));
    return NULL;
}

struct follower *follower_start(struct import_run *run) {
    struct follower *follower = g_new0(struct follower, 1);
    follower->run = run;
    g_mutex_init(&follower->lock);
    follower->buckets = g_tree_new_full(compare_names, NULL, g_free, g_free);
    follower->waiting = g_tree_new(compare_changes);
    follower->crew = import_crew_start(run, THREADS);
    if (follower->crew)
        follower->listener = thread_try_start("import", listen_to_source, follower);
    if (!follower->listener)
        g_clear_pointer(&follower, follower_end);
    return follower;
}

void follower_end(struct follower *follower) {
    if (!follower)
        return;
    if (follower->listener)
        g_thread_join(follower->listener);
    import_crew_end(follower->crew);
    g_tree_unref(follower->waiting);
    g_tree_unref(follower->buckets);
    g_mutex_clear(&follower->lock);
    g_free(follower);
}

void follower_set_bucket(struct follower *follower, struct slice name,
                         const struct import_bucket *bucket) {
    if (!follower)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&follower->lock);
    g_tree_replace(follower->buckets, g_strndup(name.ptr, name.len),
                   g_memdup2(bucket, sizeof *bucket));
}

static bool is_pass_due(const struct import_run *run, struct follower *follower, uint64_t pass_ms,
                        uint64_t rested_ms) {
    if (rested_ms < MAX(REST_MS_MIN, MIN(pass_ms / 4, REST_MS_WITH_EVENTS)))
        return false;
    return !follower || atomic_exchange(&follower->wants_pass, false) || !run->hears_events ||
           rested_ms >= MAX(REST_MS_WITH_EVENTS, pass_ms);
}

bool follower_await_pass(const struct import_run *run, struct follower *follower,
                         uint64_t pass_ms) {
    uint64_t began_ms = clock_monotonic_ms();
    while (!is_pass_due(run, follower, pass_ms, clock_monotonic_ms() - began_ms))
        if (!import_rest(run, POLL_MS))
            return false;
    return true;
}
