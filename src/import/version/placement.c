#include "src/import/version/placement.h"

/* Versions come newest first, so the first of several must leave room for the others below it. */
#define GAP ((uint64_t)1 << 16)
/* Below a version of Talus's own, this much is left for those that the source has yet to write. */
#define HEADROOM ((uint64_t)1 << 32)

static bool read_is_own(struct snapshot *snapshot, const struct bucket *bucket, struct slice key,
                        const struct head *version, struct arena *arena, bool *is_own,
                        struct error *err) {
    struct ledger_row row;
    *is_own = !version->manifest.version.foreign[0];
    if (version->manifest.version.nonce)
        return true;
    if (!ledger_read(snapshot, ledger_key(arena, bucket->scope, key, 0, SLICE("null")), arena, &row,
                     err))
        return false;
    *is_own = !ledger_wrote(&row, version);
    return true;
}

bool placement_find_bounds(struct snapshot *snapshot, const struct bucket *bucket,
                           const struct source_entry *entry, uint64_t ceiling, struct arena *arena,
                           struct bounds *out, struct error *err) {
    *out = (struct bounds){.upper = ceiling};
    struct head latest;
    if (!head_find_version(snapshot, bucket, entry->key, NULL, arena, &latest, err))
        return false;
    struct head version = latest;
    /* A key may have any number of versions of Talus's own, so each one's memory is given back. */
    AUTO_ARENA step = {0};
    while (version.versionstamp != VERSIONSTAMP_ABSENT) {
        struct version_id id = version.manifest.version;
        bool is_replaced = !id.nonce && slice_is(entry->version_id, "null");
        bool is_own;
        if (id.sequence >= ceiling) {
            id = (struct version_id){.sequence = ceiling, .nonce = UINT64_MAX};
        } else if (!is_replaced) {
            if (!read_is_own(snapshot, bucket, entry->key, &version, &step, &is_own, err))
                return false;
            if (!is_own) {
                out->has_lower = true;
                out->lower = id.sequence;
                out->lower_ms = version.manifest.modified_ms;
                return true;
            }
            out->upper = id.sequence;
            out->is_below_own = true;
        }
        arena_release(&step);
        if (!head_find_older(snapshot, latest.scope, id, &step, &version, err))
            return false;
    }
    return true;
}

/* A version from before versioning has the sequence 0. Among equal sequences the higher nonce is
 * the older, so below such a version the nonce must carry the time. */
static void place_at_zero(uint64_t by_time, struct version_id *id) {
    id->sequence = 0;
    if (id->nonce)
        id->nonce = (~by_time & ~(GAP - 1)) | (id->nonce & (GAP - 1));
}

bool placement_choose(const struct bounds *bounds, uint64_t modified_ms, struct version_id *id) {
    uint64_t by_time = version_sequence_at(modified_ms);
    uint64_t upper = bounds->upper;
    bool is_first = upper == NO_CEILING || bounds->is_below_own;
    if (upper == 0) {
        place_at_zero(by_time, id);
        return true;
    }
    uint64_t floor = bounds->has_lower ? bounds->lower : upper - MIN(upper, HEADROOM);
    if (by_time < upper && (!bounds->has_lower || by_time >= floor + (is_first ? GAP : 1)))
        id->sequence = by_time;
    else if (is_first && upper - floor > 1)
        id->sequence = floor + MIN(GAP, (upper - floor) / 2);
    else
        id->sequence = upper - 1;
    return !bounds->has_lower || id->sequence > bounds->lower;
}
