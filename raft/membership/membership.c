#include "raft/membership/membership.h"

#include "raft/membership/membership_plan.h"
#include "raft/membership/upgrade.h"
#include "raft/transact.h"
#include "src/base/clock.h"
#include "src/base/io/file.h"
#include "src/base/log.h"
#include "src/peer/call.h"

G_STATIC_ASSERT((size_t)MEMBER_ADDRESS_SIZE == ADDRESS_SIZE);

struct roster_change {
    roster_edit_fn *edit;
    void *context;
};

static bool decide_change(struct decision *decision, void *context, struct error *err) {
    const struct roster_change *change = context;
    struct roster *roster = arena_new(decision->arena, struct roster, 1);
    struct row row;
    if (!decision_read(decision, ROSTER_KEY, &row, err) || !roster_decode(row, roster, err) ||
        !change->edit(roster, change->context, err))
        return false;
    struct slice value = roster_encode(decision->arena, roster);
    if (!slice_equal(value, row.value))
        txn_set(decision->txn, ROSTER_KEY, value);
    return true;
}

bool membership_change_roster(struct cluster *cluster, roster_edit_fn *edit, void *context,
                              struct error *err) {
    return cluster_transact(cluster, decide_change, &(struct roster_change){edit, context}, err);
}

static struct member own_member(const struct cluster *cluster, enum member_state state,
                                uint64_t weight) {
    const struct hello *own = peers_own_hello(cluster_peers(cluster));
    struct member member = {.id = own->node_id, .state = state, .weight = weight};
    g_strlcpy(member.address, own->address, sizeof member.address);
    return member;
}

static bool admit(struct roster *roster, void *context, struct error *err) {
    const struct member *newcomer = context;
    if (roster_find(roster, newcomer->id))
        return true;
    if (roster->count == 0 || !roster->members[0].address[0])
        return error_set(err, ERR_UNAVAILABLE, "it is still starting");
    if (roster->count == MEMBERS_MAX)
        return error_set(err, ERR_MEMBERSHIP, "a cluster has at most %d members", MEMBERS_MAX);
    /* The newcomer now answers at this address, so the member that used to has lost its disk. */
    for (struct member *old = roster->members; old < roster->members + roster->count; old++)
        if (g_str_equal(old->address, newcomer->address))
            old->state = MEMBER_LEAVING;
    roster->members[roster->count++] = *newcomer;
    return true;
}

struct admission {
    struct member newcomer;
    struct hello hello;
};

/* Checks the format level again, since it may have risen after the newcomer's hello was checked. */
static bool decide_admission(struct decision *decision, void *context, struct error *err) {
    struct admission *admission = context;
    struct row row;
    uint64_t level;
    if (!decision_read(decision, FORMAT_KEY, &row, err) || !number_decode(row.value, &level, err))
        return false;
    if (level > admission->hello.newest_format)
        return error_set(err, ERR_MEMBERSHIP,
                         "the store has the newer format %" PRIu64 ": upgrade this node", level);
    return decide_change(decision, &(struct roster_change){admit, &admission->newcomer}, err);
}

static bool dial_back(struct peers *peers, const struct member *newcomer, struct hello *answer,
                      struct error *err) {
    if (peers_inquire(peers, newcomer->address, answer, err) && answer->node_id == newcomer->id)
        return true;
    if (!answer->node_id || answer->node_id == newcomer->id)
        return error_wrap(err, "it cannot reach this node at %s", newcomer->address);
    return error_set(err, ERR_MEMBERSHIP, "to it, %s is another node: set --peer-advertise",
                     newcomer->address);
}

bool membership_handle_join(void *context, struct peer_request *request, struct error *err) {
    struct cluster *cluster = context;
    struct member newcomer;
    member_take(&request->body, &newcomer);
    newcomer.id = request->from;
    newcomer.state = MEMBER_JOINING;
    struct admission admission = {.newcomer = newcomer};
    if (!peer_request_check(request, err) ||
        !dial_back(cluster_peers(cluster), &newcomer, &admission.hello, err) ||
        !cluster_transact(cluster, decide_admission, &admission, err))
        return false;
    log_info("node " ID_FORMAT " at %s is admitted", newcomer.id, newcomer.address);
    AUTO_ROSTER roster = cluster_roster(cluster);
    codec_put_varint(request->answer, roster_find(roster, newcomer.id) ? roster->versionstamp : 0);
    return true;
}

