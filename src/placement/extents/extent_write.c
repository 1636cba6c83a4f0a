#include "src/placement/extents/extent_write.h"

#include "raft/state/rows.h"
#include "src/extent/shard_cut.h"
#include "src/layout/heal_plan.h"
#include "src/layout/protection.h"
#include "src/layout/shard_plan.h"
#include "src/placement/extents/shard_rpc.h"

enum {
    ANCHOR_TRIES = 16
};

struct extent_write {
    struct replicas *replicas;
    uint64_t id;
    struct extent_record record;
    struct slice body;
    decide_fn *decide;
    void *context;
    struct shard_layout replaced;
    struct shard_cut cut;
    shard_mask written; /* The positions whose drives have got their shards. */
    /* These describe one try. */
    const struct roster *roster;
    struct topology *topology; /* The drives that have failed this try are down in it. */
    uint64_t stamp_ts;
    shard_mask anchored;
    struct error failure;
};

/* Protection comes before the reserve, half of which a full drive still gives to shards. */
static struct shard_layout plan(struct extent_write *write) {
    struct topology *topology = write->topology;
    struct shard_layout layout = shard_plan_new(topology, write->id);
    size_t size = sizeof *topology + topology->count * sizeof *topology->drives;
    g_autofree struct topology *roomy = g_memdup2(topology, size);
    for (size_t i = 0; i < roomy->count; i++)
        roomy->drives[i].is_full = false;
    bool is_safe = layout.count &&
                   protection_covers(protection_of(roomy, &layout), protection_reachable(roomy));
    return is_safe ? layout : shard_plan_new(roomy, write->id);
}

/* Keeps each shard that is written at its position, if the new plan still has its drive. */
static void follow_plan(struct extent_write *write, struct shard_layout planned) {
    struct shard_layout *layout = &write->record.layout;
    shard_mask kept = 0;
    for (size_t position = 0; position < MIN(layout->count, planned.count); position++)
        if (shard_position_on(&planned, layout->shards[position].drive) < SHARDS_MAX)
            kept |= SHARD_BIT(position);
    struct shard_layout before = *layout;
    layout->count = planned.count;
    size_t next = 0;
    for (size_t i = 0; i < planned.count; i++) {
        size_t position = shard_position_on(&before, planned.shards[i].drive);
        if (position < SHARDS_MAX && kept & SHARD_BIT(position))
            continue;
        while (kept & SHARD_BIT(next))
            next++;
        layout->shards[next++].drive = planned.shards[i].drive;
    }
    write->written &= kept;
    write->anchored &= kept;
}

static bool choose_drives(struct extent_write *write, struct error *err) {
    struct shard_layout *layout = &write->record.layout;
    struct shard_layout planned = plan(write);
    if (planned.count && !layout->count) {
        *layout = planned;
        return shard_cut_make(&write->cut, write->body, &write->record, err);
    }
    if (planned.count && planned.data_shards == layout->data_shards &&
        (planned.data_shards == 1 || planned.count == layout->count)) {
        follow_plan(write, planned);
        return true;
    }
    *err = write->failure;
    return false;
}

static void give_up_on(struct topology *topology, uint64_t drive) {
    for (size_t i = 0; i < topology->count; i++)
        topology->drives[i].is_up &= topology->drives[i].id != drive;
}

/* After a stale anchor the drives mostly have the files already, and only raise their stamps. */
static void anchor_shards(struct extent_write *write) {
    const struct shard_layout *layout = &write->record.layout;
    g_autofree struct shard_delivery *deliveries = g_new(struct shard_delivery, layout->count);
    shard_mask lacking = (SHARD_BIT(layout->count) - 1) & ~write->anchored;
    /* The built-in drive is written on this thread, so the other nodes get their shards first. */
    for (int is_local = 0; is_local <= 1; is_local++) {
        for (size_t position = 0; position < layout->count; position++) {
            const struct shard *shard = &layout->shards[position];
            struct shard_site site = shard_site_of(write->replicas, shard->drive);
            if (!(lacking & SHARD_BIT(position)) ||
                (shard->drive == cluster_node_id(write->replicas->cluster)) != is_local)
                continue;
            struct extent_label label = extent_label_of(write->id, &write->record, position);
            label.written_at_ts = write->stamp_ts;
            bool is_written = write->written & SHARD_BIT(position);
            shard_rpc_begin_anchor(write->replicas, &deliveries[position], site, &label,
                                   is_written ? NO_SLICE : write->cut.shards[position], shard->crc);
        }
    }
    for (size_t position = 0; position < layout->count; position++) {
        bool is_held;
        if (!(lacking & SHARD_BIT(position)))
            continue;
        bool has_answered = shard_rpc_end_anchor(&deliveries[position], &is_held, &write->failure);
        if (!has_answered || !(is_held || write->written & SHARD_BIT(position)))
            give_up_on(write->topology, layout->shards[position].drive);
        write->written &= ~SHARD_BIT(position);
        write->written |= is_held ? SHARD_BIT(position) : 0;
        write->anchored |= is_held ? SHARD_BIT(position) : 0;
    }
}

