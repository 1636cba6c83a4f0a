#include "src/placement/repair/extent_repair.h"

#include "src/base/log.h"
#include "src/extent/shard_jobs.h"
#include "src/placement/repair/shard_heal.h"

static uint64_t count_chunks(const struct repair_page *page, const struct extent_row *extent) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(page->replicas->cluster);
    return extent_row_count_chunks(snapshot, extent);
}

/* An extent whose shards are all gone may just have been replaced. */
static bool note_if_lost(struct repair_page *page, uint64_t id, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = NULL;
    struct extent_row now;
    if (!cluster_read(page->replicas->cluster, &snapshot, err) ||
        !extent_row_get(snapshot, id, &arena, &now, err))
        return false;
    if (!now.id)
        return true;
    g_hash_table_add(page->lost_extents, g_memdup2(&id, sizeof id));
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(struct local_shard));
    shard_job_find(page->replicas->drives, id, files, err);
    if (files->len)
        extent_store_request_heal(page->replicas->extents, id);
    return true;
}

static bool carry_out(struct repair_page *page, struct shard_heal *heal,
                      const struct heal_step *step, struct error *err) {
    if (step->action == HEAL_DROP)
        return shard_heal_drop(heal, step->moves[0].position, err);
    bool is_lost = step->action == HEAL_LOST;
    bool succeeded = is_lost ? shard_heal_rescue(heal, err) : shard_heal_place(heal, step, err);
    if (succeeded ? is_lost && !heal->placed : err->code == ERR_CORRUPT && !err->system_code)
        return note_if_lost(page, heal->extent->id, err);
    return succeeded;
}

/* These failures pass by themselves, or are reported elsewhere. */
static bool is_passing(const struct error *err) {
    return err->code == ERR_UNAVAILABLE || err->code == ERR_NO_QUORUM || err->code == ERR_DISK_FULL;
}

void extent_repair(struct repair_page *page, const struct topology *topology,
                   const struct extent_row *extent, int level) {
    const struct shard_layout *layout = &extent->record.layout;
    struct heal_step step = heal_step_of(page, topology, extent);
    bool is_needed = step.is_needed || step.action == HEAL_LOST;
    int own_level = is_needed ? protection_of(topology, layout).drives + 1 : LEVEL_BALANCING;
    if (own_level > level || !heal_step_is_own(page, &step) ||
        g_hash_table_contains(page->lost_extents, &extent->id))
        return;
    struct shard_heal heal = {page->replicas, page->roster, .extent = extent};
    struct error err;
    if (!carry_out(page, &heal, &step, &err)) {
        if (!is_passing(&err) && !page->totals.unfetched)
            log_error("repair: extent " EXTENT_ID_FORMAT ": %s", extent->id, err.cause);
        /* Repack can write it to the drives that have room. */
        if (err.code == ERR_DISK_FULL && shard_layout_has_damage(layout))
            extent_store_request_heal(page->replicas->extents, extent->id);
        page->totals.unfetched += is_needed;
    }
    page->totals.awaited += heal.placed;
    page->totals.pulled_bytes += heal.written_bytes;
    if (heal.placed)
        *(step.action == HEAL_DROP ? &page->totals.dropped_chunks : &page->totals.pulled_chunks) +=
            count_chunks(page, extent);
}

bool extent_repair_count_strays(struct repair_page *page, struct error *err) {
    if (!repair_page_is_draining(page))
        return true;
    g_autoptr(snapshot_t) snapshot = cluster_peek(page->replicas->cluster);
    FOR_EACH_DRIVE(drive, page->replicas->drives) {
        g_autoptr(GArray) ids = NULL;
        if (!shard_job_list(drive, &ids, err) && drive_is_sound(drive))
            return false;
        for (size_t i = 0; ids && i < ids->len; i++) {
            AUTO_ARENA arena = {0};
            struct extent_row extent;
            uint64_t id = extent_id_of_file(g_array_index(ids, uint64_t, i));
            if (!extent_row_get(snapshot, id, &arena, &extent, err))
                return false;
            page->totals.unclaimed += !extent.id;
        }
    }
    return true;
}
