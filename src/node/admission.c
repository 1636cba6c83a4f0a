#include "src/node/admission.h"

#include "raft/membership/membership.h"
#include "raft/membership/membership_plan.h"
#include "src/base/clock.h"
#include "src/base/io/file.h"
#include "src/base/log.h"
#include "src/base/mem/disk_reserve.h"
#include "src/base/random.h"
#include "src/node/folder/location.h"
#include "src/node/roll_call.h"

enum {
    INQUIRY_REST_MS = 200,
    /* How long a new node listens for a cluster that expects it. Members dial a node that is down
     * several times in this period. */
    OVERHEARING_MS = 700,
    /* A member counts as away only after this long, so one that has missed a ping or two is still
     * waited for. */
    ABSENCE_MS = 5 * SECOND_MS,
};

void wait_log_note(struct wait_log *log, const struct error *reason) {
    if (!g_str_equal(log->last.cause, reason->cause))
        log_warning("not ready yet: %s", reason->cause);
    log->last = *reason;
}

bool admission_is_final(const struct error *err) {
    return err->code == ERR_ACCESS_DENIED || err->code == ERR_MEMBERSHIP;
}

static bool adopt_cluster(struct data_folder *folder, struct peers *peers, const char *address,
                          struct error *err) {
    struct hello host;
    if (!peers_inquire(peers, address, &host, err))
        return false;
    if (folder->lineage && host.lineage != folder->lineage)
        return error_set(err, ERR_ACCESS_DENIED,
                         "it belongs to another cluster than the chunks in this folder");
    if (folder->state == FOLDER_REJOINING && host.cluster_id == folder->cluster_id)
        return error_set(
            err, ERR_UNAVAILABLE,
            "it is still in the cluster that this node has left: it needs 'talus "
            "recover lead', or this folder must be emptied to join that cluster again");
    folder->cluster_id = host.cluster_id;
    folder->lineage = host.lineage;
    return true;
}

/* One wrong address must not keep a node out, so a refusal is final only if no other host lets the
 * node in. */
static bool try_each_host(const struct peer_settings *settings,
                          bool (*try_host)(const char *address, void *context, struct error *err),
                          void *context, struct error *err) {
    for (size_t i = 0; i < settings->host_count; i++) {
        struct error failure;
        if (try_host(settings->hosts[i], context, &failure))
            return true;
        error_prefix(&failure, "cannot join %s", settings->hosts[i]);
        if (i == 0 || (admission_is_final(&failure) && !admission_is_final(err)))
            *err = failure;
    }
    return false;
}

struct search {
    struct data_folder *folder;
    struct peers *peers;
};

static bool search_at(const char *address, void *context, struct error *err) {
    const struct search *search = context;
    return adopt_cluster(search->folder, search->peers, address, err);
}

static bool find_cluster(struct search *search, const struct peer_settings *settings,
                         struct error *err) {
    struct wait_log log = {0};
    while (!try_each_host(settings, search_at, search, err)) {
        if (admission_is_final(err))
            return false;
        wait_log_note(&log, err);
        clock_sleep(INQUIRY_REST_MS);
    }
    return true;
}

static void found_cluster(struct data_folder *folder, enum consensus_origin *origin) {
    folder->cluster_id = random_id();
    folder->lineage = folder->cluster_id;
    *origin = ORIGIN_FOUND;
}

/* A host that is silent may hold the store, so the founder waits for it as long as it takes. */
static bool find_or_found_cluster(struct search *search, int listener_fd,
                                  const struct peer_settings *settings,
                                  enum consensus_origin *origin, struct error *err) {
    struct wait_log log = {0};
    for (;;) {
        enum roll_call outcome = roll_call_take(search->peers, listener_fd, settings, err);
        if (outcome == ROLL_HAS_STORE)
            return find_cluster(search, settings, err);
        if (outcome == ROLL_ALL_EMPTY)
            break;
        wait_log_note(&log, err);
        if (try_each_host(settings, search_at, search, err))
            return true;
        if (admission_is_final(err))
            return false;
    }
    /* The folder was let pass as a joiner's, but all the nodes' disks may be unmounted at once. */
    if (!location_check_new(search->folder->path, false, err))
        return false;
    log_info("founding a cluster, since every node of --join is empty");
    found_cluster(search->folder, origin);
    return true;
}

bool admission_choose_cluster(struct data_folder *folder, struct peers *peers, int listener_fd,
                              const struct peer_settings *settings, enum consensus_origin *origin,
                              struct error *err) {
    /* A first start that was cut short does not tie the folder to the cluster that it chose. */
    if (folder->state == FOLDER_CREATING)
        folder->lineage = 0;
    /* The lineage in its hello tells a founder that this node has the chunks of a store. */
    peers_set_cluster(peers, 0, folder->lineage);
    *origin = ORIGIN_JOIN;
    struct search search = {folder, peers};
    if (settings->host_count && settings->is_founder && folder->state == FOLDER_CREATING)
        return find_or_found_cluster(&search, listener_fd, settings, origin, err);
    if (settings->host_count)
        return find_cluster(&search, settings, err);
    if (folder->state == FOLDER_REJOINING)
        return error_set(err, ERR_MEMBERSHIP,
                         "after 'talus recover follow', --join must name the node that leads");
    if (settings->wants_to_join)
        return error_set(err, ERR_MEMBERSHIP,
                         "--join names only this node: a cluster's first node starts without it");
    struct hello caller;
    if (settings->listen && peers_overhear(peers, listener_fd, OVERHEARING_MS, &caller))
        return error_set(err, ERR_MEMBERSHIP,
                         "this folder is empty, but a cluster expects a member at this address: "
                         "add --join %s",
                         caller.address);
    found_cluster(folder, origin);
    return true;
}

