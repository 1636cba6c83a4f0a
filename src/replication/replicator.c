#include "src/replication/replicator.h"

#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/base/thread/worker.h"
#include "src/object/pause.h"
#include "src/remote/remote_use.h"
#include "src/replication/crew.h"

enum {
    INTERVAL_MS = 250,
    FAILURE_PAUSE_MS = 5 * SECOND_MS,
};

struct replicator {
    struct crew_settings settings;
    struct replication_counters counters;
    atomic_bool stopping;
    struct worker *supervisor;
    /* These belong to the supervisor's thread while it runs. */
    GPtrArray *crews;
    uint64_t next_look_ms;
};

struct replicator *replicator_new(const struct objects *objects, unsigned pace_percent) {
    struct replicator *replicator = g_new0(struct replicator, 1);
    replicator->settings = (struct crew_settings){objects, &replicator->counters, pace_percent};
    replicator->crews = g_ptr_array_new_with_free_func((GDestroyNotify)crew_free);
    return replicator;
}

const struct replication_counters *replicator_counters(const struct replicator *replicator) {
    return &replicator->counters;
}

static bool is_used(const struct remote *remote, const GArray *uses) {
    for (size_t i = 0; i < uses->len; i++)
        if (g_array_index(uses, struct remote_use, i).state.remote_serial == remote->record.serial)
            return true;
    return false;
}

static bool list_work(const struct replicator *replicator, struct arena *arena, GArray *remotes,
                      GArray *uses, struct error *err) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(replicator->settings.objects->cluster);
    bool is_paused;
    if (!pause_read(snapshot, &is_paused, err))
        return false;
    if (is_paused)
        return true;
    if (!remote_list_uses(snapshot, arena, uses, err) ||
        (uses->len && !remote_list(snapshot, arena, remotes, err)))
        return false;
    for (guint i = remotes->len; i-- > 0;)
        if (!is_used(&g_array_index(remotes, struct remote, i), uses))
            g_array_remove_index_fast(remotes, i);
    return true;
}

/* Removes the crew's remote from the list, and returns whether it was there. */
static bool take_remote(const struct crew *crew, GArray *remotes) {
    for (guint i = 0; i < remotes->len; i++) {
        if (crew_serves(crew, &g_array_index(remotes, struct remote, i))) {
            g_array_remove_index_fast(remotes, i);
            return true;
        }
    }
    return false;
}

static void renew_crews(struct replicator *replicator, GArray *remotes) {
    for (guint i = replicator->crews->len; i-- > 0;)
        if (!take_remote(replicator->crews->pdata[i], remotes))
            g_ptr_array_remove_index_fast(replicator->crews, i);
    for (size_t i = 0; i < remotes->len; i++) {
        struct crew *crew =
            crew_start(&replicator->settings, &g_array_index(remotes, struct remote, i));
        if (crew)
            g_ptr_array_add(replicator->crews, crew);
    }
}

/* Deletes a page of the tasks that deleted rules have left. */
static bool clear_leftovers(const struct replicator *replicator, const GArray *uses,
                            struct error *err) {
    bool has_more = false;
    for (size_t i = 0; i < uses->len && !has_more && !replicator->stopping; i++) {
        const struct remote_use *use = &g_array_index(uses, struct remote_use, i);
        if (!use->state.remote_serial &&
            !task_clear_page(replicator->settings.objects, use->bucket_scope, &has_more, err))
            return false;
    }
    return true;
}

static void interrupt_crews(struct replicator *replicator) {
    for (size_t i = 0; i < replicator->crews->len; i++)
        crew_interrupt(replicator->crews->pdata[i]);
}

static void supervise(void *context) {
    struct replicator *replicator = context;
    if (!cluster_is_leader(replicator->settings.objects->cluster)) {
        interrupt_crews(replicator);
        g_ptr_array_set_size(replicator->crews, 0);
        return;
    }
    if (clock_monotonic_ms() < replicator->next_look_ms)
        return;
    AUTO_ARENA arena = {0};
    g_autoptr(GArray) remotes = g_array_new(FALSE, FALSE, sizeof(struct remote));
    g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(struct remote_use));
    struct error err;
    bool is_listed = list_work(replicator, &arena, remotes, uses, &err);
    if (is_listed)
        renew_crews(replicator, remotes);
    /* Each bucket adds a millisecond, so that thousands of them keep no core busy. */
    replicator->next_look_ms = clock_monotonic_ms() + uses->len;
    if (is_listed && clear_leftovers(replicator, uses, &err))
        return;
    replicator->next_look_ms = clock_monotonic_ms() + FAILURE_PAUSE_MS;
    log_error("replication: %s", err.cause);
}

void replicator_start(struct replicator *replicator) {
    replicator->supervisor = worker_start("replicator", INTERVAL_MS, supervise, replicator);
}

void replicator_interrupt(struct replicator *replicator) {
    if (!replicator)
        return;
    replicator->stopping = true;
    worker_stop(g_steal_pointer(&replicator->supervisor));
    interrupt_crews(replicator);
}

void replicator_free(struct replicator *replicator) {
    if (!replicator)
        return;
    replicator_interrupt(replicator);
    g_ptr_array_unref(replicator->crews);
    g_free(replicator);
}
