#include "src/projector/log_consumer.h"

#include "raft/state/feed_reader.h"
#include "src/base/clock.h"

enum {
    CATCH_UP_PATIENCE_MS = 10 * SECOND_MS
};

#define CHANGE_LOG family_prefix(FAMILY_CHANGE)
/* The key of the mark up to which the log is trimmed. It sorts before every projector's offset. */
#define TRIMMED_KEY family_prefix(FAMILY_OFFSET)

static struct slice offset_key(struct arena *arena, const struct processor *projector) {
    return key_of(arena, FAMILY_OFFSET, slice_of(projector->name));
}

static bool read_is_asleep(struct snapshot *snapshot, const struct processor *projector,
                           bool *is_asleep, struct error *err) {
    *is_asleep = false;
    if (!projector->queue)
        return true;
    AUTO_ARENA arena = {0};
    g_autoptr(scan_t) scan =
        rows_scan(snapshot, &arena, __builtin_ctzll(projector->queue), NO_SLICE);
    *is_asleep = !row_next(scan, &(struct slice){0}, &(struct row){0});
    return scan_status(scan, err);
}

/* Moves the offset of a projector that feeds a queue past the changes that it sleeps, or has slept,
 * through. */
static bool skip_slept(struct snapshot *snapshot, const struct processor *projector,
                       struct feed_mark *done, struct error *err) {
    bool is_asleep;
    struct feed_mark skipped;
    if (!projector->queue)
        return true;
    if (!read_is_asleep(snapshot, projector, &is_asleep, err) ||
        !feed_read_mark(snapshot, is_asleep ? CHANGE_LOG : TRIMMED_KEY, &skipped, err))
        return false;
    if (skipped.position > done->position)
        *done = skipped;
    return true;
}

static bool read_done(struct snapshot *snapshot, const struct processor *projector,
                      struct feed_mark *out, struct error *err) {
    AUTO_ARENA arena = {0};
    struct row row;
    struct offset offset;
    if (!row_get(snapshot, offset_key(&arena, projector), &arena, &row, err) ||
        !offset_decode(row.value, &offset, err))
        return false;
    *out = offset.done;
    return skip_slept(snapshot, projector, out, err);
}

struct step {
    const struct processor *projector;
    struct vault *vault;
    bool has_more;
};

/* Projects one change into the merged writes. Sets step->has_more if they must be committed before
 * the projector goes on. */
static bool project_entry(struct decision *decision, struct step *step,
                          const struct feed_entry *entry, struct merged_writes *writes,
                          struct offset *offset, struct error *err) {
    AUTO_ARENA arena = {0};
    AUTO_TXN intents = {0};
    struct projection projection = {
        .processor = step->projector,
        .snapshot = decision->snapshot,
        .arena = &arena,
        .intents = &intents,
        .merged_writes = writes,
        .committed_ms = feed_position_ms(entry->position),
        .bookmark = offset->bookmark,
        .vault = step->vault,
    };
    struct change_record change;
    if (!change_record_decode(entry->value, &change, err))
        return false;
    if (!step->projector->take_change(&projection, &change, err)) {
        step->has_more = true;
        return projection.needs_flush;
    }
    merged_writes_merge(writes, &intents);
    offset->bookmark =
        projection.bookmark.len ? arena_copy(decision->arena, projection.bookmark) : NO_SLICE;
    if (!offset->bookmark.len)
        offset->done = feed_mark_advance(offset->done, entry->position, entry->value.len);
    step->has_more = offset->bookmark.len || writes->bytes >= MERGED_BYTES_FULL;
    return true;
}

static bool decide_step(struct decision *decision, void *context, struct error *err) {
    struct step *step = context;
    step->has_more = false;
    struct slice key = offset_key(decision->arena, step->projector);
    struct row row;
    struct offset offset;
    if (!decision_read(decision, key, &row, err) || !offset_decode(row.value, &offset, err) ||
        !skip_slept(decision->snapshot, step->projector, &offset.done, err))
        return false;
    AUTO_MERGED_WRITES writes = {0};
    g_autoptr(scan_t) scan =
        feed_scan(decision->snapshot, decision->arena, CHANGE_LOG, offset.done.position);
    size_t taken = 0;
    for (struct feed_entry entry; !step->has_more && feed_next(scan, &entry);) {
        if (!project_entry(decision, step, &entry, &writes, &offset, err))
            return false;
        step->has_more |= ++taken == MERGED_CHANGES_MAX;
    }
    if (taken) {
        merged_writes_write(&writes, decision->txn);
        txn_set(decision->txn, key, offset_encode(decision->arena, &offset));
    }
    return scan_status(scan, err);
}