bool membership_ask_to_join(struct cluster *cluster, const char *address, uint64_t weight,
                            struct error *err) {
    enum {
        POLL_MS = 10,
        POLLS = 200
    };
    struct peers *peers = cluster_peers(cluster);
    struct hello host;
    if (!peers_inquire(peers, address, &host, err))
        return false;
    g_strlcpy(host.address, address, sizeof host.address);
    peers_introduce(peers, &host);
    for (int i = 0; i < POLLS && !peers_is_up(peers, host.node_id); i++)
        clock_sleep(POLL_MS);

    struct member own = own_member(cluster, MEMBER_JOINING, weight);
    g_autoptr(GString) request = g_string_new(NULL);
    member_put(request, &own);
    AUTO_CALL call = {0};
    struct cursor answer;
    if (!call_begin(&call, peers, host.node_id, CALL_JOIN, slice_of_string(request), err) ||
        !call_next(&call, &answer, err))
        return false;
    peers_note_admission(peers, cursor_varint(&answer));
    return true;
}

struct own_entry {
    struct join_request request;
    struct member own;
};

static bool enter_own_member(struct roster *roster, void *context, struct error *err) {
    const struct own_entry *entry = context;
    struct member own = entry->own;
    const struct member *old = roster_find(roster, own.id);
    if (old) {
        own = *old;
        own.state = entry->own.state;
        own.weight = entry->request.keeps_old_weight ? old->weight : entry->own.weight;
        g_strlcpy(own.address, entry->own.address, sizeof own.address);
    }
    if (roster->count == 0)
        roster->copies = COPIES_DEFAULT;
    if (roster->count <= 1 && entry->request.copies)
        roster->copies = entry->request.copies;
    if (roster->count == 0 || entry->request.drops_other_members) {
        roster->count = 1;
        roster->members[0] = own;
        return true;
    }
    if (!old)
        return error_set(err, ERR_MEMBERSHIP, "this node is not on the cluster's roster");
    own.state = MAX(old->state, MEMBER_ACTIVE);
    *roster_find(roster, own.id) = own;
    return true;
}

bool membership_enter(struct cluster *cluster, struct join_request request, struct error *err) {
    struct own_entry entry = {request, own_member(cluster, MEMBER_ACTIVE, request.weight)};
    uint64_t index;
    return cluster_catch_up(cluster, &index, err) &&
           membership_change_roster(cluster, enter_own_member, &entry, err);
}

struct removal {
    struct peers *peers;
    struct slice name;
    bool force;
    uint64_t id;
};

static struct member *find_named(struct roster *roster, struct slice name) {
    uint64_t id = 0;
    if (slice_to_number(name, 16, &id))
        return roster_find(roster, id);
    /* Search backwards, since a node that has replaced another at the same address is later in the
     * roster. */
    for (size_t i = roster->count; i > 0; i--)
        if (slice_is_any_case(name, roster->members[i - 1].address))
            return &roster->members[i - 1];
    return NULL;
}

static bool require_owners_up(const struct roster *roster, struct peers *peers, struct error *err) {
    for (const struct member *member = roster->members; member < roster->members + roster->count;
         member++)
        if (member->state == MEMBER_ACTIVE && !peers_is_up(peers, member->id))
            return error_explain(err, ERR_MEMBERSHIP,
                                 "Node " ID_FORMAT " is down, so a drain could not finish. Start "
                                 "it, or remove it with --force first.",
                                 member->id);
    return true;
}

