#include "gc/pass/classify.h"

const struct case_labels sweep_labels[SWEEP_CASES] = {
    [SWEEP_RECLAIM] = {"reclaim", "unreferenced"},
    [SWEEP_SKIP_UNREADABLE] = {"skip", "record_unreadable"},
    [SWEEP_DROP_REFERENCED] = {"drop_queue_entry_only", "referenced_again"},
    [SWEEP_DROP_SUPERSEDED] = {"drop_queue_entry_only", "superseded_entry"},
    [SWEEP_DROP_NOT_QUEUED] = {"drop_queue_entry_only", "record_not_queued"},
    [SWEEP_CLEAR_STALE_CLAIM] = {"clear_stale_queue_metadata", "referenced_again"},
};

const struct case_labels orphan_labels[ORPHAN_CASES] = {
    [ORPHAN_RECLAIM] = {"reclaim", "no_reference_record"},
    [ORPHAN_REQUEUE] = {"requeue", "sweeper_crashed"},
    [ORPHAN_KEEP_WITHIN_GRACE] = {"keep", "within_grace"},
    [ORPHAN_KEEP_REFERENCED] = {"keep", "referenced"},
    [ORPHAN_KEEP_QUEUED] = {"keep", "queue_owns_it"},
    [ORPHAN_KEEP_UNREADABLE] = {"keep", "record_unreadable"},
    [ORPHAN_KEEP_CHANGED] = {"keep", "payload_changed"},
};

bool gc_may_unlink(struct unlink_view view) {
    return !view.has_count_record && view.written_at_ts < view.fence_ts;
}

bool gc_may_drop_copy(struct drop_view view) {
    return view.is_in_intact_stack && view.written_at_ts < view.fence_ts;
}

bool gc_needs_extent(struct extent_view view) {
    return view.has_row && (view.is_wanted || !view.has_stand_in);
}

enum sweep_case classify_sweep(uint64_t entry_ts, struct slice count_value) {
    struct count_record record;
    struct error ignored;
    if (!count_value.ptr)
        return SWEEP_DROP_NOT_QUEUED;
    if (!count_record_decode(count_value, &record, &ignored))
        return SWEEP_SKIP_UNREADABLE;
    /* If a referenced chunk's record still names this entry, that claim must be cleared. It would
     * keep the chunk out of the queue when its count next falls to zero. */
    if (record.count > 0)
        return record.queued_ts == entry_ts ? SWEEP_CLEAR_STALE_CLAIM : SWEEP_DROP_REFERENCED;
    if (record.queued_ts == 0)
        return SWEEP_DROP_NOT_QUEUED;
    return record.queued_ts == entry_ts ? SWEEP_RECLAIM : SWEEP_DROP_SUPERSEDED;
}

enum orphan_case classify_orphan(struct orphan_view view) {
    struct count_record record;
    struct error ignored;
    if (view.written_at_ts >= view.boundary_ts)
        return ORPHAN_KEEP_WITHIN_GRACE;
    if (!view.count_value.ptr)
        return ORPHAN_RECLAIM;
    if (!count_record_decode(view.count_value, &record, &ignored))
        return ORPHAN_KEEP_UNREADABLE;
    if (record.count > 0)
        return ORPHAN_KEEP_REFERENCED;
    return view.has_queue_entry ? ORPHAN_KEEP_QUEUED : ORPHAN_REQUEUE;
}

bool gc_is_abandoned(const struct marker *marker, uint64_t boundary_ts) {
    return marker->state == MARKER_STAGING && marker->refreshed_ts < boundary_ts;
}
