#include "src/placement/repair/shard_heal.h"

#include "src/base/hash/crc.h"
#include "src/placement/extents/extent_write.h"
#include "src/placement/extents/shard_gather.h"

enum {
    ANCHOR_TRIES = 4
};

enum change_kind {
    CHANGE_MOVE,
    CHANGE_RESCUE,
    CHANGE_DROP,
};

struct change {
    struct shard_heal *heal;
    enum change_kind kind;
    struct heal_move move;
    uint64_t stamp_ts;
    bool is_made;
};

/* A rescue replaces only what does not count, so it can lower no protection. */
static bool apply_rescue(const struct topology *topology, struct shard_layout *layout,
                         struct heal_move move) {
    struct shard *shard = &layout->shards[move.position];
    size_t named_at = shard_position_on(layout, move.drive);
    if (move.position >= layout->count || (named_at != SHARDS_MAX && named_at != move.position) ||
        (!shard->is_damaged && topology_find(topology, shard->drive)))
        return false;
    *shard = (struct shard){move.drive, .crc = shard->crc};
    return true;
}

static bool decide_change(struct decision *decision, void *context, struct error *err) {
    struct change *change = context;
    const struct shard_heal *heal = change->heal;
    struct slice key = key_by_id(decision->arena, FAMILY_EXTENT, heal->extent->id);
    struct row row;
    struct extent_record record;
    change->is_made = false;
    if (!decision_read(decision, key, &row, err))
        return false;
    if (!row.value.ptr)
        return true;
    if (!extent_record_decode(row.value, &record, err) ||
        !extent_require_anchor(decision, change->stamp_ts, heal->roster, err))
        return false;
    g_autofree struct topology *topology = replicas_topology(heal->replicas, heal->roster);
    if (change->kind == CHANGE_MOVE)
        change->is_made = heal_plan_apply_move(topology, &record.layout, change->move);
    else if (change->kind == CHANGE_RESCUE)
        change->is_made = apply_rescue(topology, &record.layout, change->move);
    else
        change->is_made = heal_plan_apply_drop(topology, &record.layout, change->move.drive);
    if (change->is_made)
        txn_set(decision->txn, key, extent_record_encode(decision->arena, &record));
    return true;
}

static bool commit(struct change *change, struct error *err) {
    struct shard_heal *heal = change->heal;
    if (!cluster_transact(heal->replicas->cluster, decide_change, change, err))
        return false;
    heal->placed += change->is_made;
    if (change->is_made)
        replicas_note_shard_event(heal->replicas);
    return true;
}

/* A new copy is the same as the first. */
static size_t model_of(const struct shard_heal *heal, struct heal_move move) {
    return move.position < heal->extent->record.layout.count ? move.position : 0;
}

static bool has_row(const struct shard_heal *heal) {
    AUTO_ARENA arena = {0};
    struct extent_row now;
    struct error ignored;
    return !extent_row_get(store_latest(cluster_store(heal->replicas->cluster)), heal->extent->id,
                           &arena, &now, &ignored) ||
           now.id;
}

static bool anchor(struct change *change, struct slice shard, bool *is_held, struct error *err) {
    struct shard_heal *heal = change->heal;
    struct replicas *replicas = heal->replicas;
    const struct extent_record *record = &heal->extent->record;
    size_t model = model_of(heal, change->move);
    struct extent_label label = extent_label_of(heal->extent->id, record, model);
    label.written_at_ts = change->stamp_ts = cluster_now(replicas->cluster);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&replicas->extents->healing_lock);
    *is_held = false;
    if (!has_row(heal))
        return true;
    struct shard_delivery delivery;
    shard_rpc_begin_anchor(replicas, &delivery, shard_site_of(replicas, change->move.drive), &label,
                           shard, record->layout.shards[model].crc);
    bool succeeded = shard_rpc_end_anchor(&delivery, is_held, err);
    heal->written_bytes += *is_held ? shard.len : 0;
    return succeeded;
}

/* Without `shard`, the file that is there is kept. It may have been unlinked meanwhile, and then
 * the next pass writes it. */
static bool anchor_and_commit(struct change change, struct slice shard, struct error *err) {
    for (int tries = 0; tries < ANCHOR_TRIES; tries++) {
        bool is_held;
        if (!anchor(&change, tries ? NO_SLICE : shard, &is_held, err))
            return false;
        if (!is_held || commit(&change, err))
            return true;
        if (err->code != ERR_STALE_ANCHOR)
            return false;
    }
    return error_set(err, ERR_UNAVAILABLE, "the fence or the roster keeps moving");
}

static bool is_there(const struct shard_heal *heal, struct heal_move move) {
    const struct extent_record *record = &heal->extent->record;
    size_t model = model_of(heal, move);
    struct drive *drive = drive_set_find(heal->replicas->drives, move.drive);
    struct extent_label label = extent_label_of(heal->extent->id, record, model);
    bool is_intact;
    struct error ignored;
    return drive &&
           shard_job_check(drive, &label, record->layout.shards[model].crc, &is_intact, &ignored) &&
           is_intact;
}

