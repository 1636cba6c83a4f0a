/* This part of fsck checks that every count equals the number of its chunk's references, and that
 * the queue lists exactly the chunks whose count is zero.
 *
 * To bound memory, the chunks are divided into groups by SHA-256. A first pass adds a weight to the
 * group's balance for each reference, and subtracts it for each unit of a count. Only the groups
 * whose balance is not zero are counted again, chunk by chunk. */
#include <inttypes.h>

#include "gc/pass/classify.h"
#include "src/audit/fsck.h"
#include "src/base/progress_bar.h"
#include "src/object/read/reference_walk.h"

enum {
    GROUPS = 1 << 16,
    RECOUNTED_REFERENCES_MAX = 500000,
};

struct group {
    uint64_t balance;
    uint64_t references;
    bool is_recounted;
};

struct tally {
    struct sha256 sha;
    uint64_t references;
    uint64_t count;
    bool has_record;
    bool is_unreadable;
};

struct recount {
    struct fsck *fsck;
    struct group *groups;
    struct arena arena;
    GTree *tallies;
    struct slice unowned_scope; /* The last scope reported as unowned. */
};

static struct group *group_of(const struct recount *recount, const struct sha256 *sha) {
    return &recount->groups[sha->bytes[0] << 8 | sha->bytes[1]];
}

/* The weight is odd, so that no nonzero count times the weight wraps to zero. */
static uint64_t weight_of(const struct sha256 *sha) {
    return cursor_fixed(&(struct cursor){.rest = slice_skip(sha256_slice(sha), 2)}, 8) | 1;
}

static void report_if_unowned(struct recount *recount, const struct chunk_reference *reference) {
    if (reference->holder != HELD_BY_NOTHING ||
        (reference->upload_scope.len &&
         slice_equal(reference->upload_scope, recount->unowned_scope)))
        return;
    arena_release(&recount->arena);
    recount->unowned_scope = arena_copy(&recount->arena, reference->upload_scope);
    fsck_problem(recount->fsck, PROBLEM_UNOWNED,
                 "%.*s/%.*s has chunks, but its manifest or its bucket is lost",
                 SLICE_ARGS(reference->name.bucket), SLICE_ARGS(reference->name.object));
}

static bool weigh_references(const struct chunk_reference *reference, void *context,
                             struct error *err G_GNUC_UNUSED) {
    struct recount *recount = context;
    progress_bar_show("Counting references", 0, 0);
    report_if_unowned(recount, reference);
    if (reference->is_unreadable)
        fsck_problem(recount->fsck, PROBLEM_ROW, "a chunkref of %.*s/%.*s cannot be read",
                     SLICE_ARGS(reference->name.bucket), SLICE_ARGS(reference->name.object));
    for (size_t i = 0; i < reference->run.count; i++) {
        const struct sha256 *sha = &reference->run.chunks[i].sha;
        group_of(recount, sha)->balance += weight_of(sha);
        group_of(recount, sha)->references++;
    }
    return true;
}

/* `record` is NULL if it cannot be read. */
typedef bool count_visitor(struct recount *recount, const struct sha256 *sha,
                           const struct count_record *record, struct error *err);

static bool walk_counts(struct recount *recount, count_visitor *visit, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(scan_t) scan = rows_scan(recount->fsck->snapshot, &arena, FAMILY_COUNT, NO_SLICE);
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct cursor name = {.rest = key_scope(FAMILY_COUNT, key)};
        struct sha256 sha;
        cursor_copy(&name, sha.bytes, sizeof sha.bytes);
        progress_bar_show("Checking counts", sha.bytes[0], 256);
        struct count_record record;
        bool is_readable = cursor_done(&name) && count_record_decode(row.value, &record, err);
        if (!visit(recount, &sha, is_readable ? &record : NULL, err))
            return false;
    }
    return scan_status(scan, err);
}

static bool check_queued(const struct fsck *fsck, const struct sha256 *sha,
                         const struct count_record *record, struct error *err) {
    AUTO_ARENA arena = {0};
    struct row entry;
    struct slice key = key_queue(&arena, &(struct queue_entry){record->queued_ts, *sha});
    if (!row_get(fsck->snapshot, key, &arena, &entry, err))
        return false;
    if (!entry.value.ptr)
        fsck_problem(fsck, PROBLEM_QUEUE, "chunk %s has a count of zero and is not in the queue",
                     sha256_hex(sha).text);
    return true;
}

static bool weigh_count(struct recount *recount, const struct sha256 *sha,
                        const struct count_record *record, struct error *err) {
    if (!record) {
        fsck_problem(recount->fsck, PROBLEM_COUNT, "the count of chunk %s cannot be read",
                     sha256_hex(sha).text);
        return true;
    }
    group_of(recount, sha)->balance -= record->count * weight_of(sha);
    group_of(recount, sha)->references++;
    if (record->count && record->queued_ts)
        fsck_problem(recount->fsck, PROBLEM_QUEUE, "chunk %s has a count and claims to be queued",
                     sha256_hex(sha).text);
    return record->count || check_queued(recount->fsck, sha, record, err);
}

