#include "src/node/rebuild_peers.h"

#include "src/base/clock.h"
#include "src/base/io/file.h"
#include "src/base/log.h"
#include "src/node/admission.h"
#include "src/node/old_copy.h"
#include "src/peer/call.h"

enum {
    /* How long to listen for callers. Members dial a node that is down several times in this
     * period. */
    OVERHEARING_MS = 1000,
    UP_PATIENCE_MS = 3000,
    UP_POLL_MS = 10,
};

/* This node's peer listener, and its connections, for one round. */
struct round {
    struct listener listener;
    struct peers *peers;
};

static void end_round(struct round *round) {
    peers_free(round->peers);
    file_close_at(&round->listener.fd);
}

static void add_address(struct peer_search *search, const char *address) {
    for (size_t i = 0; i < search->count; i++)
        if (g_str_equal(search->addresses[i], address))
            return;
    if (search->count < G_N_ELEMENTS(search->addresses))
        g_strlcpy(search->addresses[search->count++], address, ADDRESS_SIZE);
}

static void gather_addresses(struct peer_search *search, struct round *round) {
    for (size_t i = 0; i < search->settings->host_count; i++)
        add_address(search, search->settings->hosts[i]);
    uint64_t deadline_ms = clock_monotonic_ms() + OVERHEARING_MS;
    struct hello caller;
    for (uint64_t now_ms; (now_ms = clock_monotonic_ms()) < deadline_ms;)
        if (peers_overhear(round->peers, round->listener.fd, deadline_ms - now_ms, &caller) &&
            caller.lineage == search->folder->lineage)
            add_address(search, caller.address);
}

static bool begin_round(struct peer_search *search, uint64_t node_id, struct round *round,
                        struct error *err) {
    const struct peer_settings *settings = search->settings;
    if (!listener_open(settings->listen, &round->listener, err))
        return false;
    struct hello own = {
        .format = search->folder->format, .node_id = node_id, .newest_format = FORMAT_NEWEST};
    g_strlcpy(own.address, settings->advertise ? settings->advertise : round->listener.address,
              sizeof own.address);
    round->peers = peers_new(&own, settings->secret);
    peers_add_old_secret(round->peers, settings->old_secret);
    peers_set_cluster(round->peers, search->folder->cluster_id, search->folder->lineage);
    gather_addresses(search, round);
    return search->count || error_set(err, ERR_NO_QUORUM, "no other member has called");
}

static bool connect_to(struct peers *peers, const char *address, uint64_t *id, struct error *err) {
    struct hello host;
    if (!peers_inquire(peers, address, &host, err))
        return false;
    g_strlcpy(host.address, address, sizeof host.address);
    peers_introduce(peers, &host);
    *id = host.node_id;
    for (int waited_ms = 0; waited_ms < UP_PATIENCE_MS && !peers_is_up(peers, *id);
         waited_ms += UP_POLL_MS)
        clock_sleep(UP_POLL_MS);
    return true;
}

/* Refuses a folder that is an old copy (see old_copy.h). This must come before the download, since
 * fresh metadata would make the old log look current. */
static bool require_current_log(const struct peer_search *search, struct peers *peers,
                                const struct log_outline *log, struct error *err) {
    for (size_t i = 0; i < search->count; i++) {
        uint64_t id;
        struct progress_mark mark;
        if (member_progress_ask(peers, search->addresses[i], &id, &mark, err) &&
            mark.log_index > log->reach)
            return old_copy_error(id, err);
    }
    return true;
}

bool rebuild_download_state(struct peer_search *search, const struct log_outline *log,
                            struct error *err) {
    AUTO(end_round) struct round round = {.listener.fd = -1};
    if (!begin_round(search, search->folder->node_id, &round, err) ||
        !require_current_log(search, round.peers, log, err))
        return false;
    for (size_t i = 0; i < search->count; i++) {
        uint64_t id;
        if (connect_to(round.peers, search->addresses[i], &id, err) &&
            state_rebuild_download(search->folder->path, log, round.peers, id, err)) {
            log_info("the metadata of node " ID_FORMAT " is copied", id);
            return true;
        }
        error_prefix(err, "%s", search->addresses[i]);
    }
    return false;
}

static bool describe_successor(const struct peer_search *search, const struct hello *own,
                               GString *out, struct error *err) {
    struct join_request join;
    if (!admission_plan_join(search->settings, search->folder->path, &join, err))
        return false;
    struct member member = {.id = own->node_id, .state = MEMBER_JOINING, .weight = join.weight};
    g_strlcpy(member.address, own->address, sizeof member.address);
    member_put(out, &member);
    return true;
}

static bool ask_to_join(struct peers *peers, const char *address, struct slice request,
                        struct error *err) {
    uint64_t id;
    AUTO_CALL call = {0};
    struct cursor answer;
    return (connect_to(peers, address, &id, err) &&
            call_begin(&call, peers, id, CALL_JOIN, request, err) &&
            call_next(&call, &answer, err)) ||
           error_wrap(err, "%s", address);
}

bool rebuild_admit_successor(struct peer_search *search, struct finding *finding,
                             struct error *err) {
    AUTO(end_round) struct round round = {.listener.fd = -1};
    g_autoptr(GString) request = g_string_new(NULL);
    if (!begin_round(search, finding->successor_id, &round, err) ||
        !describe_successor(search, peers_own_hello(round.peers), request, err))
        return false;
    /* The successor must listen, since a member dials back before it admits a node. */
    peers_listen(round.peers, round.listener.fd);
    round.listener.fd = -1;
    for (size_t i = 0; i < search->count; i++) {
        if (ask_to_join(round.peers, search->addresses[i], slice_of_string(request), err)) {
            g_strlcpy(finding->sponsor, search->addresses[i], sizeof finding->sponsor);
            return true;
        }
    }
    return false;
}
