#include "src/peer/connection.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdatomic.h>
#include <unistd.h>

#include "src/base/clock.h"
#include "src/base/codec.h"
#include "src/base/io/listener.h"
#include "src/base/mem/slab.h"

enum {
    HEADER_BYTES = 5,
    GATHER_BYTES = 16 * KIB, /* One TLS record. */
    CORKED_BYTES_MIN = 3 * GATHER_BYTES,
    KEPT_BODY_BYTES = 160 * KIB, /* An idle connection keeps no larger buffer. */
};

struct connection {
    int fd;
    SSL *ssl;
    struct connection_set *set;
    GList link;
    atomic_bool is_cut;
    uint64_t patience_ms;
    uint64_t deadline_ms; /* Ends the handshake of an accepted connection; otherwise 0. */
    uint64_t used_at_ms;
    GString *unsent;
    struct slab body;
    size_t body_room;
};

void connection_set_cut(struct connection_set *set, bool for_good) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&set->lock);
    set->is_closed |= for_good;
    for (const GList *link = set->connections.head; link; link = link->next) {
        struct connection *connection = link->data;
        connection->is_cut = true;
        shutdown(connection->fd, SHUT_RDWR);
    }
}

static void enter_set(struct connection *connection, struct connection_set *set) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&set->lock);
    connection->set = set;
    connection->is_cut |= set->is_closed;
    g_queue_push_tail_link(&set->connections, &connection->link);
}

static void leave_set(struct connection *connection) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&connection->set->lock);
    g_queue_unlink(&connection->set->connections, &connection->link);
}

void connection_move(struct connection *connection, struct connection_set *set) {
    if (connection->set == set)
        return;
    leave_set(connection);
    enter_set(connection, set);
}

static struct connection *connection_new(struct connection_set *set, int fd, uint64_t patience_ms) {
    struct connection *connection = g_new0(struct connection, 1);
    connection->fd = fd;
    connection->link.data = connection;
    connection->patience_ms = patience_ms;
    connection->unsent = g_string_new(NULL);
    int enabled = 1;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &enabled, sizeof enabled);
    enter_set(connection, set);
    return connection;
}

void connection_close(struct connection *connection) {
    if (!connection)
        return;
    leave_set(connection);
    SSL_free(connection->ssl);
    close(connection->fd);
    g_string_free(connection->unsent, TRUE);
    slab_release(&connection->body);
    g_free(connection);
}

void connection_set_patience(struct connection *connection, uint64_t patience_ms) {
    connection->patience_ms = patience_ms;
}

bool connection_is_fresh(const struct connection *connection, uint64_t idle_ms_max) {
    return !connection->is_cut && clock_monotonic_ms() - connection->used_at_ms <= idle_ms_max;
}

static bool await(struct connection *connection, short events, struct error *err) {
    struct pollfd watched = {.fd = connection->fd, .events = events};
    uint64_t patience_ms = connection->patience_ms;
    if (connection->deadline_ms)
        patience_ms = connection->deadline_ms - MIN(connection->deadline_ms, clock_monotonic_ms());
    int ready = connection->is_cut || !patience_ms ? 0 : poll(&watched, 1, (int)patience_ms);
    if (connection->is_cut)
        return error_set(err, ERR_NO_QUORUM, "the connection was given up");
    if (ready == 0)
        return error_set(err, ERR_NO_QUORUM, "it was silent for %" PRIu64 " ms",
                         connection->patience_ms);
    return true;
}

/* `result` comes from an OpenSSL call that did not succeed. Waits for the socket, and returns true
 * if the call may be repeated. */
static bool await_retry(struct connection *connection, int result, struct error *err) {
    int wanted = SSL_get_error(connection->ssl, result);
    if (wanted == SSL_ERROR_WANT_READ || wanted == SSL_ERROR_WANT_WRITE)
        return await(connection, wanted == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT, err);
    if (wanted != SSL_ERROR_SYSCALL)
        errno = 0;
    tls_explain(err);
    return false;
}

static bool shake_hands(struct connection *connection, SSL *ssl, struct error *err) {
    connection->ssl = ssl;
    for (int result; (result = SSL_do_handshake(connection->ssl)) != 1;)
        if (!await_retry(connection, result, err))
            return false;
    /* OpenSSL reports a handshake with a pre-shared key as a reused session. */
    if (!SSL_session_reused(connection->ssl))
        return error_set(err, ERR_ACCESS_DENIED, "it did not use the cluster secret");
    return true;
}

static bool connect_to(struct connection *connection, const struct addrinfo *target,
                       struct error *err) {
    int failure = connect(connection->fd, target->ai_addr, target->ai_addrlen) == 0 ? 0 : errno;
    if (failure == EINPROGRESS) {
        socklen_t len = sizeof failure;
        if (!await(connection, POLLOUT, err))
            return false;
        getsockopt(connection->fd, SOL_SOCKET, SO_ERROR, &failure, &len);
    }
    return failure == 0 || error_set(err, ERR_NO_QUORUM, "%s", g_strerror(failure));
}