/* Returns NULL unless the chunk's group is being counted again. */
static struct tally *find_tally(struct recount *recount, const struct sha256 *sha) {
    if (!group_of(recount, sha)->is_recounted)
        return NULL;
    struct tally *tally = g_tree_lookup(recount->tallies, sha);
    if (!tally) {
        tally = arena_new(&recount->arena, struct tally, 1);
        tally->sha = *sha;
        g_tree_insert(recount->tallies, &tally->sha, tally);
    }
    return tally;
}

static bool tally_references(const struct chunk_reference *reference, void *recount,
                             struct error *err G_GNUC_UNUSED) {
    progress_bar_show("Counting references again", 0, 0);
    for (size_t i = 0; i < reference->run.count; i++) {
        struct tally *tally = find_tally(recount, &reference->run.chunks[i].sha);
        if (tally)
            tally->references++;
    }
    return true;
}

static bool tally_count(struct recount *recount, const struct sha256 *sha,
                        const struct count_record *record, struct error *err G_GNUC_UNUSED) {
    struct tally *tally = find_tally(recount, sha);
    if (!tally)
        return true;
    tally->has_record = true;
    tally->is_unreadable = !record;
    tally->count = record ? record->count : 0;
    return true;
}

static gboolean report_tally(void *key G_GNUC_UNUSED, void *value, void *context) {
    const struct tally *tally = value;
    struct fsck *fsck = context;
    if (tally->is_unreadable || tally->references == tally->count)
        return FALSE;
    if (tally->count < tally->references)
        sha_set_add(&fsck->undercounted, &tally->sha);
    g_autofree char *count = tally->has_record
                                 ? g_strdup_printf("a count of %" PRIu64, tally->count)
                                 : g_strdup("no count");
    fsck_problem(fsck, PROBLEM_COUNT, "chunk %s has %s, but %" PRIu64 " references",
                 sha256_hex(&tally->sha).text, count, tally->references);
    return FALSE;
}

static bool recount_groups(struct recount *recount, struct error *err) {
    uint64_t references = 0;
    size_t left_out = 0;
    for (struct group *group = recount->groups; group < recount->groups + GROUPS; group++) {
        group->is_recounted = group->balance && references < RECOUNTED_REFERENCES_MAX;
        references += group->is_recounted ? group->references : 0;
        left_out += group->balance && !group->is_recounted;
    }
    if (references == 0)
        return true;
    if (!reference_walk(recount->fsck->snapshot, tally_references, recount, err) ||
        !walk_counts(recount, tally_count, err))
        return false;
    g_tree_foreach(recount->tallies, report_tally, recount->fsck);
    if (left_out)
        fsck_problem(recount->fsck, PROBLEM_COUNT, "at least %zu more counts are wrong", left_out);
    return true;
}

static bool check_entry(const struct fsck *fsck, struct slice key, struct error *err) {
    AUTO_ARENA arena = {0};
    struct queue_entry entry;
    struct row count;
    if (!key_parse_queue(key, &entry))
        return error_set(err, ERR_CORRUPT, "a queue entry's key is damaged");
    if (!row_get(fsck->snapshot, key_count(&arena, &entry.sha), &arena, &count, err))
        return false;
    enum sweep_case found = classify_sweep(entry.queued_ts, count.value);
    if (found != SWEEP_RECLAIM)
        fsck_problem(fsck, PROBLEM_QUEUE, "chunk %s is in the queue against its count (%s)",
                     sha256_hex(&entry.sha).text, sweep_labels[found].reason);
    return true;
}

static bool check_queue(const struct fsck *fsck, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(scan_t) scan = rows_scan(fsck->snapshot, &arena, FAMILY_QUEUE, NO_SLICE);
    uint64_t depth = cluster_progress(fsck->replicas->cluster).queue_depth;
    uint64_t entries = 0;
    struct row row;
    for (struct slice key; row_next(scan, &key, &row); entries++) {
        progress_bar_show("Checking the queue", entries, depth);
        if (!check_entry(fsck, key, err))
            return false;
    }
    return scan_status(scan, err) &&
           (entries == depth ||
            error_set(err, ERR_CORRUPT, "the queue has %" PRIu64 " entries, not %" PRIu64, entries,
                      depth));
}

void fsck_check_counts(struct fsck *fsck) {
    g_autofree struct group *groups = g_new0(struct group, GROUPS);
    g_autoptr(GTree) tallies = g_tree_new(sha256_compare);
    struct recount recount = {fsck, groups, .tallies = tallies};
    struct error err;
    if (!reference_walk(fsck->snapshot, weigh_references, &recount, &err) ||
        !walk_counts(&recount, weigh_count, &err) || !recount_groups(&recount, &err))
        fsck_problem(fsck, PROBLEM_COUNT, "the counts cannot be checked: %s", err.cause);
    arena_release(&recount.arena);
    if (!check_queue(fsck, &err))
        fsck_problem(fsck, PROBLEM_QUEUE, "%s", err.cause);
}
