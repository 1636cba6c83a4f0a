#include "src/sealing/sealer.h"

#include "gc/client_load.h"
#include "src/base/clock.h"
#include "src/base/io/file.h"
#include "src/base/log.h"
#include "src/base/thread/pace.h"
#include "src/base/thread/worker.h"
#include "src/object/crypto/key_holders.h"
#include "src/pack/verify.h"
#include "src/projector/log_consumer.h"
#include "src/projector/processors.h"
#include "src/sealing/etag_rows.h"
#include "src/sealing/sealing_state.h"
#include "src/sealing/secret_rows.h"

enum {
    TICK_MS = 500,
    /* A node without the key stores secrets plain, and tells nobody. */
    RECHECK_MS = MINUTE_MS,
    PACE_PERCENT_MIN = 5,
};

enum key_standing {
    KEY_FITS,
    KEY_MISSING,
    KEY_AWAITS_ROTATION,
};

/* Only the worker's thread uses the fields below `must_stop`. */
struct sealer {
    const struct objects *objects;
    struct gc *gc;
    unsigned pace_percent;
    char *purged_path;
    struct worker *worker;
    atomic_bool must_stop;
    struct client_load client_load;
    enum key_standing logged_standing;
    struct error logged_failure;
    /* When it last found nothing to do, and the history's versionstamp then. */
    uint64_t idle_since_ms;
    uint64_t idle_versionstamp;
    uint64_t purged_seals;
    uint64_t purging_seals; /* What the purge with this ticket will cover. */
    uint64_t purge_ticket;
};

static void log_standing(struct sealer *sealer, const struct key_history *history) {
    struct vault *vault = sealer->objects->vault;
    const struct master_key *current = history->count ? vault_key(vault, history->count - 1) : NULL;
    enum key_standing standing = KEY_FITS;
    if (history->count && !current)
        standing = KEY_MISSING;
    else if (current && current->id != vault_given(vault)->id)
        standing = KEY_AWAITS_ROTATION;
    if (standing == sealer->logged_standing)
        return;
    sealer->logged_standing = standing;
    if (standing == KEY_MISSING)
        log_error("%s: SSE-S3 objects and sealed secrets, such as users' keys, fail on this node. "
                  "See 'talus admin master-key status'",
                  vault ? "TALUS_MASTER_KEY is not the store's master key"
                        : "TALUS_MASTER_KEY is not set, and the store has a master key");
    if (standing == KEY_AWAITS_ROTATION)
        log_warning("the store's master key is still TALUS_OLD_MASTER_KEY: keep it until 'talus "
                    "admin master-key rotate' has succeeded");
}

static bool is_my_turn(const struct objects *objects) {
    struct cluster *cluster = objects->cluster;
    const struct master_key *key = vault_current(objects->vault);
    return key && cluster_format(cluster) >= FORMAT_2 &&
           key_holders_find(cluster, key->id) == cluster_node_id(cluster);
}

static bool decide_begin(struct decision *decision, void *context, struct error *err) {
    struct key_history history;
    return key_history_read(decision, &history, err) &&
           (history.is_stored || key_holders_begin_sealing(context, decision, &history, err));
}

/* A key that nothing needs is not recorded, so that a mistyped one can still be corrected. */
static bool begin_if_needed(const struct objects *objects, struct snapshot *snapshot,
                            const struct key_history *history, bool *has_more, struct error *err) {
    struct secret_census census;
    if (!secret_rows_count(objects->vault, snapshot, &census, err))
        return false;
    *has_more = history->count || census.plain;
    return !*has_more || cluster_transact(objects->cluster, decide_begin, objects->vault, err);
}

/* The change log holds the MD5s as they were. */
static bool drain_change_log(const struct objects *objects, struct error *err) {
    for (size_t i = 0; i < PROCESSORS; i++)
        if (processors[i].kind == PROCESSOR_ASYNC &&
            !log_consumer_catch_up(objects, &processors[i], err))
            return false;
    struct lag lag;
    g_autoptr(snapshot_t) snapshot = cluster_peek(objects->cluster);
    if (!log_consumer_read_lag(snapshot, &processors[PROJECTOR_FOLDERS], &lag, err))
        return false;
    /* Each page trims at least one change, so clients that keep writing cannot prolong this. */
    bool has_more = true;
    for (uint64_t pages = 0; has_more && pages < lag.kept_changes; pages++)
        if (!log_consumer_trim(objects->cluster, processors, PROCESSORS, &has_more, err))
            return false;
    return true;
}

static bool decide_settle(struct decision *decision, void *context,
                          struct error *err G_GNUC_UNUSED) {
    seal_counts_settle(decision, *(const uint64_t *)context);
    return true;
}

static bool settle(const struct objects *objects, struct snapshot *snapshot, struct error *err) {
    struct seal_counts counts;
    if (!seal_counts_find(snapshot, &counts, err))
        return false;
    if (counts.settled == counts.sealed)
        return true;
    if (!drain_change_log(objects, err) ||
        !cluster_transact(objects->cluster, decide_settle, &counts.sealed, err))
        return false;
    log_info("%" PRIu64 " rows were sealed under the master key", counts.sealed - counts.settled);
    return true;
}