static bool dial_with_secret(struct tls *tls, size_t position, struct connection_set *set,
                             const char *address, uint64_t patience_ms, struct connection **out,
                             struct error *err) {
    g_autoptr(addrinfo_t) found = NULL;
    if (!address_resolve(address, &found, err)) {
        err->code = ERR_NO_QUORUM;
        return false;
    }
    /* A name such as localhost has several addresses, and a node listens on one. */
    for (const struct addrinfo *target = found; target; target = target->ai_next) {
        int fd = socket(target->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
        if (fd < 0) {
            error_fill_errno(err, "open a socket");
            continue;
        }
        g_autoptr(connection_t) connection = connection_new(set, fd, patience_ms);
        if (!connect_to(connection, target, err))
            continue;
        if (!shake_hands(connection, tls_dial(tls, fd, position), err))
            return false;
        *out = g_steal_pointer(&connection);
        return true;
    }
    return false;
}

bool connection_dial(struct tls *tls, struct connection_set *set, const char *address,
                     uint64_t patience_ms, struct connection **out, struct error *err) {
    for (size_t position = 0; position < tls_secret_count(tls); position++) {
        if (dial_with_secret(tls, position, set, address, patience_ms, out, err))
            return true;
        if (err->code != ERR_ACCESS_DENIED)
            break;
    }
    return false;
}

bool connection_accept(struct tls *tls, struct connection_set *set, int fd, uint64_t patience_ms,
                       struct connection **out, struct error *err) {
    g_autoptr(connection_t) connection = connection_new(set, fd, patience_ms);
    connection->deadline_ms = clock_monotonic_ms() + patience_ms;
    if (!shake_hands(connection, tls_accept(tls, fd), err))
        return false;
    connection->deadline_ms = 0;
    *out = g_steal_pointer(&connection);
    return true;
}

static bool write_all(struct connection *connection, struct slice bytes, struct error *err) {
    size_t written;
    while (bytes.len && !SSL_write_ex(connection->ssl, bytes.ptr, bytes.len, &written))
        if (!await_retry(connection, 0, err))
            return false;
    return true;
}

static bool read_all(struct connection *connection, char *out, size_t len, struct error *err) {
    for (size_t filled = 0; filled < len;) {
        size_t got = 0;
        if (!SSL_read_ex(connection->ssl, out + filled, len - filled, &got) &&
            !await_retry(connection, 0, err))
            return false;
        filled += got;
    }
    return true;
}

bool connection_flush(struct connection *connection, struct error *err) {
    bool written = write_all(connection, slice_of_string(connection->unsent), err);
    g_string_truncate(connection->unsent, 0);
    connection->used_at_ms = clock_monotonic_ms();
    return written;
}

static bool put_bytes(struct connection *connection, struct slice bytes, struct error *err) {
    size_t room = GATHER_BYTES - MIN(connection->unsent->len, GATHER_BYTES);
    slice_append(connection->unsent, slice_head(bytes, room));
    return bytes.len < room || (connection_flush(connection, err) &&
                                write_all(connection, slice_skip(bytes, room), err));
}

static void put_header(struct connection *connection, enum frame_kind kind, size_t len) {
    g_assert(len <= FRAME_BYTES_MAX);
    codec_put_fixed(connection->unsent, len, 4);
    codec_put_fixed(connection->unsent, kind, 1);
}

bool connection_put(struct connection *connection, enum frame_kind kind, struct slice body,
                    struct error *err) {
    put_header(connection, kind, body.len);
    return put_bytes(connection, body, err);
}

bool connection_send(struct connection *connection, enum frame_kind kind, struct slice body,
                     struct error *err) {
    return connection_send_pieces(connection, kind, &body, 1, err);
}

/* While the socket is corked the kernel sends only full segments, so the reader is not woken for
 * each TLS record. */
static void set_cork(struct connection *connection, int is_corked) {
    setsockopt(connection->fd, IPPROTO_TCP, TCP_CORK, &is_corked, sizeof is_corked);
}

bool connection_send_pieces(struct connection *connection, enum frame_kind kind,
                            const struct slice *pieces, size_t count, struct error *err) {
    size_t len = 0;
    for (size_t i = 0; i < count; i++)
        len += pieces[i].len;
    put_header(connection, kind, len);
    if (len > CORKED_BYTES_MIN)
        set_cork(connection, true);
    for (size_t i = 0; i < count; i++)
        if (!put_bytes(connection, pieces[i], err))
            return false;
    bool flushed = connection_flush(connection, err);
    if (len > CORKED_BYTES_MIN)
        set_cork(connection, false);
    return flushed;
}

bool connection_await_input(struct connection *connection, uint64_t patience_ms) {
    struct pollfd watched = {.fd = connection->fd, .events = POLLIN};
    return connection->is_cut || SSL_has_pending(connection->ssl) ||
           poll(&watched, 1, (int)patience_ms) != 0;
}

static void resize_body(struct connection *connection, size_t room) {
    slab_release(&connection->body);
    connection->body = slab_take(room);
    connection->body_room = room;
}

bool connection_receive(struct connection *connection, enum frame_kind *kind, struct slice *body,
                        struct error *err) {
    if (connection->body_room > KEPT_BODY_BYTES)
        resize_body(connection, 0);
    char header[HEADER_BYTES];
    if (!read_all(connection, header, sizeof header, err))
        return false;
    struct cursor cursor = {.rest = slice_at(header, sizeof header)};
    size_t len = cursor_fixed(&cursor, 4);
    *kind = cursor_fixed(&cursor, 1);
    if (len > FRAME_BYTES_MAX)
        return error_set(err, ERR_NO_QUORUM, "it sent a frame of %zu bytes", len);
    /* The extra byte gives an empty body a pointer, since a slice without one means "absent". */
    if (len >= connection->body_room)
        resize_body(connection, len + 1);
    *body = slice_at(connection->body.bytes, len);
    return read_all(connection, connection->body.bytes, len, err);
}
