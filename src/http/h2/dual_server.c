#include "src/http/h2/dual_server.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "src/base/clock.h"
#include "src/base/thread/thread.h"
#include "src/base/thread/thread_pool.h"
#include "src/http/h2/h2.h"
#include "src/http/h2/protocol_sniff.h"

enum {
    POLL_MS = 200,
    ACCEPT_RETRY_MS = 10,
    LINGER_MS_MAX = 5 * SECOND_MS,
};

struct dual_server {
    int listen_fd;
    struct certificate *certificate;
    struct http_server *http1;
    struct h2_service http2;
    GThread *acceptor;
    GMutex lock;
    GCond emptied;
    GQueue connections;
};

/* A connection that speaks HTTP/2, or has not shown yet what it speaks. */
struct connection {
    struct dual_server *server;
    GList link;
    int fd;
    struct sockaddr_storage client;
    socklen_t client_len;
};

static void set_option(int fd, int level, int name, int value) {
    setsockopt(fd, level, name, &value, sizeof value);
}

/* Peeks until the protocol is known. Returns false if the client hangs up or takes too long, or the
 * server is stopping. */
static bool await_protocol(const struct dual_server *server, int fd, bool *is_http2) {
    g_autofree char *bytes = g_malloc(SNIFF_BYTES_MAX);
    uint64_t deadline_ms = clock_monotonic_ms() + server->http2.limits.timeout_ms;
    struct pollfd socket = {fd, .events = POLLIN | POLLRDHUP};
    while (!server->http2.draining && clock_monotonic_ms() < deadline_ms) {
        size_t len = (size_t)MAX(0, poll(&socket, 1, POLL_MS)
                                        ? recv(fd, bytes, SNIFF_BYTES_MAX, MSG_PEEK | MSG_DONTWAIT)
                                        : 0);
        struct sniffed_protocol sniffed = protocol_sniff(slice_at(bytes, len), server->certificate);
        /* Without a low-water mark, the bytes that were only peeked at would end each poll at
         * once. */
        set_option(fd, SOL_SOCKET, SO_RCVLOWAT,
                   len >= sniffed.needed_bytes ? 1 : (int)sniffed.needed_bytes);
        *is_http2 = sniffed.is_http2;
        if (len >= sniffed.needed_bytes || socket.revents & ~POLLIN)
            return len >= sniffed.needed_bytes;
    }
    return false;
}

static bool has_unacknowledged(int fd) {
    int bytes = 0;
    return ioctl(fd, TIOCOUTQ, &bytes) == 0 && bytes > 0;
}

/* Discards input for a while before the socket is closed. Bytes that reach a closed socket reset
 * the connection, which would drop the replies that are still on their way. */
static void linger(int fd) {
    char bytes[4 * KIB];
    shutdown(fd, SHUT_WR);
    uint64_t deadline_ms = clock_monotonic_ms() + LINGER_MS_MAX;
    for (bool goes_on = true; goes_on && clock_monotonic_ms() < deadline_ms;) {
        bool has_input = poll(&(struct pollfd){fd, .events = POLLIN}, 1, POLL_MS) > 0;
        goes_on =
            has_input ? recv(fd, bytes, sizeof bytes, MSG_DONTWAIT) > 0 : has_unacknowledged(fd);
    }
}

static void serve_http2(struct dual_server *server, const struct connection *connection) {
    struct transport transport = {.fd = connection->fd};
    set_option(connection->fd, IPPROTO_TCP, TCP_NODELAY, true);
    if (!server->certificate ||
        transport_start_tls(&transport, server->certificate, server->http2.limits.timeout_ms))
        h2_serve(&server->http2, &transport, (const struct sockaddr *)&connection->client);
    transport_close(&transport);
    linger(connection->fd);
}

static void serve_connection(void *data) {
    g_autofree struct connection *connection = data;
    struct dual_server *server = connection->server;
    bool is_http2 = false;
    bool is_known = await_protocol(server, connection->fd, &is_http2);
    if (is_known && is_http2)
        serve_http2(server, connection);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server->lock);
    if (is_known && !is_http2 && !server->http2.draining)
        http_server_adopt(server->http1, connection->fd,
                          (const struct sockaddr *)&connection->client, connection->client_len);
    else
        close(connection->fd);
    g_queue_unlink(&server->connections, &connection->link);
    g_cond_signal(&server->emptied);
}

static void *accept_all(void *context) {
    struct dual_server *server = context;
    while (!server->http2.draining) {
        g_autofree struct connection *connection = g_new0(struct connection, 1);
        connection->server = server;
        connection->link.data = connection;
        connection->client_len = sizeof connection->client;
        poll(&(struct pollfd){server->listen_fd, .events = POLLIN}, 1, -1);
        connection->fd = accept4(server->listen_fd, (struct sockaddr *)&connection->client,
                                 &connection->client_len, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (connection->fd < 0) {
            clock_sleep(ACCEPT_RETRY_MS);
            continue;
        }
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server->lock);
        if (server->connections.length >= server->http2.limits.connections_max ||
            !thread_pool_run(serve_connection, connection)) {
            close(connection->fd);
            continue;
        }
        g_queue_push_tail_link(&server->connections, &g_steal_pointer(&connection)->link);
    }
    return NULL;
}

bool dual_server_start(int listen_fd, struct http_limits limits, struct certificate *certificate,
                       struct front_end front_end, struct dual_server **out, struct error *err) {
    g_autofree struct dual_server *server = g_new0(struct dual_server, 1);
    if (!http_server_start(NO_LISTENER, limits, certificate, front_end, &server->http1, err))
        return false;
    server->listen_fd = listen_fd;
    server->certificate = certificate;
    server->http2.front_end = front_end;
    server->http2.limits = limits;
    server->acceptor = thread_start("accept", accept_all, server);
    *out = g_steal_pointer(&server);
    return true;
}

static void end_connections(struct dual_server *server, gint64 deadline_us) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server->lock);
    while (server->connections.length &&
           g_cond_wait_until(&server->emptied, &server->lock, deadline_us))
        continue;
    for (GList *link = server->connections.head; link; link = link->next)
        shutdown(((struct connection *)link->data)->fd, SHUT_RDWR);
    while (server->connections.length)
        g_cond_wait(&server->emptied, &server->lock);
}

void dual_server_stop(struct dual_server *server, uint64_t patience_ms) {
    if (!server)
        return;
    gint64 deadline_us = clock_deadline_us(patience_ms);
    g_mutex_lock(&server->lock);
    server->http2.draining = true;
    g_mutex_unlock(&server->lock);
    shutdown(server->listen_fd, SHUT_RDWR);
    g_thread_join(server->acceptor);
    http_server_stop(server->http1, patience_ms);
    end_connections(server, deadline_us);
    close(server->listen_fd);
    g_free(server);
}
