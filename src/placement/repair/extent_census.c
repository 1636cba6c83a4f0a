#include "src/placement/repair/extent_census.h"

#include "src/extent/shard_jobs.h"
#include "src/placement/extents/shard_marks.h"

struct counting {
    struct repair_page *page;
    struct extent_census *census;
    struct topology *topology;
    struct protection promised;
    GArray *files[DRIVE_SLOTS]; /* NULL for a drive that was not listed. */
};

static void counting_release(struct counting *counting) {
    for (size_t slot = 0; slot < DRIVE_SLOTS; slot++)
        g_clear_pointer(&counting->files[slot], g_array_unref);
    g_free(counting->topology);
}

struct heal_step heal_step_of(const struct repair_page *page, const struct topology *topology,
                              const struct extent_row *extent) {
    const struct shard_layout *layout = &extent->record.layout;
    struct heal_step step = heal_plan_next(topology, extent->id, layout);
    for (size_t position = 0; step.action == HEAL_WAIT && position < layout->count; position++)
        if (layout->shards[position].is_damaged &&
            drive_set_find(page->replicas->drives, layout->shards[position].drive) &&
            protection_of(topology, layout).drives < 0)
            step.action = HEAL_LOST;
    return step;
}

bool heal_step_is_own(const struct repair_page *page, const struct heal_step *step) {
    for (size_t i = 0; i < step->count; i++)
        if (drive_set_find(page->replicas->drives, step->moves[i].drive))
            return true;
    return step->action == HEAL_LOST;
}

uint64_t heal_step_bytes(const struct heal_step *step, const struct extent_record *record) {
    if (step->action == HEAL_RECODE)
        return (uint64_t)record->shard_size * record->layout.count;
    return step->action == HEAL_PLACE ? (uint64_t)record->shard_size * step->count : 0;
}

