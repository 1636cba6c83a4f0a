#include "src/peer/peers.h"

#include <poll.h>

#include "src/base/clock.h"
#include "src/base/io/file.h"
#include "src/base/random.h"
#include "src/peer/call.h"
#include "src/peer/outbox.h"

struct contact {
    uint64_t id;
    struct peer *peer;
    struct outbox *outbox;
};

struct peers {
    struct own_node own;
    struct peer_routes routes;
    struct peer_server *server;
    struct connection_set inquiries;

    /* Guards the two fields below, and keeps the members in step with GAUGE_ROSTER_VERSION. */
    GMutex lock;
    GArray *contacts;
    bool is_stopped;
};

static struct contact *contact_at(const struct peers *peers, size_t position) {
    return &g_array_index(peers->contacts, struct contact, position);
}

/* Returns a zeroed contact if the id is unknown. */
static struct contact find_locked(const struct peers *peers, uint64_t id) {
    for (size_t i = 0; i < peers->contacts->len; i++)
        if (contact_at(peers, i)->id == id)
            return *contact_at(peers, i);
    return (struct contact){0};
}

static struct contact find(struct peers *peers, uint64_t id) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&peers->lock);
    return find_locked(peers, id);
}

static void add_locked(struct peers *peers, uint64_t id) {
    if (!peers->own.tls || peers->is_stopped || id == peers->own.hello.node_id ||
        find_locked(peers, id).peer)
        return;
    struct contact contact = {.id = id, .peer = peer_new(&peers->own, id)};
    contact.outbox = outbox_new(contact.peer);
    g_array_append_val(peers->contacts, contact);
}

void peers_introduce(struct peers *peers, const struct hello *hello) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&peers->lock);
    add_locked(peers, hello->node_id);
    struct peer *peer = find_locked(peers, hello->node_id).peer;
    if (peer)
        peer_note_hello(peer, hello->address);
}

static void on_hello(void *context, const struct hello *hello) {
    peers_introduce(context, hello);
}

static bool handle_ping(void *context, struct peer_request *request,
                        struct error *err G_GNUC_UNUSED) {
    struct peers *peers = context;
    /* The gauge is refreshed here, since any thread that touches the disk may be the one that
     * hangs. */
    peers->own.gauges[GAUGE_IS_STALLED] = disk_is_stalled();
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&peers->lock);
    struct peer *caller = find_locked(peers, request->from).peer;
    /* A node that is stopping adds no contacts. It reports an unknown caller as listed, or the
     * caller would conclude that it has been removed. */
    bool lists_caller = !caller || peer_is_member(caller);
    peer_write_ping_answer(&peers->own, lists_caller, request->answer);
    return true;
}

struct peers *peers_new(const struct hello *own, const char *secret) {
    struct peers *peers = g_new0(struct peers, 1);
    peers->own.tls = secret ? tls_new(secret) : NULL;
    peers->own.hello = *own;
    peers->own.gauges[GAUGE_RUN] = random_id();
    peers->own.gauges[GAUGE_CLUSTER_SECRET] =
        secret ? tls_secret_id(peers->own.tls, 0) : GAUGED_NONE;
    peers->own.gauges[GAUGE_OLD_CLUSTER_SECRET] = GAUGED_NONE;
    peers->routes.on_hello = on_hello;
    peers->routes.context = peers;
    peers->contacts = g_array_new(FALSE, FALSE, sizeof(struct contact));
    peers_handle(peers, CALL_PING, handle_ping, peers);
    return peers;
}

void peers_add_old_secret(struct peers *peers, const char *secret) {
    if (!secret)
        return;
    tls_add_old_secret(peers->own.tls, secret);
    peers->own.gauges[GAUGE_OLD_CLUSTER_SECRET] = tls_secret_id(peers->own.tls, 1);
}

void peers_handle(struct peers *peers, enum frame_kind kind, peer_handle_fn *handle,
                  void *context) {
    g_assert(!peers->server);
    peers->routes.handlers[kind] = (struct peer_handler){handle, context};
}

void peers_listen(struct peers *peers, int fd) {
    peers->server = peer_server_start(&peers->own, fd, &peers->routes);
}

void peers_stop(struct peers *peers) {
    if (!peers)
        return;
    g_mutex_lock(&peers->lock);
    peers->is_stopped = true;
    for (size_t i = 0; i < peers->contacts->len; i++)
        peer_stop(contact_at(peers, i)->peer);
    g_mutex_unlock(&peers->lock);
    connection_set_cut(&peers->inquiries, true);
    peer_server_stop(g_steal_pointer(&peers->server));
}

void peers_free(struct peers *peers) {
    if (!peers)
        return;
    peers_stop(peers);
    for (size_t i = 0; i < peers->contacts->len; i++) {
        outbox_free(contact_at(peers, i)->outbox);
        peer_free(contact_at(peers, i)->peer);
    }
    g_array_unref(peers->contacts);
    tls_free(peers->own.tls);
    g_free(peers);
}

const struct hello *peers_own_hello(const struct peers *peers) {
    return &peers->own.hello;
}

void peers_set_cluster(struct peers *peers, uint64_t cluster_id, uint64_t lineage) {
    peers->own.hello.cluster_id = cluster_id;
    peers->own.hello.lineage = lineage;
}