static bool start_removal(struct roster *roster, void *context, struct error *err) {
    struct removal *removal = context;
    struct member *member = find_named(roster, removal->name);
    if (!member)
        return error_code(err, ERR_NO_SUCH_NODE);
    removal->id = member->id;
    bool is_up = peers_is_up(removal->peers, member->id);
    /* A node that never became active holds no chunks, so it needs no drain. */
    if (member->state == MEMBER_JOINING || member->state == MEMBER_LEAVING) {
        member->state = MEMBER_LEAVING;
        return true;
    }
    if (!is_up && !removal->force)
        return error_explain(err, ERR_MEMBERSHIP,
                             "The node is down, so it cannot be drained. If it is gone for good, "
                             "remove it with --force.");
    member->state = is_up ? MEMBER_DRAINING : MEMBER_LEAVING;
    if (roster_count_active(roster) == 0)
        return error_explain(err, ERR_MEMBERSHIP, "The last active node cannot be removed.");
    return !is_up || require_owners_up(roster, removal->peers, err);
}

bool membership_remove(struct cluster *cluster, struct slice name, bool force, uint64_t *id,
                       struct error *err) {
    struct removal removal = {cluster_peers(cluster), name, force, 0};
    bool started = membership_change_roster(cluster, start_removal, &removal, err);
    *id = removal.id;
    return started;
}

struct advance {
    uint64_t roster_version; /* The versionstamp of the roster that the duty was decided on. */
    struct duty duty;
};

static bool advance_member(struct roster *roster, void *context, struct error *err) {
    const struct advance *advance = context;
    if (roster->versionstamp != advance->roster_version)
        return error_set(err, ERR_UNAVAILABLE, "the roster has changed");
    struct member *member = roster_find(roster, advance->duty.id);
    if (advance->duty.kind == DUTY_DROP)
        roster_drop(roster, member);
    else
        member->state = MEMBER_LEAVING;
    return true;
}

static struct member_view view_member(struct cluster *cluster, const struct roster *roster,
                                      const struct consensus_status *status,
                                      const struct member *member) {
    struct peer_status peer = peers_status(cluster_peers(cluster), member->id);
    struct voter_role_status voter_role = consensus_find_voter_role(status, member->id);
    return (struct member_view){
        .id = member->id,
        .state = member->state,
        .voter_role = voter_role.voter_role,
        .zone = member->zone,
        .is_leader = member->id == status->leader_id,
        .is_up = peer.is_up,
        .is_out = member->is_out,
        .down_ms = peer.is_up ? 0 : clock_monotonic_ms() - peer.since_ms,
        .is_caught_up = voter_role.is_caught_up,
        .is_settled = peer.gauges[GAUGE_SETTLED_VERSION] == roster->versionstamp,
    };
}

/* Failures are ignored, because the next run decides afresh. */
void membership_reconcile(void *context) {
    static const char *const voter_role_names[] = {"out of the Raft group", "a standby", "a voter"};
    struct cluster *cluster = context;
    struct consensus_status status;
    cluster_read_status(cluster, &status);
    /* A leader makes entries only between its own syncs, so its stalled disk would hold up every
     * write in the cluster. */
    if (status.role == ROLE_LEADER && disk_is_stalled()) {
        consensus_hand_over(cluster_consensus(cluster));
        return;
    }
    upgrade_advance(cluster);
    if (!status.may_change_group)
        return;
    AUTO_ROSTER roster = cluster_roster(cluster);
    struct member_view views[MEMBERS_MAX];
    for (size_t i = 0; i < roster->count; i++)
        views[i] = view_member(cluster, roster, &status, &roster->members[i]);
    struct duty duty = membership_plan_next(views, roster->count);
    struct error ignored;
    if (duty.kind == DUTY_HAND_OVER) {
        consensus_hand_over(cluster_consensus(cluster));
    } else if (duty.kind == DUTY_SET_ROLE) {
        if (consensus_set_voter_role(cluster_consensus(cluster), status.term, duty.id,
                                     duty.voter_role))
            log_info("node " ID_FORMAT " is now %s", duty.id, voter_role_names[duty.voter_role]);
    } else if (duty.kind != DUTY_NONE) {
        if (membership_change_roster(cluster, advance_member,
                                     &(struct advance){roster->versionstamp, duty}, &ignored))
            log_info("node " ID_FORMAT " is %s", duty.id,
                     duty.kind == DUTY_DROP ? "removed" : "drained");
    }
}
