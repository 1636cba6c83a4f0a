#include "src/peer/peer.h"

#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/base/thread/thread.h"
#include "src/peer/call.h"

enum {
    PING_INTERVAL_MS = 200,
    PING_PATIENCE_MS = 1000,
    REDIAL_MS = 20,
    DIAL_PATIENCE_MS = 5000,
    NON_MEMBER_PING_MS = 30000,
    IDLE_CONNECTIONS_MAX = 64,
    /* S3 has at most 2,048 connections, and each can wait for one fetch from this peer. */
    FETCH_CONNECTIONS_MAX = 2304,
    BUSY_CONNECTIONS_MAX = 3072,
};

struct peer {
    struct own_node *own;
    uint64_t id;
    struct connection_set connections;
    struct connection_set long_connections; /* Only peer_stop cuts these. */
    atomic_bool is_up;

    GMutex lock; /* Guards all below. */
    GCond changed;
    GThread *pinger;
    bool stopping;
    char address[ADDRESS_SIZE];
    char roster_address[ADDRESS_SIZE];
    bool is_member;
    uint64_t ping_until_ms;
    struct peer_status status;
    struct error last_failure;
    GQueue idle; /* The most recently used first. */
    size_t busy;
};

static bool dial(struct peer *peer, uint64_t patience_ms, struct connection **out,
                 struct error *err) {
    char address[ADDRESS_SIZE];
    g_mutex_lock(&peer->lock);
    g_strlcpy(address, peer->address, sizeof address);
    g_mutex_unlock(&peer->lock);
    g_autoptr(connection_t) connection = NULL;
    struct hello other;
    if (!connection_dial(peer->own->tls, &peer->connections, address, patience_ms, &connection,
                         err) ||
        !hello_exchange(connection, &peer->own->hello, &other, err))
        return false;
    if (other.node_id != peer->id)
        return error_set(err, ERR_NO_QUORUM, "node " ID_FORMAT " answers there", other.node_id);
    *out = g_steal_pointer(&connection);
    return true;
}

void peer_write_ping_answer(const struct own_node *own, bool lists_caller, GString *out) {
    codec_put_varint(out, clock_wall_ms());
    codec_put_varint(out, lists_caller);
    for (enum gauge gauge = 0; gauge < GAUGES; gauge++)
        codec_put_varint(out, own->gauges[gauge]);
}

static bool ping(struct peer *peer, struct connection *connection, struct peer_status *out,
                 struct error *err) {
    /* Read this before the ping is sent. If this node were admitted while the ping is under way, an
     * answer from before the admission could be taken for a removal. */
    uint64_t member_since_version = peer->own->member_since_version;
    uint64_t sent_ms = clock_wall_ms();
    enum frame_kind kind;
    struct cursor body;
    if (!connection_send(connection, CALL_PING, NO_SLICE, err) ||
        !answer_receive(connection, &kind, &body, err))
        return false;
    out->clock_offset_ms = (int64_t)(cursor_varint(&body) - (sent_ms + clock_wall_ms()) / 2);
    bool lists_this_node = cursor_varint(&body);
    for (enum gauge gauge = 0; gauge < GAUGES; gauge++)
        out->gauges[gauge] = cursor_varint(&body);
    if (member_since_version && out->gauges[GAUGE_ROSTER_VERSION] > member_since_version &&
        !lists_this_node)
        peer->own->was_removed = true;
    return true;
}

static void log_change(struct peer *peer, const struct error *failure) {
    if (!failure)
        log_info("node " ID_FORMAT " at %s is up", peer->id, peer->address);
    else if (failure->code == ERR_ACCESS_DENIED)
        log_error("node " ID_FORMAT " at %s is refused: %s", peer->id, peer->address,
                  failure->cause);
    else
        log_warning("node " ID_FORMAT " at %s is down: %s", peer->id, peer->address,
                    failure->cause);
}

static void log_gauge_warnings(const struct peer *peer, const struct peer_status *status) {
    const uint64_t *old = peer->status.gauges;
    const uint64_t *new = status->gauges;
    if (new[GAUGE_IS_STALLED] && !old[GAUGE_IS_STALLED])
        log_warning("the disk of node " ID_FORMAT " at %s is stalled", peer->id, peer->address);
    /* A node that is only rebuilding a store reports 0 for its root keys. */
    uint64_t own_keys = peer->own->gauges[GAUGE_ROOT_KEYS];
    if (own_keys && new[GAUGE_ROOT_KEYS] && new[GAUGE_ROOT_KEYS] != old[GAUGE_ROOT_KEYS] &&
        new[GAUGE_ROOT_KEYS] != own_keys)
        log_warning("node " ID_FORMAT " at %s has other root keys, and refuses this node's clients",
                    peer->id, peer->address);
}

/* `failure` is NULL if the ping was answered. */
static void note_ping(struct peer *peer, struct peer_status status, const struct error *failure) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&peer->lock);
    status.is_up = !failure;
    bool has_changed = status.changes == 0 || status.is_up != peer->is_up;
    bool has_new_cause = failure && failure->code != peer->last_failure.code;
    if (has_changed) {
        status.changes++;
        status.since_ms = clock_monotonic_ms();
    }
    if ((has_changed || has_new_cause) && peer->is_member && !peer->stopping)
        log_change(peer, failure);
    if (!failure)
        log_gauge_warnings(peer, &status);
    if (failure)
        peer->last_failure = *failure;
    peer->status = status;
    peer->is_up = status.is_up;
    while (peer->idle.length && !connection_is_fresh(g_queue_peek_tail(&peer->idle), PEER_IDLE_MS))
        connection_close(g_queue_pop_tail(&peer->idle));
}

