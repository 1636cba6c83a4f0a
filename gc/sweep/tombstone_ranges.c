#include "gc/sweep/tombstone_ranges.h"

#include "keys/schema/key.h"
#include "src/base/clock.h"
#include "src/base/log.h"

enum {
    RANGES_MAX = 64,
    /* A compaction has a fixed cost, so fewer are left alone, and more while deletes go on. */
    PAUSED_COUNT_MIN = 2048,
    RUNNING_COUNT_MIN = 32768,
    PAUSE_MS = 200,
    /* A range is compacted if it takes no more for each deleted row: about five rows. */
    BYTES_PER_GRAVE = 512,
};

/* Of one family in one bucket or database. */
struct range {
    GString *prefix;
    GString *lowest;
    GString *highest;
    uint64_t count;
    uint64_t due_count; /* By its size, when that was last measured. */
    uint64_t noted_at_ms;
};

static void range_free(void *data) {
    struct range *range = data;
    g_string_free(range->prefix, TRUE);
    g_string_free(range->lowest, TRUE);
    g_string_free(range->highest, TRUE);
    g_free(range);
}

void tombstone_ranges_release(struct tombstone_ranges *tombstone_ranges) {
    g_clear_pointer(&tombstone_ranges->ranges, g_ptr_array_unref);
}

/* FAMILIES unless it is one that is listed. */
static enum family listed_family_of(struct slice key) {
    static const enum family listed[] = {FAMILY_MANIFEST,  FAMILY_VERSION,  FAMILY_UPLOAD,
                                         FAMILY_MARKER,    FAMILY_KV_ENTRY, FAMILY_KV_EXPIRY,
                                         FAMILY_KV_DELAYED};
    for (size_t i = 0; i < G_N_ELEMENTS(listed); i++)
        if (slice_starts_with(key, family_prefix(listed[i])))
            return listed[i];
    return FAMILIES;
}

static void forget_smallest(GPtrArray *ranges) {
    struct range *smallest = ranges->pdata[0];
    for (size_t i = 1; i < ranges->len; i++)
        if (((struct range *)ranges->pdata[i])->count < smallest->count)
            smallest = ranges->pdata[i];
    g_ptr_array_remove_fast(ranges, smallest);
}

static GString *copy_of(struct slice slice) {
    return g_string_new_len(slice.ptr, (gssize)slice.len);
}

static struct range *find_range(struct tombstone_ranges *tombstone_ranges, struct slice key) {
    if (!tombstone_ranges->ranges)
        tombstone_ranges->ranges = g_ptr_array_new_with_free_func(range_free);
    for (size_t i = 0; i < tombstone_ranges->ranges->len; i++) {
        struct range *range = tombstone_ranges->ranges->pdata[i];
        if (slice_starts_with(key, slice_of_string(range->prefix)))
            return range;
    }
    if (tombstone_ranges->ranges->len == RANGES_MAX)
        forget_smallest(tombstone_ranges->ranges);
    AUTO_ARENA arena = {0};
    struct slice rest = scope_rest(&arena, key_scope(listed_family_of(key), key), SCOPE_BUCKET);
    struct slice prefix = slice_head(key, key.len - rest.len);
    struct range *range = g_new(struct range, 1);
    *range = (struct range){copy_of(prefix), copy_of(key), copy_of(key), .count = 0};
    g_ptr_array_add(tombstone_ranges->ranges, range);
    return range;
}

static void widen(struct range *range, struct slice key) {
    if (slice_compare(key, slice_of_string(range->lowest)) < 0)
        slice_append(g_string_truncate(range->lowest, 0), key);
    if (slice_compare(key, slice_of_string(range->highest)) > 0)
        slice_append(g_string_truncate(range->highest, 0), key);
}

static bool has_enough(const struct range *range) {
    return range->count >= MAX(PAUSED_COUNT_MIN, range->due_count);
}

bool tombstone_ranges_note(struct tombstone_ranges *tombstone_ranges, struct slice deleted_key) {
    if (listed_family_of(deleted_key) == FAMILIES)
        return false;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tombstone_ranges->lock);
    struct range *range = find_range(tombstone_ranges, deleted_key);
    widen(range, deleted_key);
    range->noted_at_ms = clock_monotonic_ms();
    range->count++;
    return has_enough(range);
}

/* NULL if none has enough. It is measured outside the lock, which the log's applier needs. */
static struct range *take_candidate(struct tombstone_ranges *tombstone_ranges,
                                    bool *is_one_running) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tombstone_ranges->lock);
    for (guint i = 0; tombstone_ranges->ranges && i < tombstone_ranges->ranges->len; i++) {
        struct range *range = tombstone_ranges->ranges->pdata[i];
        if (!has_enough(range))
            continue;
        if (range->count >= RUNNING_COUNT_MIN ||
            clock_monotonic_ms() - range->noted_at_ms >= PAUSE_MS)
            return g_ptr_array_steal_index_fast(tombstone_ranges->ranges, i);
        *is_one_running = true;
    }
    return NULL;
}

static void put_back(struct tombstone_ranges *tombstone_ranges, const struct range *taken) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tombstone_ranges->lock);
    struct range *range = find_range(tombstone_ranges, slice_of_string(taken->lowest));
    widen(range, slice_of_string(taken->lowest));
    widen(range, slice_of_string(taken->highest));
    range->count += taken->count;
    range->due_count = taken->due_count;
}

bool tombstone_ranges_compact(struct tombstone_ranges *tombstone_ranges, struct store *store,
                              const atomic_bool *stop) {
    bool is_one_running = false;
    for (struct range *range;
         !*stop && (range = take_candidate(tombstone_ranges, &is_one_running));) {
        struct slice lowest = slice_of_string(range->lowest);
        struct slice highest = slice_of_string(range->highest);
        range->due_count = store_range_bytes(store, lowest, highest) / BYTES_PER_GRAVE;
        struct error err;
        if (!has_enough(range))
            put_back(tombstone_ranges, range);
        else if (!store_purge(store, lowest, highest, stop, &err))
            log_warning("%s", err.cause);
        range_free(range);
    }
    return is_one_running;
}
