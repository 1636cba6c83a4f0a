#include "src/placement/extents/extent_write.h"

#include "src/placement/extents/extent_rows.h"
#include "src/placement/extents/extent_rpc.h"

enum {
    ANCHOR_TRIES = 16
};

G_STATIC_ASSERT((int)COPIES_MAX <= EXTENT_HOLDERS_MAX);

struct extent_write {
    struct replicas *replicas;
    struct extent_label label;
    struct extent_record record;
    struct slice body;
    decide_fn *decide;
    void *context;
    /* These describe one try. */
    const struct roster *roster;
    member_mask holders;
    member_mask failed;
    struct error failure;
};

static void note_answer(struct extent_write *write, size_t position, bool has_answered,
                        bool is_held) {
    write->failed |= has_answered ? 0 : MEMBER_BIT(position);
    write->holders |= has_answered && is_held ? MEMBER_BIT(position) : 0;
}

static void anchor_on(struct extent_write *write, member_mask members, struct slice body) {
    member_mask own = replicas_own_bit(write->replicas, write->roster);
    struct error *err = &write->failure;
    struct call calls[MEMBERS_MAX] = {0};
    bool is_held = false;
    FOR_EACH_MEMBER(position, members & ~own) {
        if (!extent_rpc_begin_anchor(write->replicas, &calls[position],
                                     write->roster->members[position].id, &write->label, body,
                                     write->record.crc, err))
            write->failed |= MEMBER_BIT(position);
    }
    if (members & own) {
        bool succeeded = extent_anchor_here(write->replicas, &write->label, body, &is_held, err);
        note_answer(write, member_first(own), succeeded, is_held);
    }
    FOR_EACH_MEMBER(position, members & ~own) {
        bool succeeded = !(write->failed & MEMBER_BIT(position)) &&
                         extent_rpc_end_anchor(&calls[position], &is_held, err);
        note_answer(write, position, succeeded, is_held);
        call_end(&calls[position]);
    }
}

/* After a stale anchor the owners mostly have the file already, and only raise its stamp. */
static bool anchor(struct extent_write *write, bool is_retry, struct error *err) {
    const struct roster *roster = write->roster;
    write->label.written_at_ts = cluster_now(write->replicas->cluster);
    write->holders = 0;
    write->failed = replicas_find_down(write->replicas, roster);
    write->failure = (struct error){.code = ERR_NO_QUORUM, .cause = "the others are down"};
    struct ranking ranking;
    extent_rank(roster, write->label.id, &ranking);
    if (is_retry)
        anchor_on(write, ranking_first(&ranking, roster->copies, write->failed), NO_SLICE);
    for (member_mask lacking;
         (lacking = ranking_first(&ranking, roster->copies, write->failed) & ~write->holders);) {
        anchor_on(write, lacking, write->body);
        write->failed |= lacking & ~write->holders;
    }
    write->record.holder_count = 0;
    FOR_EACH_MEMBER(position, write->holders) {
        write->record.holders[write->record.holder_count++] = roster->members[position].id;
    }
    if (write->record.holder_count >= placement_quorum(roster))
        return true;
    *err = write->failure;
    return roster->count > 1 && error_wrap(err, "too few nodes took an extent");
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
    if (!extent_require_anchor(decision, write->label.written_at_ts, write->roster, err))
        return false;
    struct slice key = key_by_id(decision->arena, FAMILY_EXTENT, write->label.id);
    txn_check(decision->txn, key, VERSIONSTAMP_ABSENT);
    txn_set(decision->txn, key, extent_record_encode(decision->arena, &write->record));
    return write->decide(decision, write->context, err);
}

static bool try_write(struct extent_write *write, bool is_retry, struct error *err) {
    AUTO_ROSTER roster = cluster_roster(write->replicas->cluster);
    write->roster = roster;
    if (!anchor(write, is_retry, err))
        return false;
    bool committed = cluster_transact(write->replicas->cluster, decide_commit, write, err);
    /* A commit that was not confirmed in time may still take effect. */
    member_mask owners = extent_owners(roster, write->label.id);
    if (owners != write->holders)
        replicas_note_degraded_write(write->replicas);
    return committed;
}

bool extent_write(struct replicas *replicas, uint64_t id, struct extent_record record,
                  struct slice body, decide_fn *decide, void *context, struct error *err) {
    record.size = (uint32_t)body.len;
    struct extent_write write = {
        replicas, {id, .generation = record.generation}, record, body, decide, .context = context};
    for (int tries = 0; tries < ANCHOR_TRIES; tries++) {
        if (try_write(&write, tries > 0, err))
            return true;
        if (err->code != ERR_STALE_ANCHOR)
            break;
    }
    return false;
}