/* All the shards come from one reading of the others. */
static bool rebuild(struct shard_heal *heal, enum change_kind kind, const struct heal_move *moves,
                    size_t count, struct error *err) {
    const struct extent_record *record = &heal->extent->record;
    AUTO_ARENA arena = {0};
    char *shards[SHARDS_MAX] = {0};
    shard_mask wanted = 0;
    for (size_t i = 0; i < count; i++) {
        size_t index = shard_index_at(&record->layout, moves[i].position);
        shards[index] = shards[index] ? shards[index] : arena_alloc(&arena, record->shard_size);
        wanted |= SHARD_BIT(index);
    }
    struct shard_sources sources;
    shard_sources_of_row(&sources, heal->replicas, heal->extent);
    shard_gather(&sources, wanted, 0, record->shard_size, shards);
    bool succeeded = true;
    for (size_t i = 0; i < count; i++) {
        struct slice shard = slice_at(shards[shard_index_at(&record->layout, moves[i].position)],
                                      record->shard_size);
        if (crc_32c(0, shard) == record->layout.shards[model_of(heal, moves[i])].crc) {
            succeeded &=
                anchor_and_commit((struct change){heal, kind, .move = moves[i]}, shard, err);
            continue;
        }
        succeeded = error_set(err, ERR_CORRUPT, "too few of its shards are intact");
        *err = sources.has_doubt ? sources.doubt : *err;
    }
    return succeeded;
}

static bool place_all(struct shard_heal *heal, enum change_kind kind, const struct heal_move *moves,
                      size_t count, struct error *err) {
    struct heal_move lacking[SHARDS_MAX];
    size_t lacking_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!drive_set_find(heal->replicas->drives, moves[i].drive))
            continue;
        /* Reading a damaged file again could only make its drive hang, unless nothing else is left.
         */
        bool is_mend = shard_position_on(&heal->extent->record.layout, moves[i].drive) < SHARDS_MAX;
        if ((is_mend && kind == CHANGE_MOVE) || !is_there(heal, moves[i]))
            lacking[lacking_count++] = moves[i];
        else if (!anchor_and_commit((struct change){heal, kind, .move = moves[i]}, NO_SLICE, err))
            return false;
    }
    return lacking_count == 0 || rebuild(heal, kind, lacking, lacking_count, err);
}

bool shard_heal_place(struct shard_heal *heal, const struct heal_step *step, struct error *err) {
    return place_all(heal, CHANGE_MOVE, step->moves, step->count, err);
}

/* Returns a drive of this node that has a file of this shard and is not in the layout, or 0. */
static uint64_t find_unnamed(const GArray *files, const struct shard_layout *layout, size_t index) {
    for (size_t i = 0; i < files->len; i++) {
        const struct local_shard *file = &g_array_index(files, struct local_shard, i);
        if (file->id % SHARDS_MAX == index &&
            shard_position_on(layout, file->drive->id) == SHARDS_MAX)
            return file->drive->id;
    }
    return 0;
}

bool shard_heal_rescue(struct shard_heal *heal, struct error *err) {
    struct shard_layout layout = heal->extent->record.layout;
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(struct local_shard));
    shard_job_find(heal->replicas->drives, heal->extent->id, files, err);
    struct heal_move moves[SHARDS_MAX] = {0};
    size_t count = 0;
    for (size_t position = 0; position < layout.count; position++) {
        struct shard *shard = &layout.shards[position];
        struct shard_site site = shard_site_of(heal->replicas, shard->drive);
        uint64_t unnamed = find_unnamed(files, &layout, shard_index_at(&layout, position));
        bool is_mended_here = site.state == SITE_LOCAL && shard->is_damaged;
        if (!is_mended_here && !(unnamed && (shard->is_damaged || site.state == SITE_GONE)))
            continue;
        shard->drive = is_mended_here ? shard->drive : unnamed;
        moves[count++] = (struct heal_move){position, shard->drive};
    }
    return place_all(heal, CHANGE_RESCUE, moves, count, err);
}

bool shard_heal_drop(struct shard_heal *heal, size_t position, struct error *err) {
    const struct extent_record *record = &heal->extent->record;
    for (size_t other = 0; other < record->layout.count; other++) {
        const struct shard *shard = &record->layout.shards[other];
        struct shard_site site = shard_site_of(heal->replicas, shard->drive);
        struct extent_label label = extent_label_of(heal->extent->id, record, other);
        if (other != position && site.state <= SITE_REMOTE && !shard->is_damaged &&
            !shard_rpc_is_intact(heal->replicas, site, &label, shard->crc, 0, 0))
            return error_set(err, ERR_UNAVAILABLE, "a copy that is to stay cannot be read");
    }
    /* Leaving a row anchors nothing, so no fence can refuse it. */
    struct change change = {heal,
                            CHANGE_DROP,
                            {position, record->layout.shards[position].drive},
                            .stamp_ts = UINT64_MAX};
    return commit(&change, err);
}
