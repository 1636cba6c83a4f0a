#include "src/placement/extents/shard_marks.h"

#include "raft/transact.h"
#include "src/base/log.h"
#include "src/extent/shard_jobs.h"

struct marking {
    const struct extent_row *checked;
    shard_mask positions;
    shard_mask damaged;
    shard_mask newly_marked;
    bool has_changed;
    struct shard_layout marked; /* As it is committed. */
};

/* A shard that has moved since the check is left alone. */
static bool decide_marks(struct decision *decision, void *context, struct error *err) {
    struct marking *marking = context;
    const struct shard_layout *checked = &marking->checked->record.layout;
    struct slice key = key_by_id(decision->arena, FAMILY_EXTENT, marking->checked->id);
    struct row row;
    struct extent_record record;
    marking->newly_marked = 0;
    marking->has_changed = false;
    if (!decision_read(decision, key, &row, err))
        return false;
    if (!row.value.ptr)
        return true;
    if (!extent_record_decode(row.value, &record, err))
        return false;
    for (size_t i = 0; i < checked->count; i++) {
        size_t position = shard_position_on(&record.layout, checked->shards[i].drive);
        bool is_damaged = marking->damaged & SHARD_BIT(i);
        if (!(marking->positions & SHARD_BIT(i)) || position == SHARDS_MAX ||
            shard_index_at(&record.layout, position) != shard_index_at(checked, i) ||
            record.layout.shards[position].is_damaged == is_damaged)
            continue;
        record.layout.shards[position].is_damaged = is_damaged;
        marking->newly_marked |= is_damaged ? SHARD_BIT(i) : 0;
        marking->has_changed = true;
    }
    marking->marked = record.layout;
    if (marking->has_changed)
        txn_set(decision->txn, key, extent_record_encode(decision->arena, &record));
    return true;
}

static void log_marks(struct replicas *replicas, const struct marking *marking) {
    const struct shard_layout *layout = &marking->checked->record.layout;
    for (size_t position = 0; position < layout->count; position++) {
        const struct drive *drive =
            drive_set_find(replicas->drives, layout->shards[position].drive);
        if (!(marking->newly_marked & SHARD_BIT(position)) || !drive)
            continue;
        replicas->extents->damaged_shards++;
        log_error("%s/%s is damaged or missing", drive->packs,
                  extent_file_name(marking->checked->id + shard_index_at(layout, position)).text);
    }
}

static bool commit_marks(struct replicas *replicas, struct marking *marking, struct error *err) {
    if (!cluster_consensus(replicas->cluster))
        return error_code(err, ERR_READ_ONLY);
    if (!cluster_transact(replicas->cluster, decide_marks, marking, err))
        return false;
    if (marking->newly_marked)
        replicas_note_weak_extent(replicas, &marking->marked);
    log_marks(replicas, marking);
    if (marking->has_changed)
        replicas_note_shard_event(replicas);
    return true;
}

bool shard_marks_update(struct replicas *replicas, struct extent_row *extent, shard_mask *damaged,
                        struct error *err) {
    struct shard_layout *layout = &extent->record.layout;
    struct marking marking = {.checked = extent};
    bool differs = false;
    bool has_checked_all = true;
    for (size_t position = 0; position < layout->count; position++) {
        struct shard *shard = &layout->shards[position];
        struct drive *drive = drive_set_find(replicas->drives, shard->drive);
        struct extent_label label = extent_label_of(extent->id, &extent->record, position);
        bool is_intact;
        if (!drive || !drive_is_readable(drive))
            continue;
        /* A shard on which the drive hangs may have a sector that it cannot give up on. */
        if (!shard_job_check(drive, &label, shard->crc, &is_intact, err) &&
            drive->health != HEALTH_HUNG) {
            has_checked_all = false;
            continue;
        }
        marking.positions |= SHARD_BIT(position);
        marking.damaged |= is_intact ? 0 : SHARD_BIT(position);
        differs |= shard->is_damaged == is_intact;
        shard->is_damaged = !is_intact;
    }
    *damaged = marking.damaged;
    if (differs && !commit_marks(replicas, &marking, err)) {
        extent_store_suspect(replicas->extents, extent->id);
        return err->code == ERR_READ_ONLY;
    }
    if (has_checked_all)
        extent_store_acquit(replicas->extents, extent->id);
    return true;
}
