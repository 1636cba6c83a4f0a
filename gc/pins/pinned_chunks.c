#include "gc/pins/pinned_chunks.h"

#include "keys/records/object_record.h"
#include "keys/records/reference_record.h"
#include "raft/state/rows.h"

struct marking {
    const struct queue_entry *entries;
    size_t count;
    uint8_t *is_needed;
};

/* A chunk may have more than one entry. */
static void mark_chunk(const struct marking *marking, const struct sha256 *sha) {
    size_t low = 0;
    for (size_t high = marking->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (sha256_compare(&marking->entries[middle].sha, sha) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < marking->count && sha256_compare(&marking->entries[low].sha, sha) == 0; low++)
        marking->is_needed[low] = 1;
}

static void mark_run(const struct marking *marking, const struct pinned_range *range,
                     const struct run *run, uint64_t start) {
    for (size_t i = 0; i < run->count && start < range->end; i++) {
        start += run->chunks[i].size;
        if (start > range->start)
            mark_chunk(marking, &run->chunks[i].sha);
    }
}

/* Runs are keyed by falling offset, so the scan goes from the end of the range to its start. */
static bool mark_part(const struct marking *marking, const struct pinned_range *range,
                      struct layout_part part, struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice part_scope = scope_part(&arena, range->upload_scope, part.number);
    struct slice prefix =
        key_of(&arena, FAMILY_CHUNKREF, scope_attempt(&arena, part_scope, part.attempt));
    g_autoptr(scan_t) scan =
        scan_open(range->snapshot, scope_offset(&arena, prefix, range->end - 1 - part.start),
                  key_prefix_end(&arena, prefix));
    struct slice key;
    struct row row;
    for (uint64_t start = UINT64_MAX; start > range->start && row_next(scan, &key, &row);) {
        AUTO_ARENA names = {0};
        struct run run;
        if (!run_decode(row.value, &run, err))
            return false;
        start = part.start + scope_parse(&names, key_scope(FAMILY_CHUNKREF, key)).offset;
        mark_run(marking, range, &run, start);
    }
    return scan_status(scan, err);
}

static bool mark_range(const struct marking *marking, const struct pinned_range *range,
                       struct error *err) {
    if (!range->is_multipart)
        return mark_part(marking, range, (struct layout_part){0}, err);
    AUTO_ARENA arena = {0};
    struct row row;
    struct layout layout;
    if (!row_get(range->snapshot, key_of(&arena, FAMILY_LAYOUT, range->upload_scope), &arena, &row,
                 err) ||
        !layout_decode(row.value, &layout, err))
        return false;
    for (size_t i = 0; i < layout.count; i++) {
        struct layout_part part = layout_at(&layout, i);
        if (part.start < range->end && part.end > range->start &&
            !mark_part(marking, range, part, err))
            return false;
    }
    return true;
}

void pinned_chunks_mark_since(uint64_t since_ts, const struct queue_entry *entries, size_t count,
                              uint8_t *is_needed) {
    for (size_t i = 0; i < count; i++)
        is_needed[i] |= entries[i].queued_ts >= since_ts;
}

void pinned_chunks_mark(struct pins *pins, uint64_t oldest_honoured_ts,
                        const struct queue_entry *entries, size_t count, uint8_t *is_needed) {
    uint64_t newest_ts = 0;
    for (size_t i = 0; i < count; i++)
        newest_ts = MAX(newest_ts, entries[i].queued_ts);
    g_autoptr(GArray) reads = pins_list_reads(pins, oldest_honoured_ts, newest_ts);
    struct marking marking = {entries, count, is_needed};
    for (size_t i = 0; i < reads->len; i++) {
        const struct pinned_read *read = &g_array_index(reads, struct pinned_read, i);
        struct error ignored;
        if (!read->range.snapshot || !mark_range(&marking, &read->range, &ignored))
            pinned_chunks_mark_since(read->since_ts, entries, count, is_needed);
    }
}
