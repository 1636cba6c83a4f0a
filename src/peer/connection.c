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
    KEPT_BODY_BYTES = 160 * KIB, /* An idle channel keeps no larger buffer. */
};

struct channel {
    int fd;
    SSL *ssl;
    struct channel_set *set;
    GList link;
    atomic_bool is_cut;
    uint64_t patience_ms;
    uint64_t deadline_ms; /* While a stranger shakes hands; else 0. */
    uint64_t used_at_ms;
    GString *unsent;
    struct slab body;
    size_t body_room;
};

void channel_set_cut(struct channel_set *set, bool for_good) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&set->lock);
    set->is_closed |= for_good;
    for (const GList *link = set->channels.head; link; link = link->next) {
        struct channel *channel = link->data;
        channel->is_cut = true;
        shutdown(channel->fd, SHUT_RDWR);
    }
}

static void enter_set(struct channel *channel, struct channel_set *set) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&set->lock);
    channel->set = set;
    channel->is_cut |= set->is_closed;
    g_queue_push_tail_link(&set->channels, &channel->link);
}

static void leave_set(struct channel *channel) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&channel->set->lock);
    g_queue_unlink(&channel->set->channels, &channel->link);
}

void channel_move(struct channel *channel, struct channel_set *set) {
    if (channel->set == set)
        return;
    leave_set(channel);
    enter_set(channel, set);
}

static struct channel *channel_new(struct channel_set *set, int fd, uint64_t patience_ms) {
    struct channel *channel = g_new0(struct channel, 1);
    channel->fd = fd;
    channel->link.data = channel;
    channel->patience_ms = patience_ms;
    channel->unsent = g_string_new(NULL);
    int enabled = 1;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &enabled, sizeof enabled);
    enter_set(channel, set);
    return channel;
}

void channel_close(struct channel *channel) {
    if (!channel)
        return;
    leave_set(channel);
    SSL_free(channel->ssl);
    close(channel->fd);
    g_string_free(channel->unsent, TRUE);
    slab_release(&channel->body);
    g_free(channel);
}

void channel_set_patience(struct channel *channel, uint64_t patience_ms) {
    channel->patience_ms = patience_ms;
}

bool channel_is_fresh(const struct channel *channel, uint64_t idle_ms_max) {
    return !channel->is_cut && clock_monotonic_ms() - channel->used_at_ms <= idle_ms_max;
}

static bool await(struct channel *channel, short events, struct error *err) {
    struct pollfd watched = {.fd = channel->fd, .events = events};
    uint64_t patience_ms = channel->patience_ms;
    if (channel->deadline_ms)
        patience_ms = channel->deadline_ms - MIN(channel->deadline_ms, clock_monotonic_ms());
    int ready = channel->is_cut || !patience_ms ? 0 : poll(&watched, 1, (int)patience_ms);
    if (channel->is_cut)
        return error_set(err, ERR_NO_QUORUM, "the connection was given up");
    if (ready == 0)
        return error_set(err, ERR_NO_QUORUM, "it was silent for %" PRIu64 " ms",
                         channel->patience_ms);
    return true;
}

/* `result` is that of an OpenSSL call that did not succeed. True if it may be tried again. */
static bool await_retry(struct channel *channel, int result, struct error *err) {
    int wanted = SSL_get_error(channel->ssl, result);
    if (wanted == SSL_ERROR_WANT_READ || wanted == SSL_ERROR_WANT_WRITE)
        return await(channel, wanted == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT, err);
    if (wanted != SSL_ERROR_SYSCALL)
        errno = 0;
    tls_explain(err);
    return false;
}

static bool shake_hands(struct channel *channel, struct tls *tls, bool is_dialer,
                        struct error *err) {
    channel->ssl = tls_session(tls, channel->fd, is_dialer);
    for (int result; (result = SSL_do_handshake(channel->ssl)) != 1;)
        if (!await_retry(channel, result, err))
            return false;
    /* OpenSSL's name for a handshake by a pre-shared key. */
    if (!SSL_session_reused(channel->ssl))
        return error_set(err, ERR_ACCESS_DENIED, "it did not use the cluster secret");
    return true;
}

static bool connect_to(struct channel *channel, const struct addrinfo *target, struct error *err) {
    int failure = connect(channel->fd, target->ai_addr, target->ai_addrlen) == 0 ? 0 : errno;
    if (failure == EINPROGRESS) {
        socklen_t len = sizeof failure;
        if (!await(channel, POLLOUT, err))
            return false;
        getsockopt(channel->fd, SOL_SOCKET, SO_ERROR, &failure, &len);
    }
    return failure == 0 || error_set(err, ERR_NO_QUORUM, "%s", g_strerror(failure));
}

