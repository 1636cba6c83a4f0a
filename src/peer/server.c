#include "src/peer/server.h"

#include <unistd.h>

#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/base/thread/thread.h"
#include "src/peer/acceptor.h"
#include "src/peer/call.h"

enum {
    CONNECTIONS_MAX = 8192,
    /* The limit on connections that have sent a byte but not yet proved that they have the secret.
     * One more cuts the oldest of them. */
    HANDSHAKES_MAX = 512,
    HANDSHAKE_PATIENCE_MS = 5000,
    REFUSAL_LOG_INTERVAL_MS = 10000,
};

struct peer_server {
    struct own_node *own;
    const struct peer_routes *routes;
    int fd;
    GThread *accept_thread;
    atomic_bool stopping;
    struct connection_set connections;
    _Atomic uint64_t quiet_until_ms;

    GMutex lock; /* Guards all below. */
    GCond ended;
    size_t session_count;
    GQueue handshakes; /* The sessions that are still in their handshake, oldest first. */
};

struct session {
    struct peer_server *server;
    struct arrival arrival;
    struct connection_set handshake; /* Holds the connection until the handshake ends. */
    GList link;                      /* Its data is NULL unless it is in `handshakes`. */
};

bool peer_request_send_piece(struct peer_request *request, struct slice piece, struct error *err) {
    return connection_put(request->connection, FRAME_PIECE, piece, err);
}

bool peer_request_check(const struct peer_request *request, struct error *err) {
    return cursor_done(&request->body) || error_set(err, ERR_INTERNAL, "a request is malformed");
}

/* Limits how often it logs, because a refused node tries again several times a second. */
static void log_refusal(const struct session *session, const struct error *err) {
    struct peer_server *server = session->server;
    if (clock_monotonic_ms() < server->quiet_until_ms)
        return;
    server->quiet_until_ms = clock_monotonic_ms() + REFUSAL_LOG_INTERVAL_MS;
    log_warning("a node at %s is refused: %s", session->arrival.host, err->cause);
}

static bool serve_frame(const struct session *session, struct connection *connection, uint64_t from,
                        bool takes_part, struct error *err) {
    enum frame_kind kind;
    g_autoptr(GString) answer = g_string_new(NULL);
    struct peer_request request = {.from = from, .answer = answer, .connection = connection};
    if (!connection_receive(connection, &kind, &request.body.rest, err) ||
        (!takes_part && kind != CALL_PROGRESS))
        return false;
    struct peer_handler handler = {0};
    if (kind < FRAME_KINDS)
        handler = session->server->routes->handlers[kind];
    struct error failure;
    bool handled = handler.handle ? handler.handle(handler.context, &request, &failure)
                                  : error_set(&failure, ERR_INTERNAL, "frame %d is unknown", kind);
    if (kind >= FIRST_NOTICE && !handled)
        log_refusal(session, &failure);
    if (kind >= FIRST_NOTICE)
        return handled;
    return handled ? connection_send(connection, FRAME_DONE, slice_of_string(answer), err)
                   : answer_send_failure(connection, &failure, err);
}

static void end_handshake(struct session *session) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->server->lock);
    if (g_steal_pointer(&session->link.data))
        g_queue_unlink(&session->server->handshakes, &session->link);
}

static void cut_oldest_handshake_locked(struct peer_server *server) {
    struct session *oldest = g_steal_pointer(&g_queue_pop_head_link(&server->handshakes)->data);
    connection_set_cut(&oldest->handshake, true);
}

static void serve_session(struct session *session) {
    struct peer_server *server = session->server;
    g_autoptr(connection_t) connection = NULL;
    struct hello other;
    struct error err;
    bool accepted = connection_accept(server->own->tls, &session->handshake, session->arrival.fd,
                                      HANDSHAKE_PATIENCE_MS, &connection, &err);
    end_handshake(session);
    if (accepted)
        connection_move(connection, &server->connections);
    accepted = accepted && hello_exchange(connection, &server->own->hello, &other, &err);
    if (!accepted && err.code == ERR_ACCESS_DENIED)
        log_refusal(session, &err);
    if (!accepted || other.node_id == server->own->hello.node_id)
        return;
    if (!other.cluster_id || server->own->is_withdrawn) {
        serve_frame(session, connection, other.node_id, false, &err);
        return;
    }
    server->routes->on_hello(server->routes->context, &other);
    connection_set_patience(connection, 2 * (uint64_t)PEER_IDLE_MS);
    while (!server->stopping && serve_frame(session, connection, other.node_id, true, &err))
        continue;
}

static void unregister_session(struct peer_server *server) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server->lock);
    server->session_count--;
    g_cond_signal(&server->ended);
}

static void *run_session(void *data) {
    struct session *session = data;
    struct peer_server *server = session->server;
    serve_session(session);
    g_free(session);
    /* Free OpenSSL's thread state before the session counts as ended. Otherwise this thread's exit
     * could race with OpenSSL's cleanup at the exit of the process. */
    OPENSSL_thread_stop();
    unregister_session(server);
    return NULL;
}

static bool register_session(struct peer_server *server, struct session *session) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server->lock);
    if (server->session_count >= CONNECTIONS_MAX)
        return false;
    if (server->handshakes.length >= HANDSHAKES_MAX)
        cut_oldest_handshake_locked(server);
    server->session_count++;
    session->link.data = session;
    g_queue_push_tail_link(&server->handshakes, &session->link);
    return true;
}

/* Returns false if there is no room or no thread for the session. A node then dials again. */
static bool start_session(struct peer_server *server, const struct arrival *arrival) {
    g_autofree struct session *session = g_new(struct session, 1);
    *session = (struct session){server, .arrival = *arrival};
    if (!register_session(server, session))
        return false;
    GThread *thread = thread_try_start("peer", run_session, session);
    if (!thread) {
        end_handshake(session);
        unregister_session(server);
        return false;
    }
    session = NULL;
    g_thread_unref(thread);
    return true;
}

static void *accept_loop(void *data) {
    struct peer_server *server = data;
    struct acceptor acceptor = {.listen_fd = server->fd};
    while (!server->stopping) {
        struct arrival arrival;
        if (acceptor_next(&acceptor, &arrival) && !start_session(server, &arrival))
            close(arrival.fd);
    }
    acceptor_release(&acceptor);
    return NULL;
}

struct peer_server *peer_server_start(struct own_node *own, int fd,
                                      const struct peer_routes *routes) {
    struct peer_server *server = g_new0(struct peer_server, 1);
    server->own = own;
    server->routes = routes;
    server->fd = fd;
    server->accept_thread = thread_start("peers", accept_loop, server);
    return server;
}

void peer_server_stop(struct peer_server *server) {
    if (!server)
        return;
    server->stopping = true;
    shutdown(server->fd, SHUT_RDWR);
    g_thread_join(server->accept_thread);
    close(server->fd);
    connection_set_cut(&server->connections, true);
    g_mutex_lock(&server->lock);
    while (server->handshakes.length)
        cut_oldest_handshake_locked(server);
    while (server->session_count)
        g_cond_wait(&server->ended, &server->lock);
    g_mutex_unlock(&server->lock);
    g_free(server);
}