/* Does the next page of work. `are_secrets_done` spares the pages of ETags a search for secrets. */
static bool take_step(const struct objects *objects, bool *are_secrets_done, bool *has_more,
                      struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = NULL;
    struct key_history history;
    if (!cluster_read(objects->cluster, &snapshot, err) ||
        !key_history_find(snapshot, &arena, &history, err))
        return false;
    if (!history.is_stored)
        return begin_if_needed(objects, snapshot, &history, has_more, err);
    if (!*are_secrets_done) {
        if (!secret_rows_seal_page(objects, snapshot, has_more, err))
            return false;
        if (*has_more)
            return true;
        *are_secrets_done = true;
    }
    return etag_rows_seal_page(objects, snapshot, has_more, err) &&
           (*has_more || settle(objects, snapshot, err));
}

static bool must_yield(void *context) {
    struct sealer *sealer = context;
    return !sealer->must_stop &&
           client_load_may_delay(&sealer->client_load, sealer->objects->cluster);
}

/* A long pass over the ETags is left after a while, so that a rotation need not wait for it. */
static bool seal_if_due(struct sealer *sealer, const struct key_history *history,
                        struct error *err) {
    uint64_t began_ms = clock_monotonic_ms();
    if (!is_my_turn(sealer->objects)) {
        sealer->idle_since_ms = 0;
        return true;
    }
    if (sealer->idle_since_ms && began_ms - sealer->idle_since_ms < RECHECK_MS &&
        sealer->idle_versionstamp == history->versionstamp)
        return true;
    bool are_secrets_done = false;
    for (bool has_more = true; has_more; pace_rest()) {
        if (sealer->must_stop || clock_monotonic_ms() - began_ms > RECHECK_MS)
            return true;
        if (!take_step(sealer->objects, &are_secrets_done, &has_more, err))
            return false;
    }
    sealer->idle_since_ms = clock_monotonic_ms();
    sealer->idle_versionstamp = history->versionstamp;
    return true;
}

static void announce_purged(struct sealer *sealer, uint64_t seals) {
    sealer->purged_seals = seals;
    peers_set_gauge(cluster_peers(sealer->objects->cluster), GAUGE_PURGED_SEALS, seals);
}

static bool purge_if_due(struct sealer *sealer, struct snapshot *snapshot, struct error *err) {
    AUTO_ARENA arena = {0};
    if (sealer->purge_ticket && gc_has_purged(sealer->gc, sealer->purge_ticket)) {
        if (!file_replace(sealer->purged_path, number_encode(&arena, sealer->purging_seals), err))
            return false;
        sealer->purge_ticket = 0;
        announce_purged(sealer, sealer->purging_seals);
    }
    struct seal_counts counts;
    if (!seal_counts_find(snapshot, &counts, err))
        return false;
    if (counts.settled > MAX(sealer->purged_seals, sealer->purging_seals)) {
        sealer->purging_seals = counts.settled;
        sealer->purge_ticket = gc_ask_for_purge(sealer->gc);
    }
    return true;
}

/* The snapshot is released on return, since a purge waits for it. */
static bool look_around(struct sealer *sealer, struct arena *arena, struct key_history *history,
                        struct error *err) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(sealer->objects->cluster);
    if (!key_history_find(snapshot, arena, history, err))
        return false;
    vault_learn(sealer->objects->vault, history);
    log_standing(sealer, history);
    return purge_if_due(sealer, snapshot, err);
}

static void run_job(void *context) {
    struct sealer *sealer = context;
    AUTO_ARENA arena = {0};
    struct key_history history;
    struct error err;
    pace_begin(MAX(sealer->pace_percent, PACE_PERCENT_MIN), must_yield, sealer);
    bool succeeded =
        look_around(sealer, &arena, &history, &err) && seal_if_due(sealer, &history, &err);
    pace_end();
    if (succeeded || sealer->must_stop || g_str_equal(err.cause, sealer->logged_failure.cause))
        return;
    sealer->logged_failure = err;
    log_warning("sealing under TALUS_MASTER_KEY waits: %s", err.cause);
}

/* If the file is missing or damaged, the node purges again. */
static uint64_t load_purged(const char *path) {
    AUTO_ARENA arena = {0};
    struct slice content;
    uint64_t seals;
    struct error ignored;
    return file_load(path, &arena, &content, &ignored) && number_decode(content, &seals, &ignored)
               ? seals
               : 0;
}

struct sealer *sealer_start(const struct objects *objects, struct gc *gc, unsigned pace_percent) {
    struct sealer *sealer = g_new0(struct sealer, 1);
    sealer->objects = objects;
    sealer->gc = gc;
    sealer->pace_percent = pace_percent;
    const char *index = store_path(chunk_store_index_store(gc_collector(gc)->chunk_store));
    sealer->purged_path = g_build_filename(index, "SEALED", NULL);
    announce_purged(sealer, load_purged(sealer->purged_path));
    sealer->worker = worker_start("sealer", TICK_MS, run_job, sealer);
    worker_wake(sealer->worker);
    return sealer;
}

void sealer_stop(struct sealer *sealer) {
    if (!sealer)
        return;
    sealer->must_stop = true;
    worker_stop(sealer->worker);
    g_free(sealer->purged_path);
    g_free(sealer);
}
