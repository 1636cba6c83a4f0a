#include "gc/release/releaser.h"

#include "gc/pass/cluster_pins.h"
#include "gc/release/release.h"
#include "gc/release/scope_cleanup.h"
#include "keys/schema/hlc.h"

enum {
    MARKERS_PER_PAGE = 128
};

struct found_marker {
    struct slice key;
    struct row row;
};

/* Changes a staging marker to releasing. Sets *versionstamp to that of the new marker, or to
 * VERSIONSTAMP_ABSENT if the writer changed the marker first. */
static bool abandon_attempt(struct collector *collector, const struct found_marker *found,
                            uint64_t *versionstamp, struct error *err) {
    AUTO_ARENA arena = {0};
    AUTO_TXN txn = {0};
    txn_check(&txn, found->key, found->row.versionstamp);
    release_later(&(struct decision){.arena = &arena, .txn = &txn},
                  key_scope(FAMILY_MARKER, found->key), MARKER_RELEASING);
    struct outcome outcome;
    if (!cluster_commit(collector->cluster, &txn, 1, &outcome, err))
        return false;
    bool committed = outcome.verdict == TXN_COMMITTED;
    collector->counters.abandoned_attempts += committed;
    *versionstamp = committed ? outcome.versionstamp : VERSIONSTAMP_ABSENT;
    return true;
}

static bool process_marker(struct collector *collector, enum family family,
                           const struct found_marker *found, struct error *err) {
    struct slice scope = key_scope(family, found->key);
    struct marker marker;
    if (!marker_decode(found->row.value, &marker, err))
        return false;
    uint64_t versionstamp = found->row.versionstamp;
    if (marker.state == MARKER_STAGING) {
        uint64_t now_ts = cluster_now(collector->cluster);
        uint64_t boundary_ts = hlc_grace_boundary(now_ts, collector->orphan_grace_ms);
        /* The other nodes are asked only about an attempt that is old enough to be abandoned. */
        if (!gc_is_abandoned(&marker, boundary_ts) || cluster_pins_have_attempt(collector, scope))
            return true;
        if (!abandon_attempt(collector, found, &versionstamp, err))
            return false;
    }
    return versionstamp == VERSIONSTAMP_ABSENT ||
           scope_cleanup_run(collector, family, scope, versionstamp, marker.state == MARKER_PRUNING,
                             err);
}

static bool read_page(struct collector *collector, enum family family, struct slice begin,
                      struct arena *arena, struct found_marker *page, size_t *count,
                      struct error *err) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(collector->cluster);
    g_autoptr(scan_t) scan =
        scan_open(snapshot, begin, key_prefix_end(arena, family_prefix(family)));
    struct slice key;
    struct row row;
    for (*count = 0; *count < MARKERS_PER_PAGE && row_next(scan, &key, &row); (*count)++) {
        row.value = arena_copy(arena, row.value);
        page[*count] = (struct found_marker){arena_copy(arena, key), row};
    }
    return scan_status(scan, err);
}

static bool process_family(struct collector *collector, enum family family, struct error *err) {
    g_autoptr(GString) begin = g_string_new(family_prefix(family).ptr);
    bool succeeded = true;
    for (size_t count = MARKERS_PER_PAGE; count == MARKERS_PER_PAGE && !collector->stopping;) {
        AUTO_ARENA arena = {0};
        struct found_marker page[MARKERS_PER_PAGE];
        if (!read_page(collector, family, slice_of_string(begin), &arena, page, &count, err))
            return false;
        for (size_t i = 0; i < count && !collector->stopping; i++) {
            struct error failure;
            if (!process_marker(collector, family, &page[i], &failure)) {
                *err = failure;
                succeeded = false;
            }
            g_string_truncate(begin, 0);
            slice_append(begin, key_after(&arena, page[i].key));
        }
    }
    return succeeded;
}

bool releaser_run(struct collector *collector, struct error *err) {
    struct error bucket_failure;
    bool attempts_succeeded = process_family(collector, FAMILY_MARKER, err);
    if (process_family(collector, FAMILY_CLEANUP, &bucket_failure))
        return attempts_succeeded;
    *err = bucket_failure;
    return false;
}