static int compare_ids(const void *first, const void *second) {
    uint64_t a = *(const uint64_t *)first;
    uint64_t b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

/* A listing costs far less than a look at each file, which on a large drive would hold up a
 * rebuild for long. Only on the built-in drive is a file that was cut short found here too. */
static bool is_in_doubt(const struct counting *counting, const struct drive *drive, uint64_t file) {
    GArray *files = counting->files[drive->slot];
    struct extent_file_info info;
    struct error ignored;
    if (drive->is_built_in)
        return extent_file_inspect(drive->packs, file, &info, &ignored) && !info.is_complete;
    return files && !g_array_binary_search(files, &file, compare_ids, NULL);
}

static bool check_own_shards(struct counting *counting, struct extent_row *extent,
                             struct error *err) {
    struct replicas *replicas = counting->page->replicas;
    const struct shard_layout *layout = &extent->record.layout;
    bool must_check = extent_store_is_suspect(replicas->extents, extent->id);
    bool is_named = false;
    for (size_t position = 0; position < layout->count; position++) {
        const struct drive *drive =
            drive_set_find(replicas->drives, layout->shards[position].drive);
        if (!drive)
            continue;
        is_named = true;
        counting->census->named_drives |= DRIVE_BIT(drive);
        must_check = must_check ||
                     (!layout->shards[position].is_damaged &&
                      is_in_doubt(counting, drive, extent->id + shard_index_at(layout, position)));
    }
    counting->page->totals.unclaimed += is_named && repair_page_is_draining(counting->page);
    return !must_check || shard_marks_update(replicas, extent, &(shard_mask){0}, err);
}

/* Only the first member that is up counts an extent's chunks, so that the cluster counts them
 * once. */
static void count_protection(struct counting *counting, const struct extent_row *extent,
                             struct protection protection, enum heal_action action) {
    struct repair_page *page = counting->page;
    struct extent_census *census = counting->census;
    census->extents++;
    census->least = protection_least(census->least, protection);
    census->unreadable += protection.drives < 0;
    if (protection_covers(protection, counting->promised))
        return;
    census->unprotected++;
    if (action == HEAL_LOST || !extent_is_own(page->replicas, page->roster, extent->id))
        return;
    g_autoptr(snapshot_t) snapshot = cluster_peek(page->replicas->cluster);
    page->totals.under_replicated += extent_row_count_chunks(snapshot, extent);
}

static void count_extent(struct counting *counting, const struct extent_row *extent) {
    struct repair_page *page = counting->page;
    struct extent_census *census = counting->census;
    const struct extent_record *record = &extent->record;
    struct protection protection = protection_of(counting->topology, &record->layout);
    struct heal_step step = heal_step_of(page, counting->topology, extent);
    count_protection(counting, extent, protection, step.action);
    if (step.action == HEAL_NOTHING || step.action == HEAL_WAIT)
        return;
    bool is_needed = step.is_needed || step.action == HEAL_LOST;
    *(is_needed ? &census->needed_bytes : &census->balancing_bytes) +=
        heal_step_bytes(&step, record);
    page->totals.awaited += step.action != HEAL_LOST;
    if (step.action == HEAL_RECODE &&
        extent_is_own(page->replicas, page->roster, record->generation))
        page->replicas->has_recoding_due = true;
    if (!heal_step_is_own(page, &step))
        return;
    census->needed_levels |= is_needed ? (uint32_t)1 << (protection.drives + 1) : 0;
    census->has_balancing |= !is_needed;
}

static void begin(struct counting *counting) {
    struct replicas *replicas = counting->page->replicas;
    struct extent_census *census = counting->census;
    const struct topology *topology = counting->topology;
    *census = (struct extent_census){.roster_version = counting->page->roster->versionstamp,
                                     .index = counting->page->index};
    counting->promised = protection_promised(topology);
    /* Extents that are written from now on get this much, and later failures hit those too. */
    census->least = protection_reachable(topology);
    for (size_t i = 0; i < topology->count && census->down_count < CENSUS_DOWN_MAX; i++)
        if (!topology->drives[i].is_up)
            census->down[census->down_count++] = topology->drives[i].id;
    FOR_EACH_DRIVE(drive, replicas->drives) {
        struct error ignored;
        if (!drive->is_built_in && !shard_job_list(drive, &counting->files[drive->slot], &ignored))
            counting->files[drive->slot] = NULL;
    }
}

bool extent_census_take(struct repair_page *page, struct extent_census *out, census_step_fn *step,
                        void *context, struct error *err) {
    AUTO(counting_release)
    struct counting counting = {page, out,
                                .topology = replicas_topology(page->replicas, page->roster)};
    begin(&counting);
    for (uint64_t after = 0;;) {
        AUTO_ARENA arena = {0};
        struct extent_row extent;
        if (!step(context, err) ||
            !extent_row_next_now(page->replicas, after, &arena, &extent, err))
            return false;
        if (!extent.id)
            return true;
        if (!check_own_shards(&counting, &extent, err))
            return false;
        count_extent(&counting, &extent);
        after = extent.id;
    }
}

static bool was_down(const struct extent_census *census, uint64_t drive) {
    for (size_t i = 0; i < census->down_count; i++)
        if (census->down[i] == drive)
            return true;
    return false;
}

/* The built-in drive of a node that has others fails only with those, and is mostly empty. */
static bool is_superseded(const struct topology *topology, const struct topology_drive *drive) {
    for (size_t i = 0; drive->id == drive->node && i < topology->count; i++)
        if (topology->drives[i].node == drive->node && topology->drives[i].id != drive->id)
            return true;
    return false;
}

/* Whether data has become unreadable is left to the next census. */
static void take_off(int *figure, bool has_failed) {
    *figure -= has_failed && *figure > 0;
}

struct protection extent_census_protection(const struct extent_census *census,
                                           const struct topology *topology) {
    struct protection least = census->least;
    const struct topology_drive *last = NULL;
    for (size_t i = 0; i < topology->count; i++) {
        const struct topology_drive *drive = &topology->drives[i];
        if (drive->is_up || was_down(census, drive->id) || is_superseded(topology, drive))
            continue;
        take_off(&least.drives, true);
        take_off(&least.nodes, !last || last->node != drive->node);
        take_off(&least.zones, !last || last->zone != drive->zone);
        last = drive;
    }
    return protection_least(least, protection_reachable(topology));
}
