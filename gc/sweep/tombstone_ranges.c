#include "gc/sweep/tombstone_ranges.h"

#include "keys/schema/key.h"
#include "src/base/clock.h"
#include "src/base/log.h"

enum {
    RANGES_MAX = 64,
    /* A compaction has a fixed cost, so a range needs this many deleted rows: fewer once deletes
     * have paused, and more while they go on. */
    PAUSED_COUNT_MIN = 2048,
    RUNNING_COUNT_MIN = 32768,
    PAUSE_MS = 200,
    /* A range is compacted if it takes at most this many bytes for each deleted row. That is the
     * size of about five rows. */
    BYTES_PER_TOMBSTONE = 512,
};

/* The deleted keys of one family in one bucket or database. */
struct range {
    GString *prefix;
    GString *lowest;
    GString *highest;
    uint64_t count;
    uint64_t due_count; /* The count at which the range is due, by its last measured size. */
    uint64_t noted_at_ms;
};

static void range_free(void *data) {
    struct range *range = data;
    g_string_free(range->prefix, TRUE);
    g_string_free(range->lowest, TRUE);
    g_string_free(range->highest, TRUE);
    g_free(range);
}

void tombstone_ranges_release(struct tombstone_ranges *tombstones) {
    g_clear_pointer(&tombstones->ranges, g_ptr_array_unref);
}

/* Returns the key's family if listings scan that family, and otherwise FAMILIES. */
static enum family listed_family_of(struct slice key) {
    static const enum family listed[] = {FAMILY_MANIFEST,   FAMILY_VERSION,  FAMILY_UPLOAD,
                                         FAMILY_MARKER,     FAMILY_KV_ENTRY, FAMILY_KV_EXPIRY,
                                         FAMILY_KV_DELAYED, FAMILY_BACKLOG,  FAMILY_REPLICATION};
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

static struct range *find_range(struct tombstone_ranges *tombstones, struct slice key) {
    if (!tombstones->ranges)
        tombstones->ranges = g_ptr_array_new_with_free_func(range_free);
    for (size_t i = 0; i < tombstones->ranges->len; i++) {
        struct range *range = tombstones->ranges->pdata[i];
        if (slice_starts_with(key, slice_of_string(range->prefix)))
            return range;
    }
    if (tombstones->ranges->len == RANGES_MAX)
        forget_smallest(tombstones->ranges);
    AUTO_ARENA arena = {0};
    struct slice rest = scope_rest(&arena, key_scope(listed_family_of(key), key), SCOPE_BUCKET);
    struct slice prefix = slice_head(key, key.len - rest.len);
    struct range *range = g_new(struct range, 1);
    *range = (struct range){copy_of(prefix), copy_of(key), copy_of(key), .count = 0};
    g_ptr_array_add(tombstones->ranges, range);
    return range;
}

static void widen(struct range *range, struct slice key) {
    if (slice_compare(key, slice_of_string(range->lowest)) < 0)
        slice_append(g_string_truncate(range->lowest, 0), key);
    if (slice_compare(key, slice_of_string(range->highest)) > 0)
        slice_append(g_string_truncate(range->highest, 0), key);
}

static bool has_enough_deletes(const struct range *range) {
    return range->count >= MAX(PAUSED_COUNT_MIN, range->due_count);
}

bool tombstone_ranges_note(struct tombstone_ranges *tombstones, struct slice deleted_key) {
    if (listed_family_of(deleted_key) == FAMILIES)
        return false;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tombstones->lock);
    struct range *range = find_range(tombstones, deleted_key);
    widen(range, deleted_key);
    range->noted_at_ms = clock_monotonic_ms();
    range->count++;
    return has_enough_deletes(range);
}

/* Removes and returns a range that may be due, or NULL if there is none. The caller measures it
 * outside the lock, because the thread that applies the log needs that lock. */
static struct range *take_candidate(struct tombstone_ranges *tombstones,
                                    bool *has_running_deletes) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tombstones->lock);
    for (guint i = 0; tombstones->ranges && i < tombstones->ranges->len; i++) {
        struct range *range = tombstones->ranges->pdata[i];
        if (!has_enough_deletes(range))
            continue;
        if (range->count >= RUNNING_COUNT_MIN ||
            clock_monotonic_ms() - range->noted_at_ms >= PAUSE_MS)
            return g_ptr_array_steal_index_fast(tombstones->ranges, i);
        *has_running_deletes = true;
    }
    return NULL;
}

static void put_back(struct tombstone_ranges *tombstones, const struct range *taken) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tombstones->lock);
    struct range *range = find_range(tombstones, slice_of_string(taken->lowest));
    widen(range, slice_of_string(taken->lowest));
    widen(range, slice_of_string(taken->highest));
    range->count += taken->count;
    range->due_count = taken->due_count;
}

bool tombstone_ranges_compact(struct tombstone_ranges *tombstones, struct store *store,
                              const atomic_bool *stop) {
    bool has_running_deletes = false;
    for (struct range *range;
         !*stop && (range = take_candidate(tombstones, &has_running_deletes));) {
        struct slice lowest = slice_of_string(range->lowest);
        struct slice highest = slice_of_string(range->highest);
        range->due_count = store_range_bytes(store, lowest, highest) / BYTES_PER_TOMBSTONE;
        struct error err;
        if (!has_enough_deletes(range))
            put_back(tombstones, range);
        else if (!store_purge(store, lowest, highest, stop, &err))
            log_warning("%s", err.cause);
        range_free(range);
    }
    return has_running_deletes;
}