/* A drive that refuses a shard is not down, so the extent could be safer than it would now be. Only
 * copies on a quorum of nodes go ahead all the same, as an upload's do. */
static bool require_protection(const struct extent_write *write, const struct topology *topology,
                               struct error *err) {
    const struct shard_layout *layout = &write->record.layout;
    if (write->replaced.count && !heal_plan_may_replace(topology, &write->replaced, layout))
        return error_set(err, ERR_UNAVAILABLE, "a new geometry would protect an extent less");
    struct protection have = protection_of(topology, layout);
    bool has_quorum = layout->data_shards == 1 && write->roster->count > 1 &&
                      have.nodes + 1 >= (int)placement_quorum(write->roster);
    if (has_quorum || (have.drives >= 0 && protection_covers(have, protection_reachable(topology))))
        return true;
    *err = write->failure;
    return error_wrap(err, "too few drives took an extent");
}

static bool anchor(struct extent_write *write, struct error *err) {
    g_autofree struct topology *topology = replicas_topology(write->replicas, write->roster);
    write->topology = topology;
    write->stamp_ts = cluster_now(write->replicas->cluster);
    write->anchored = 0;
    /* What it would replace is safer, once those drives are back. Nodes without drives go ahead, as
     * each keeps its old copies until it has its own. */
    if (write->roster->drive_count && !write->replaced.count &&
        protection_reachable(topology).drives < protection_promised(topology).drives)
        return error_set(err, ERR_UNAVAILABLE,
                         "too few drives are in service to protect an extent");
    write->failure = (struct error){.code = ERR_UNAVAILABLE, .cause = "drives have come or gone"};
    for (;;) {
        if (!choose_drives(write, err))
            return false;
        if (shard_count(write->anchored) == write->record.layout.count)
            return true;
        anchor_shards(write);
    }
}

bool extent_require_anchor(struct decision *decision, uint64_t stamp_ts,
                           const struct roster *roster, struct error *err) {
    struct row fence;
    struct row roster_row;
    uint64_t fence_ts;
    if (!decision_read(decision, family_prefix(FAMILY_FENCE), &fence, err) ||
        !number_decode(fence.value, &fence_ts, err) ||
        !decision_read(decision, ROSTER_KEY, &roster_row, err))
        return false;
    return (stamp_ts >= fence_ts && roster_row.versionstamp == roster->versionstamp) ||
           error_set(err, ERR_STALE_ANCHOR, "the fence or the roster has moved since the anchor");
}

static bool decide_commit(struct decision *decision, void *context, struct error *err) {
    const struct extent_write *write = context;
    if (!extent_require_anchor(decision, write->stamp_ts, write->roster, err))
        return false;
    struct slice key = key_by_id(decision->arena, FAMILY_EXTENT, write->id);
    txn_check(decision->txn, key, VERSIONSTAMP_ABSENT);
    txn_set(decision->txn, key, extent_record_encode(decision->arena, &write->record));
    return write->decide(decision, write->context, err);
}

static bool try_write(struct extent_write *write, struct error *err) {
    struct replicas *replicas = write->replicas;
    AUTO_ROSTER roster = cluster_roster(replicas->cluster);
    write->roster = roster;
    if (!anchor(write, err))
        return false;
    g_autofree struct topology *topology = replicas_topology(replicas, roster);
    if (!require_protection(write, topology, err))
        return false;
    bool committed = cluster_transact(replicas->cluster, decide_commit, write, err);
    /* A commit that was not confirmed in time may still take effect. */
    const struct shard_layout *layout = &write->record.layout;
    if (!protection_covers(protection_of(topology, layout), protection_promised(topology))) {
        replicas_note_weak_extent(replicas, layout);
        replicas_note_degraded_write(replicas);
    } else if (heal_plan_next(topology, write->id, layout).action != HEAL_NOTHING) {
        replicas_note_shard_event(replicas);
    }
    return committed;
}

bool extent_write(struct replicas *replicas, uint64_t id, struct extent_record record,
                  struct slice body, decide_fn *decide, void *context, struct error *err) {
    struct extent_write write = {
        replicas, id, record, body, decide, context, .replaced = record.layout};
    write.record.layout = (struct shard_layout){0};
    bool committed = try_write(&write, err);
    for (int tries = 1; tries < ANCHOR_TRIES && !committed && err->code == ERR_STALE_ANCHOR;
         tries++)
        committed = try_write(&write, err);
    shard_cut_release(&write.cut);
    return committed;
}
