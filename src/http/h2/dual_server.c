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
    GQueue visits;
};

/* A connection that speaks HTTP/2, or has not shown yet what it speaks. */
struct visit {
    struct dual_server *server;
    GList link;
    int fd;
    struct sockaddr_storage client;
    socklen_t client_len;
};

static void set_option(int fd, int level, int name, int value) {
    setsockopt(fd, level, name, &value, sizeof value);
}

/* False if the client leaves, or takes too long. */
static bool await_protocol(const struct dual_server *server, int fd, bool *is_http2) {
    g_autofree char *bytes = g_malloc(SNIFF_BYTES_MAX);
    uint64_t deadline_ms = clock_monotonic_ms() + server->http2.limits.timeout_ms;
    struct pollfd socket = {fd, .events = POLLIN | POLLRDHUP};
    while (!server->http2.draining && clock_monotonic_ms() < deadline_ms) {
        size_t len = (size_t)MAX(0, poll(&socket, 1, POLL_MS)
                                        ? recv(fd, bytes, SNIFF_BYTES_MAX, MSG_PEEK | MSG_DONTWAIT)
                                        : 0);
        struct sniffed_protocol sniffed_protocol =
            protocol_sniff(slice_at(bytes, len), server->certificate);
        /* Or the bytes that are there already would end each poll at once. */
        set_option(fd, SOL_SOCKET, SO_RCVLOWAT,
                   len >= sniffed_protocol.needed_bytes ? 1 : (int)sniffed_protocol.needed_bytes);
        *is_http2 = sniffed_protocol.is_http2;
        if (len >= sniffed_protocol.needed_bytes || socket.revents & ~POLLIN)
            return len >= sniffed_protocol.needed_bytes;
    }
    return false;
}

static bool has_unacknowledged(int fd) {
    int bytes = 0;
    return ioctl(fd, TIOCOUTQ, &bytes) == 0 && bytes > 0;
}

/* Bytes that reach a closed socket reset it, which would drop the last answers on their way. */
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

static void serve_http2(struct dual_server *server, const struct visit *visit) {
    struct transport transport = {.fd = visit->fd};
    set_option(visit->fd, IPPROTO_TCP, TCP_NODELAY, true);
    if (!server->certificate ||
        transport_start_tls(&transport, server->certificate, server->http2.limits.timeout_ms))
        h2_serve(&server->http2, &transport, (const struct sockaddr *)&visit->client);
    transport_close(&transport);
    linger(visit->fd);
}

static void run_visit(void *data) {
    g_autofree struct visit *visit = data;
    struct dual_server *server = visit->server;
    bool is_http2 = false;
    bool has_greeted = await_protocol(server, visit->fd, &is_http2);
    if (has_greeted && is_http2)
        serve_http2(server, visit);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server->lock);
    if (has_greeted && !is_http2 && !server->http2.draining)
        http_server_adopt(server->http1, visit->fd, (const struct sockaddr *)&visit->client,
                          visit->client_len);
    else
        close(visit->fd);
    g_queue_unlink(&server->visits, &visit->link);
    g_cond_signal(&server->emptied);
}

static void *accept_all(void *context) {
    struct dual_server *server = context;
    while (!server->http2.draining) {
        g_autofree struct visit *visit = g_new0(struct visit, 1);
        visit->server = server;
        visit->link.data = visit;
        visit->client_len = sizeof visit->client;
        poll(&(struct pollfd){server->listen_fd, .events = POLLIN}, 1, -1);
        visit->fd = accept4(server->listen_fd, (struct sockaddr *)&visit->client,
                            &visit->client_len, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (visit->fd < 0) {
            clock_sleep(ACCEPT_RETRY_MS);
            continue;
        }
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server->lock);
        if (server->visits.length >= server->http2.limits.connections_max ||
            !pool_run(run_visit, visit)) {
            close(visit->fd);
            continue;
        }
        g_queue_push_tail_link(&server->visits, &g_steal_pointer(&visit)->link);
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

static void end_visits(struct dual_server *server, gint64 deadline_us) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server->lock);
    while (server->visits.length && g_cond_wait_until(&server->emptied, &server->lock, deadline_us))
        continue;
    for (GList *link = server->visits.head; link; link = link->next)
        shutdown(((struct visit *)link->data)->fd, SHUT_RDWR);
    while (server->visits.length)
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
    end_visits(server, deadline_us);
    close(server->listen_fd);
    g_free(server);
}