bool channel_dial(struct tls *tls, struct channel_set *set, const char *address,
                  uint64_t patience_ms, struct channel **out, struct error *err) {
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
        g_autoptr(channel_t) channel = channel_new(set, fd, patience_ms);
        if (!connect_to(channel, target, err))
            continue;
        if (!shake_hands(channel, tls, true, err))
            return false;
        *out = g_steal_pointer(&channel);
        return true;
    }
    return false;
}

bool channel_accept(struct tls *tls, struct channel_set *set, int fd, uint64_t patience_ms,
                    struct channel **out, struct error *err) {
    g_autoptr(channel_t) channel = channel_new(set, fd, patience_ms);
    channel->deadline_ms = clock_monotonic_ms() + patience_ms;
    if (!shake_hands(channel, tls, false, err))
        return false;
    channel->deadline_ms = 0;
    *out = g_steal_pointer(&channel);
    return true;
}

static bool write_all(struct channel *channel, struct slice bytes, struct error *err) {
    size_t written;
    while (bytes.len && !SSL_write_ex(channel->ssl, bytes.ptr, bytes.len, &written))
        if (!await_retry(channel, 0, err))
            return false;
    return true;
}

static bool read_all(struct channel *channel, char *out, size_t len, struct error *err) {
    for (size_t filled = 0; filled < len;) {
        size_t got = 0;
        if (!SSL_read_ex(channel->ssl, out + filled, len - filled, &got) &&
            !await_retry(channel, 0, err))
            return false;
        filled += got;
    }
    return true;
}

bool channel_flush(struct channel *channel, struct error *err) {
    bool written = write_all(channel, slice_of_string(channel->unsent), err);
    g_string_truncate(channel->unsent, 0);
    channel->used_at_ms = clock_monotonic_ms();
    return written;
}

static bool put_bytes(struct channel *channel, struct slice bytes, struct error *err) {
    size_t room = GATHER_BYTES - MIN(channel->unsent->len, GATHER_BYTES);
    slice_append(channel->unsent, slice_head(bytes, room));
    return bytes.len < room ||
           (channel_flush(channel, err) && write_all(channel, slice_skip(bytes, room), err));
}

static void put_header(struct channel *channel, enum frame_kind kind, size_t len) {
    g_assert(len <= FRAME_BYTES_MAX);
    codec_put_fixed(channel->unsent, len, 4);
    codec_put_fixed(channel->unsent, kind, 1);
}

bool channel_put(struct channel *channel, enum frame_kind kind, struct slice body,
                 struct error *err) {
    put_header(channel, kind, body.len);
    return put_bytes(channel, body, err);
}

bool channel_send(struct channel *channel, enum frame_kind kind, struct slice body,
                  struct error *err) {
    return channel_send_pieces(channel, kind, &body, 1, err);
}

/* Corked, the kernel sends whole segments, and does not wake the reader for each TLS record. */
static void set_cork(struct channel *channel, int is_corked) {
    setsockopt(channel->fd, IPPROTO_TCP, TCP_CORK, &is_corked, sizeof is_corked);
}

bool channel_send_pieces(struct channel *channel, enum frame_kind kind, const struct slice *pieces,
                         size_t count, struct error *err) {
    size_t len = 0;
    for (size_t i = 0; i < count; i++)
        len += pieces[i].len;
    put_header(channel, kind, len);
    if (len > CORKED_BYTES_MIN)
        set_cork(channel, true);
    for (size_t i = 0; i < count; i++)
        if (!put_bytes(channel, pieces[i], err))
            return false;
    bool flushed = channel_flush(channel, err);
    if (len > CORKED_BYTES_MIN)
        set_cork(channel, false);
    return flushed;
}

bool channel_await_input(struct channel *channel, uint64_t patience_ms) {
    struct pollfd watched = {.fd = channel->fd, .events = POLLIN};
    return channel->is_cut || SSL_has_pending(channel->ssl) ||
           poll(&watched, 1, (int)patience_ms) != 0;
}

static void resize_body(struct channel *channel, size_t room) {
    slab_release(&channel->body);
    channel->body = slab_take(room);
    channel->body_room = room;
}

bool channel_receive(struct channel *channel, enum frame_kind *kind, struct slice *body,
                     struct error *err) {
    if (channel->body_room > KEPT_BODY_BYTES)
        resize_body(channel, 0);
    char header[HEADER_BYTES];
    if (!read_all(channel, header, sizeof header, err))
        return false;
    struct cursor cursor = {.rest = slice_at(header, sizeof header)};
    size_t len = cursor_fixed(&cursor, 4);
    *kind = cursor_fixed(&cursor, 1);
    if (len > FRAME_BYTES_MAX)
        return error_set(err, ERR_NO_QUORUM, "it sent a frame of %zu bytes", len);
    /* An empty body is still present. */
    if (len >= channel->body_room)
        resize_body(channel, len + 1);
    *body = slice_at(channel->body.bytes, len);
    return read_all(channel, channel->body.bytes, len, err);
}
