#include "src/audit/fsck.h"

#include "src/base/progress_bar.h"
#include "src/extent/extent_label.h"
#include "src/pack/verify.h"
#include "src/placement/extents/extent_verify.h"

const char *const problem_kind_names[PROBLEM_KINDS] = {
    [PROBLEM_LOG] = "log",     [PROBLEM_INDEX] = "index", [PROBLEM_ROW] = "row",
    [PROBLEM_COUNT] = "count", [PROBLEM_QUEUE] = "queue", [PROBLEM_UNOWNED] = "unowned",
    [PROBLEM_USAGE] = "usage", [PROBLEM_SHARD] = "shard", [PROBLEM_MIRROR] = "mirror",
};

void fsck_problem(const struct fsck *fsck, enum problem_kind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fsck->report_problem(kind, detail, fsck->context);
}

struct extent_progress {
    struct fsck *fsck;
    const struct verification *verification;
};

static bool show_progress(uint64_t bytes G_GNUC_UNUSED, void *context) {
    const struct extent_progress *progress = context;
    progress_bar_show("Reading chunks", progress->verification->bytes,
                      replicas_stored_bytes(progress->fsck->replicas));
    return true;
}

/* Damage to the only copy shows in its objects, if it costs any. */
static void report_shard(const struct drive *drive, uint64_t file, void *context) {
    const struct extent_progress *progress = context;
    if (!drive->is_built_in)
        fsck_problem(progress->fsck, PROBLEM_SHARD, "%s/%s is damaged or missing", drive->packs,
                     extent_file_name(file).text);
}

static void check_extents(struct fsck *fsck, struct verification *verification) {
    struct extent_progress progress = {fsck, verification};
    struct extent_verifier verifier = {fsck->replicas, show_progress, report_shard, &progress};
    struct error err;
    for (uint64_t after = 0; after != UINT64_MAX;) {
        if (!extent_verify_next(&verifier, &after, verification, &err)) {
            fsck_problem(fsck, PROBLEM_ROW, "not all extents can be checked: %s", err.cause);
            return;
        }
    }
}

static void check_chunks(struct fsck *fsck) {
    struct chunk_store *chunk_store = fsck->replicas->chunk_store;
    struct verification verification;
    struct error err;
    struct error later;
    bool is_whole = verify_index(chunk_store, &err);
    if (!verify_all(chunk_store, &verification, is_whole ? &err : &later) || !is_whole)
        fsck_problem(fsck, PROBLEM_INDEX, "%s", err.cause);
    if (verification.damaged_records)
        fsck_problem(fsck, PROBLEM_MIRROR,
                     "%" PRIu64 " records of packs are damaged on one of their drives",
                     verification.damaged_records);
    check_extents(fsck, &verification);
    fsck->chunks = verification.chunks;
    fsck->chunk_bytes = verification.bytes;
    fsck->damaged_chunks = verification.damaged_chunks;
}

void fsck_run(struct fsck *fsck) {
    fsck->snapshot = cluster_peek(fsck->replicas->cluster);
    /* The objects come last, because their check uses the damage marks and the wrong counts that
     * the earlier checks find. */
    check_chunks(fsck);
    fsck_check_rows(fsck);
    fsck_check_counts(fsck);
    fsck_check_quotas(fsck);
    fsck_check_objects(fsck);
    progress_bar_clear();
    sha_set_clear(&fsck->undercounted);
    g_clear_pointer(&fsck->snapshot, snapshot_release);
}
