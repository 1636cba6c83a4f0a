#include "src/peer/server.h"

#include <unistd.h>

#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/base/thread/thread.h"
#include "src/peer/acceptor.h"
#include "src/peer/answer.h"

enum {
    CONNECTIONS_MAX = 8192,
    /* Connections that have spoken, and not yet shown the secret. One more cuts the oldest. */
    GREETINGS_MAX = 512,
    GREETING_PATIENCE_MS = 5000,
    COMPLAINT_INTERVAL_MS = 10000,
};

struct peer_server {
    struct own_node *own;
    const struct peer_routes *routes;
    int fd;
    GThread *acceptor;
    atomic_bool stopping;
    struct channel_set channels;
    _Atomic uint64_t quiet_until_ms;

    GMutex lock; /* Guards all below. */
    GCond ended;
    size_t connections;
    GQueue greetings; /* The oldest first. */
};

struct connection {
    struct peer_server *server;
    struct arrival arrival;
    struct channel_set greeting; /* Has its channel until that has shown the secret. */
    GList link;                  /* Its data is NULL unless it is among the greetings. */
};

bool peer_request_send_piece(struct peer_request *request, struct slice piece, struct error *err) {
    return channel_put(request->channel, FRAME_PIECE, piece, err);
}

bool peer_request_check(const struct peer_request *request, struct error *err) {
    return cursor_done(&request->body) || error_set(err, ERR_INTERNAL, "a request is malformed");
}

/* A node that is refused tries again several times a second. */
static void complain(const struct connection *connection, const struct error *err) {
    struct peer_server *server = connection->server;
    if (clock_monotonic_ms() < server->quiet_until_ms)
        return;
    server->quiet_until_ms = clock_monotonic_ms() + COMPLAINT_INTERVAL_MS;
    log_warning("a node at %s is refused: %s", connection->arrival.host, err->cause);
}

static bool serve_frame(const struct connection *connection, struct channel *channel, uint64_t from,
                        bool takes_part, struct error *err) {
    enum frame_kind kind;
    g_autoptr(GString) answer = g_string_new(NULL);
    struct peer_request request = {.from = from, .answer = answer, .channel = channel};
    if (!channel_receive(channel, &kind, &request.body.rest, err) ||
        (!takes_part && kind != CALL_MARK))
        return false;
    struct peer_handler handler = {0};
    if (kind < FRAME_KINDS)
        handler = connection->server->routes->handlers[kind];
    struct error failure;
    bool handled = handler.handle ? handler.handle(handler.context, &request, &failure)
                                  : error_set(&failure, ERR_INTERNAL, "frame %d is unknown", kind);
    if (kind >= FIRST_NOTICE && !handled)
        complain(connection, &failure);
    if (kind >= FIRST_NOTICE)
        return handled;
    return handled ? channel_send(channel, FRAME_DONE, slice_of_string(answer), err)
                   : answer_send_failure(channel, &failure, err);
}

static void end_greeting(struct connection *connection) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&connection->server->lock);
    if (g_steal_pointer(&connection->link.data))
        g_queue_unlink(&connection->server->greetings, &connection->link);
}

static void cut_oldest_greeting_locked(struct peer_server *server) {
    struct connection *oldest = g_steal_pointer(&g_queue_pop_head_link(&server->greetings)->data);
    channel_set_cut(&oldest->greeting, true);
}

static void serve_connection(struct connection *connection) {
    struct peer_server *server = connection->server;
    g_autoptr(channel_t) channel = NULL;
    struct hello other;
    struct error err;
    bool greeted = channel_accept(server->own->tls, &connection->greeting, connection->arrival.fd,
                                  GREETING_PATIENCE_MS, &channel, &err);
    end_greeting(connection);
    if (greeted)
        channel_move(channel, &server->channels);
    greeted = greeted && hello_exchange(channel, &server->own->hello, &other, &err);
    if (!greeted && err.code == ERR_ACCESS_DENIED)
        complain(connection, &err);
    if (!greeted || other.node_id == server->own->hello.node_id)
        return;
    if (!other.cluster_id || server->own->is_withdrawn) {
        serve_frame(connection, channel, other.node_id, false, &err);
        return;
    }
    server->routes->greeted(server->routes->context, &other);
    channel_set_patience(channel, 2 * (uint64_t)PEER_IDLE_MS);
    while (!server->stopping && serve_frame(connection, channel, other.node_id, true, &err))
        continue;
}

static void count_out(struct peer_server *server) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server->lock);
    server->connections--;
    g_cond_signal(&server->ended);
}

static void *run_connection(void *data) {
    struct connection *connection = data;
    struct peer_server *server = connection->server;
    serve_connection(connection);
    g_free(connection);
    /* Or the thread's end could race with OpenSSL's own, at the exit. */
    OPENSSL_thread_stop();
    count_out(server);
    return NULL;
}

static bool count_in(struct peer_server *server, struct connection *connection) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server->lock);
    if (server->connections >= CONNECTIONS_MAX)
        return false;
    if (server->greetings.length >= GREETINGS_MAX)
        cut_oldest_greeting_locked(server);
    server->connections++;
    connection->link.data = connection;
    g_queue_push_tail_link(&server->greetings, &connection->link);
    return true;
}

/* False if it is turned away. A node then dials again. */
static bool admit(struct peer_server *server, const struct arrival *arrival) {
    g_autofree struct connection *connection = g_new(struct connection, 1);
    *connection = (struct connection){server, .arrival = *arrival};
    if (!count_in(server, connection))
        return false;
    GThread *thread = thread_try_start("peer", run_connection, connection);
    if (!thread) {
        end_greeting(connection);
        count_out(server);
        return false;
    }
    connection = NULL;
    g_thread_unref(thread);
    return true;
}

static void *keep_accepting(void *data) {
    struct peer_server *server = data;
    struct lobby lobby = {.listen_fd = server->fd};
    while (!server->stopping) {
        struct arrival arrival;
        if (lobby_next(&lobby, &arrival) && !admit(server, &arrival))
            close(arrival.fd);
    }
    lobby_release(&lobby);
    return NULL;
}

struct peer_server *peer_server_start(struct own_node *own, int fd,
                                      const struct peer_routes *routes) {
    struct peer_server *server = g_new0(struct peer_server, 1);
    server->own = own;
    server->routes = routes;
    server->fd = fd;
    server->acceptor = thread_start("peers", keep_accepting, server);
    return server;
}

void peer_server_stop(struct peer_server *server) {
    if (!server)
        return;
    server->stopping = true;
    shutdown(server->fd, SHUT_RDWR);
    g_thread_join(server->acceptor);
    close(server->fd);
    channel_set_cut(&server->channels, true);
    g_mutex_lock(&server->lock);
    while (server->greetings.length)
        cut_oldest_greeting_locked(server);
    while (server->connections)
        g_cond_wait(&server->ended, &server->lock);
    g_mutex_unlock(&server->lock);
    g_free(server);
}
