#include "src/http/h2/transport.h"

#include <errno.h>
#include <fcntl.h>
#include <gnutls/gnutls.h>
#include <poll.h>
#include <sys/socket.h>

#include "src/base/clock.h"

bool transport_start_tls(struct transport *transport, struct certificate *certificate,
                         uint64_t timeout_ms) {
    gnutls_session_t session;
    if (gnutls_init(&session, GNUTLS_SERVER | GNUTLS_NONBLOCK | GNUTLS_NO_SIGNAL) != 0)
        return false;
    transport->tls = session;
    transport->key_pair = certificate_current(certificate);
    key_pair_present(transport->key_pair, session);
    gnutls_transport_set_int(session, transport->fd);
    static unsigned char h2[] = "h2";
    if (fcntl(transport->fd, F_SETFL, O_NONBLOCK) != 0 ||
        gnutls_priority_set_direct(session, TLS_PRIORITIES, NULL) != 0 ||
        gnutls_alpn_set_protocols(session, &(gnutls_datum_t){h2, sizeof h2 - 1}, 1, 0) != 0)
        return false;
    uint64_t deadline_ms = clock_monotonic_ms() + timeout_ms;
    int result;
    while ((result = gnutls_handshake(session)) != 0 && !gnutls_error_is_fatal(result) &&
           clock_monotonic_ms() < deadline_ms)
        poll(&(struct pollfd){transport->fd,
                              .events = gnutls_record_get_direction(session) ? POLLOUT : POLLIN},
             1, SECOND_MS);
    return result == 0;
}

void transport_close(struct transport *transport) {
    if (transport->tls) {
        gnutls_bye(transport->tls, GNUTLS_SHUT_WR);
        gnutls_deinit(transport->tls);
    }
    key_pair_unref(transport->key_pair);
}

static bool check_io_result(const struct transport *transport, ssize_t result, size_t *len) {
    *len = (size_t)MAX(result, 0);
    if (result >= 0)
        return result > 0;
    return transport->tls ? result == GNUTLS_E_AGAIN || result == GNUTLS_E_INTERRUPTED
                          : errno == EAGAIN || errno == EINTR;
}

bool transport_read(struct transport *transport, char *out, size_t room, size_t *len) {
    return check_io_result(transport,
                           transport->tls ? gnutls_record_recv(transport->tls, out, room)
                                          : recv(transport->fd, out, room, MSG_DONTWAIT),
                           len);
}

bool transport_write(struct transport *transport, struct slice bytes, size_t *len) {
    return check_io_result(
        transport,
        transport->tls ? gnutls_record_send(transport->tls, bytes.ptr, bytes.len)
                       : send(transport->fd, bytes.ptr, bytes.len, MSG_DONTWAIT | MSG_NOSIGNAL),
        len);
}

bool transport_has_unread(struct transport *transport) {
    return transport->tls && gnutls_record_check_pending(transport->tls) > 0;
}