static bool inquire_at(const char *address, void *peers, struct error *err) {
    struct hello host;
    return peers_inquire(peers, address, &host, err);
}

bool admission_check(struct cluster *cluster, const struct peer_settings *settings,
                     struct error *err) {
    AUTO_ROSTER roster = cluster_roster(cluster);
    if (roster->count > 1 && !settings->listen)
        return error_set(err, ERR_MEMBERSHIP, "this node is one of %zu, and needs --peer-listen",
                         roster->count);
    if (roster->count != 1 || !settings->host_count || !admission_is_member(cluster))
        return true;
    /* A cluster of one is refused if its --join names another cluster. Otherwise the operator would
     * believe that the node had joined, while it served only its own data. */
    if (try_each_host(settings, inquire_at, cluster_peers(cluster), err) ||
        !admission_is_final(err))
        return true;
    return error_wrap(err, "this folder holds a cluster of its own");
}

static const struct member *own_member(const struct cluster *cluster, const struct roster *roster) {
    return roster_find(roster, cluster_node_id(cluster));
}

bool admission_is_member(struct cluster *cluster) {
    AUTO_ROSTER roster = cluster_roster(cluster);
    const struct member *own = own_member(cluster, roster);
    return own && own->state != MEMBER_JOINING;
}

static bool needs_to_ask(struct cluster *cluster) {
    AUTO_ROSTER roster = cluster_roster(cluster);
    struct consensus_status status;
    cluster_read_status(cluster, &status);
    return !own_member(cluster, roster) &&
           consensus_find_voter_role(&status, cluster_node_id(cluster)).voter_role ==
               VOTER_ROLE_NONE;
}

struct request {
    struct cluster *cluster;
    uint64_t weight;
};

static bool ask_at(const char *address, void *context, struct error *err) {
    const struct request *request = context;
    return membership_ask_to_join(request->cluster, address, request->weight, err);
}

/* Connects to the hosts of --join, since the roster's addresses are of no use once all nodes have
 * moved. */
static void greet_hosts(struct peers *peers, const struct peer_settings *settings) {
    for (size_t i = 0; i < settings->host_count; i++) {
        struct hello host;
        struct error ignored;
        if (peers_inquire(peers, settings->hosts[i], &host, &ignored))
            peers_introduce(peers, &host);
    }
}

bool admission_plan_join(const struct peer_settings *settings, const char *folder,
                         struct join_request *out, struct error *err) {
    struct disk_space disk;
    g_autofree char *packs = folder_part_path(folder, FOLDER_PART_PACKS);
    if (!disk_measure(packs, &disk, err))
        return false;
    uint64_t capacity_bytes =
        settings->capacity_bytes ? settings->capacity_bytes : disk.total_bytes;
    /* Without --capacity a member keeps its old weight. A file system's size can change from start
     * to start, and chunks would move each time. */
    *out = (struct join_request){.weight = MAX(capacity_bytes / GIB, 1),
                                 .keeps_old_weight = !settings->capacity_bytes,
                                 .copies = settings->copies};
    return true;
}

bool admission_enter(struct cluster *cluster, const struct peer_settings *settings,
                     const char *folder, struct error *err) {
    struct join_request join;
    if (!admission_plan_join(settings, folder, &join, err))
        return false;
    if (settings->host_count && needs_to_ask(cluster) &&
        !try_each_host(settings, ask_at, &(struct request){cluster, join.weight}, err))
        return false;
    if (!membership_enter(cluster, join, err)) {
        greet_hosts(cluster_peers(cluster), settings);
        return false;
    }
    AUTO_ROSTER roster = cluster_roster(cluster);
    if (settings->copies && settings->copies != roster->copies)
        log_warning("--copies is ignored: the cluster keeps %zu", roster->copies);
    return true;
}

bool admission_is_role_settled(struct cluster *cluster) {
    AUTO_ROSTER roster = cluster_roster(cluster);
    const struct member *own = own_member(cluster, roster);
    if (!own || own->state != MEMBER_ACTIVE)
        return true;
    struct consensus_status status;
    cluster_read_status(cluster, &status);
    size_t voters = 0;
    for (size_t i = 0; i < status.voter_role_count; i++)
        voters += status.voter_roles[i].voter_role == VOTER_ROLE_VOTER;
    return status.is_group_settled &&
           (voters >= VOTERS_MAX ||
            consensus_find_voter_role(&status, own->id).voter_role == VOTER_ROLE_VOTER);
}

/* The other members are checked too, since a new id shifts the placement: they also gain chunks
 * that the replaced node held. */
bool admission_require_shares(struct cluster *cluster, struct error *err) {
    AUTO_ROSTER roster = cluster_roster(cluster);
    const struct member *own = own_member(cluster, roster);
    if (!own || own->state != MEMBER_ACTIVE)
        return true;
    struct peers *peers = cluster_peers(cluster);
    if (peers_status(peers, own->id).gauges[GAUGE_SETTLED_VERSION] != roster->versionstamp)
        return error_set(err, ERR_NOT_READY, "this node is fetching its share of the chunks");
    for (const struct member *member = roster->members; member < roster->members + roster->count;
         member++) {
        struct peer_status peer = peers_status(peers, member->id);
        bool is_away = !peer.is_up && clock_monotonic_ms() - peer.since_ms >= ABSENCE_MS;
        /* A full member is not waited for, since it cannot fetch and others stand in for it. */
        if (member->state == MEMBER_ACTIVE && !is_away && !peer.gauges[GAUGE_IS_FULL] &&
            peer.gauges[GAUGE_SETTLED_VERSION] != roster->versionstamp)
            return error_set(err, ERR_NOT_READY,
                             "node " ID_FORMAT " does not hold its share of the chunks yet",
                             member->id);
    }
    return true;
}