static bool should_ping(const struct peer *peer) {
    return peer->is_member || peer->is_up || clock_monotonic_ms() < peer->ping_until_ms;
}

/* False once the thread must stop. */
static bool wait_for_next_ping(struct peer *peer) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&peer->lock);
    if (peer->status.changes && !peer->stopping)
        g_cond_wait_until(&peer->changed, &peer->lock, clock_deadline_us(PING_INTERVAL_MS));
    while (!should_ping(peer) && !peer->stopping)
        g_cond_wait(&peer->changed, &peer->lock);
    return !peer->stopping;
}

static void *ping_loop(void *data) {
    struct peer *peer = data;
    g_autoptr(connection_t) connection = NULL;
    while (wait_for_next_ping(peer)) {
        struct peer_status status = peer_status(peer);
        struct error err;
        bool answered = (connection || dial(peer, PING_PATIENCE_MS, &connection, &err)) &&
                        ping(peer, connection, &status, &err);
        note_ping(peer, status, answered ? NULL : &err);
        if (!answered) {
            g_clear_pointer(&connection, connection_close);
            connection_set_cut(&peer->connections, false);
            /* A hello wakes the other node's ping thread. Without this pause, two nodes whose pings
             * fail after the hello would wake each other in a busy loop. */
            clock_sleep(REDIAL_MS);
        }
    }
    return NULL;
}

/* If no thread can be started, the peer counts as down. Each connection that the peer makes to this
 * node brings another try. */
static void start_pinger_locked(struct peer *peer) {
    if (!peer->pinger && !peer->stopping)
        peer->pinger = thread_try_start("ping", ping_loop, peer);
}

struct peer *peer_new(struct own_node *own, uint64_t id) {
    struct peer *peer = g_new0(struct peer, 1);
    peer->own = own;
    peer->id = id;
    peer->status.since_ms = clock_monotonic_ms();
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&peer->lock);
    start_pinger_locked(peer);
    return peer;
}

void peer_stop(struct peer *peer) {
    g_mutex_lock(&peer->lock);
    peer->stopping = true;
    g_cond_signal(&peer->changed);
    g_mutex_unlock(&peer->lock);
    connection_set_cut(&peer->connections, true);
    connection_set_cut(&peer->long_connections, true);
}

void peer_free(struct peer *peer) {
    peer_stop(peer);
    g_clear_pointer(&peer->pinger, g_thread_join);
    g_queue_clear_full(&peer->idle, (GDestroyNotify)connection_close);
    g_free(peer);
}

void peer_set_member(struct peer *peer, const char *address) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&peer->lock);
    peer->is_member = address != NULL;
    if (!address || g_str_equal(address, peer->roster_address))
        return;
    g_strlcpy(peer->roster_address, address, sizeof peer->roster_address);
    if (!peer->is_up)
        g_strlcpy(peer->address, address, sizeof peer->address);
    g_cond_signal(&peer->changed);
}

bool peer_is_member(struct peer *peer) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&peer->lock);
    return peer->is_member;
}

void peer_note_hello(struct peer *peer, const char *address) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&peer->lock);
    g_strlcpy(peer->address, address, sizeof peer->address);
    peer->ping_until_ms = clock_monotonic_ms() + NON_MEMBER_PING_MS;
    start_pinger_locked(peer);
    if (!peer->is_up)
        g_cond_signal(&peer->changed);
}

struct peer_status peer_status(struct peer *peer) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&peer->lock);
    return peer->status;
}

bool peer_is_up(const struct peer *peer) {
    return peer->is_up;
}

/* Counts one more busy connection, and takes an idle one. Leaves *out NULL if none is idle. */
static bool reserve_connection(struct peer *peer, enum connection_use use, struct connection **out,
                               struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&peer->lock);
    if (!peer->is_up)
        return error_set(err, ERR_NO_QUORUM, "it is down");
    if (use != CONNECTION_NOTICES &&
        peer->busy >= (use == CONNECTION_FETCH ? FETCH_CONNECTIONS_MAX : BUSY_CONNECTIONS_MAX))
        return error_set(err, ERR_SLOW_DOWN, "%zu calls to it are running", peer->busy);
    peer->busy++;
    while ((*out = g_queue_pop_head(&peer->idle)) && !connection_is_fresh(*out, PEER_IDLE_MS))
        connection_close(*out);
    return true;
}

bool peer_take_connection(struct peer *peer, enum connection_use use, struct connection **out,
                          struct error *err) {
    if (!reserve_connection(peer, use, out, err))
        return false;
    if (*out || dial(peer, DIAL_PATIENCE_MS, out, err)) {
        connection_move(*out,
                        use == CONNECTION_LONG ? &peer->long_connections : &peer->connections);
        return true;
    }
    peer_give_back(peer, NULL, false);
    /* The dial may have failed with ERR_ACCESS_DENIED, which an S3 client would take for a refusal
     * of its own keys. */
    err->code = ERR_NO_QUORUM;
    return false;
}

void peer_give_back(struct peer *peer, struct connection *connection, bool is_reusable) {
    if (connection)
        connection_move(connection, &peer->connections);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&peer->lock);
    peer->busy--;
    if (is_reusable && peer->idle.length < IDLE_CONNECTIONS_MAX)
        g_queue_push_head(&peer->idle, connection);
    else
        connection_close(connection);
}