void peers_set_format(struct peers *peers, enum format_level level) {
    peers->own.hello.format = level;
}

static bool dial_to_inquire(struct peers *peers, const char *address,
                            struct connection **connection, struct hello *other,
                            struct error *err) {
    struct hello own = peers->own.hello;
    own.cluster_id = 0;
    return connection_dial(peers->own.tls, &peers->inquiries, address, INQUIRY_PATIENCE_MS,
                           connection, err) &&
           hello_exchange(*connection, &own, other, err) &&
           hello_check_compatible(&peers->own.hello, other, err);
}

bool peers_inquire(struct peers *peers, const char *address, struct hello *out, struct error *err) {
    g_autoptr(connection_t) connection = NULL;
    return dial_to_inquire(peers, address, &connection, out, err);
}

bool peers_ask_progress(struct peers *peers, const char *address, struct arena *arena,
                        uint64_t *node_id, struct slice *answer, struct error *err) {
    g_autoptr(connection_t) connection = NULL;
    struct hello other;
    enum frame_kind kind;
    struct cursor body = {0};
    if (!dial_to_inquire(peers, address, &connection, &other, err))
        return false;
    *node_id = other.node_id;
    bool can_answer = other.newest_format > FORMAT_1 && other.node_id != peers->own.hello.node_id;
    if (can_answer && !(connection_send(connection, CALL_PROGRESS, NO_SLICE, err) &&
                        answer_receive(connection, &kind, &body, err)))
        return false;
    *answer = arena_copy(arena, body.rest);
    return true;
}

void peers_set_withdrawn(struct peers *peers, bool is_withdrawn) {
    peers->own.is_withdrawn = is_withdrawn;
}

bool peers_overhear_any(struct peers *peers, int fd, uint64_t duration_ms, struct hello *caller) {
    uint64_t deadline_ms = clock_monotonic_ms() + duration_ms;
    for (uint64_t now_ms; (now_ms = clock_monotonic_ms()) < deadline_ms;) {
        poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, (int)(deadline_ms - now_ms));
        int accepted = accept4(fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        g_autoptr(connection_t) connection = NULL;
        struct error ignored;
        if (accepted >= 0 &&
            connection_accept(peers->own.tls, &peers->inquiries, accepted, duration_ms, &connection,
                              &ignored) &&
            hello_receive(connection, caller, &ignored))
            return true;
    }
    return false;
}

bool peers_overhear(struct peers *peers, int fd, uint64_t duration_ms, struct hello *caller) {
    uint64_t deadline_ms = clock_monotonic_ms() + duration_ms;
    for (uint64_t now_ms; (now_ms = clock_monotonic_ms()) < deadline_ms;)
        if (peers_overhear_any(peers, fd, deadline_ms - now_ms, caller) && caller->cluster_id)
            return true;
    return false;
}

static const char *address_among(const struct peer_name *members, size_t count, uint64_t id) {
    for (size_t i = 0; i < count; i++)
        if (members[i].id == id)
            return members[i].address;
    return NULL;
}

void peers_set_members(struct peers *peers, const struct peer_name *members, size_t count,
                       uint64_t versionstamp) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&peers->lock);
    for (size_t i = 0; i < count; i++)
        add_locked(peers, members[i].id);
    for (size_t i = 0; i < peers->contacts->len; i++) {
        const struct contact *contact = contact_at(peers, i);
        peer_set_member(contact->peer, address_among(members, count, contact->id));
    }
    struct own_node *own = &peers->own;
    own->gauges[GAUGE_ROSTER_VERSION] = versionstamp;
    if (address_among(members, count, own->hello.node_id))
        own->member_since_version = MAX(own->member_since_version, versionstamp);
    else if (own->member_since_version && versionstamp > own->member_since_version)
        own->was_removed = true;
}

void peers_note_admission(struct peers *peers, uint64_t versionstamp) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&peers->lock);
    peers->own.member_since_version = MAX(peers->own.member_since_version, versionstamp);
}

bool peers_was_removed(const struct peers *peers) {
    return peers->own.was_removed;
}

void peers_set_gauge(struct peers *peers, enum gauge gauge, uint64_t value) {
    peers->own.gauges[gauge] = value;
}

void peers_raise_gauge(struct peers *peers, enum gauge gauge) {
    peers->own.gauges[gauge]++;
}

struct peer_status peers_status(struct peers *peers, uint64_t id) {
    struct peer_status status = {0};
    if (id != peers->own.hello.node_id) {
        struct peer *peer = peers_find(peers, id);
        return peer ? peer_status(peer) : status;
    }
    status.is_up = true;
    status.changes = 1;
    for (enum gauge gauge = 0; gauge < GAUGES; gauge++)
        status.gauges[gauge] = peers->own.gauges[gauge];
    return status;
}

bool peers_is_up(struct peers *peers, uint64_t id) {
    if (id == peers->own.hello.node_id)
        return true;
    const struct peer *peer = peers_find(peers, id);
    return peer && peer_is_up(peer);
}

struct peer *peers_find(struct peers *peers, uint64_t id) {
    return find(peers, id).peer;
}

bool peers_post(struct peers *peers, uint64_t id, enum frame_kind kind, struct slice body) {
    struct outbox *outbox = find(peers, id).outbox;
    return outbox && outbox_post(outbox, kind, body);
}