bool log_consumer_step(const struct objects *objects, const struct processor *projector,
                       bool *has_more, struct error *err) {
    struct step step = {projector, objects->vault, false};
    if (!cluster_transact_as_is(objects->cluster, decide_step, &step, err))
        return error_wrap(err, "project %s", projector->name);
    *has_more = step.has_more;
    return true;
}

bool log_consumer_catch_up(const struct objects *objects, const struct processor *projector,
                           struct error *err) {
    struct cluster *cluster = objects->cluster;
    uint64_t deadline_ms = clock_monotonic_ms() + CATCH_UP_PATIENCE_MS;
    struct snapshot *latest = store_latest(cluster_store(cluster));
    uint64_t index;
    struct feed_mark tail;
    if (!cluster_catch_up(cluster, &index, err) || !feed_read_mark(latest, CHANGE_LOG, &tail, err))
        return false;
    for (struct feed_mark done; read_done(latest, projector, &done, err);) {
        bool has_more;
        if (done.position >= tail.position)
            return true;
        if (clock_monotonic_ms() >= deadline_ms)
            return error_explain(err, ERR_UNAVAILABLE,
                                 "The projector '%s' is still catching up. Try again.",
                                 projector->name);
        if (!log_consumer_step(objects, projector, &has_more, err))
            return false;
    }
    return false;
}

struct trim {
    const struct processor *all;
    size_t count;
    bool has_more;
};

/* Offsets only rise, so a stale offset just trims less, and the transaction need not check it. */
static bool find_slowest(struct snapshot *snapshot, const struct trim *trim, uint64_t *position,
                         struct error *err) {
    *position = UINT64_MAX;
    for (size_t i = 0; i < trim->count; i++) {
        struct feed_mark done;
        if (trim->all[i].kind != PROCESSOR_ASYNC)
            continue;
        if (!read_done(snapshot, &trim->all[i], &done, err))
            return false;
        *position = MIN(*position, done.position);
    }
    return true;
}

static bool decide_trim(struct decision *decision, void *context, struct error *err) {
    struct trim *trim = context;
    trim->has_more = false;
    uint64_t slowest;
    struct row row;
    struct feed_mark trimmed;
    if (!find_slowest(decision->snapshot, trim, &slowest, err) ||
        !decision_read(decision, TRIMMED_KEY, &row, err) ||
        !feed_mark_decode(row.value, &trimmed, err))
        return false;
    g_autoptr(scan_t) scan =
        feed_scan(decision->snapshot, decision->arena, CHANGE_LOG, trimmed.position);
    size_t rows = 0;
    for (struct feed_entry entry;
         !trim->has_more && feed_next(scan, &entry) && entry.position <= slowest;) {
        txn_delete(decision->txn, entry.key);
        trimmed = feed_mark_advance(trimmed, entry.position, entry.value.len);
        trim->has_more = ++rows == MERGED_CHANGES_MAX;
    }
    if (rows)
        txn_set(decision->txn, TRIMMED_KEY, feed_mark_encode(decision->arena, &trimmed));
    return scan_status(scan, err);
}

bool log_consumer_trim(struct cluster *cluster, const struct processor *all, size_t count,
                       bool *has_more, struct error *err) {
    struct trim trim = {all, count, false};
    if (!cluster_transact_as_is(cluster, decide_trim, &trim, err))
        return error_wrap(err, "trim the change log");
    *has_more = trim.has_more;
    return true;
}

bool log_consumer_read_lag(struct snapshot *snapshot, const struct processor *projector,
                           struct lag *out, struct error *err) {
    struct feed_mark tail;
    struct feed_mark done;
    struct feed_mark trimmed;
    uint64_t next;
    if (!feed_read_mark(snapshot, CHANGE_LOG, &tail, err) ||
        !feed_read_mark(snapshot, TRIMMED_KEY, &trimmed, err) ||
        !read_done(snapshot, projector, &done, err) ||
        !feed_find_next(snapshot, CHANGE_LOG, done.position, &next, err))
        return false;
    *out =
        (struct lag){tail.count - done.count, feed_position_ms(next), tail.count - trimmed.count};
    return true;
}
