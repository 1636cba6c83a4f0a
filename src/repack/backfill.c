#include "src/repack/backfill.h"

#include "keys/records/backlog_record.h"
#include "raft/state/rows.h"
#include "raft/transact.h"

enum {
    PAGE_ROWS = 1024
};

/* Sets *next to the key to go on from, which is empty at the end. The progress is only a hint, so
 * without a readable row the work begins again, as it does when more versions are to be taken. */
static bool read_progress(struct snapshot *snapshot, bool takes_everything, struct arena *arena,
                          struct slice *next, bool *took_everything, struct error *err) {
    struct row row;
    if (!row_get(snapshot, BACKFILL_KEY, arena, &row, err))
        return false;
    struct cursor cursor = value_open(row.value);
    *next = cursor_bytes(&cursor);
    *took_everything = cursor_at_most(&cursor, 1);
    if (!cursor_done(&cursor) || (takes_everything && !*took_everything))
        *next = family_prefix(FAMILY_MANIFEST);
    return true;
}

bool backfill_is_done(const struct repack_job *job, bool *out, struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice next;
    bool took_everything;
    if (!read_progress(store_latest(cluster_store(job->replicas->cluster)), job->moves_everything,
                       &arena, &next, &took_everything, err))
        return false;
    *out = next.len == 0 && took_everything == job->moves_everything;
    return true;
}

static void save_progress(struct decision *decision, struct slice next, bool takes_everything) {
    GString *value = value_begin();
    codec_put_bytes(value, next);
    codec_put_varint(value, takes_everything);
    txn_set(decision->txn, BACKFILL_KEY, arena_take(decision->arena, value));
}

static void add_version(struct decision *decision, enum family family, struct slice key,
                        struct row row, bool takes_everything) {
    struct arena *arena = decision->arena;
    struct manifest manifest;
    struct error ignored;
    if (!manifest_decode(row.value, &manifest, &ignored) ||
        !backlog_takes(&manifest, takes_everything))
        return;
    struct slice scope = key_scope(family, key);
    scope.len -= scope_rest(arena, scope, SCOPE_OBJECT).len;
    txn_set(decision->txn, backlog_key(arena, scope, &manifest),
            backlog_encode(arena, &(struct backlog_record){.size = manifest.size}));
}

/* The current versions come first. One that a write makes an older version meanwhile is then met
 * among those. */
static bool decide_page(struct decision *decision, void *context, struct error *err) {
    bool takes_everything = ((const struct repack_job *)context)->moves_everything;
    bool took_everything;
    struct arena *arena = decision->arena;
    struct slice next;
    if (!decision_read(decision, BACKFILL_KEY, &(struct row){0}, err) ||
        !read_progress(decision->snapshot, takes_everything, arena, &next, &took_everything, err))
        return false;
    if (next.len == 0 && took_everything != takes_everything)
        save_progress(decision, next, takes_everything);
    if (next.len == 0)
        return true;
    enum family family = family_of(next) == FAMILY_MANIFEST ? FAMILY_MANIFEST : FAMILY_VERSION;
    g_autoptr(scan_t) scan =
        scan_open(decision->snapshot, next, key_prefix_end(arena, family_prefix(family)));
    struct slice key;
    struct row row;
    size_t rows = 0;
    for (; rows < PAGE_ROWS && row_next(scan, &key, &row); rows++)
        add_version(decision, family, key, row, takes_everything);
    if (rows == PAGE_ROWS)
        next = key_after(arena, key);
    else
        next = family == FAMILY_MANIFEST ? family_prefix(FAMILY_VERSION) : SLICE("");
    save_progress(decision, next, takes_everything);
    return scan_status(scan, err);
}

bool backfill_run(struct repack_job *job, struct error *err) {
    struct cluster *cluster = job->replicas->cluster;
    for (bool is_done; backfill_is_done(job, &is_done, err);) {
        if (is_done)
            return true;
        if (!repack_job_step(job, err) || !cluster_transact(cluster, decide_page, job, err))
            break;
    }
    return error_wrap(err, "list the older versions");
}
