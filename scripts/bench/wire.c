#include "scripts/bench/wire.h"

#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <unistd.h>

static SSL *shake_hands(int fd) {
    static SSL_CTX *context;
    if (!context)
        context = SSL_CTX_new(TLS_client_method());
    SSL *tls = SSL_new(context);
    /* Reading one record at a time, the load would be slower than the servers. */
    if (tls) {
        SSL_set_read_ahead(tls, 1);
        SSL_set_default_read_buffer_len(tls, 256 << 10);
    }
    if (!tls || !SSL_set_fd(tls, fd) || SSL_connect(tls) != 1)
        errx(1, "the TLS handshake failed");
    return tls;
}

void wire_dial(struct wire *wire, int port, bool uses_tls) {
    struct sockaddr_in to = {AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}, {0}};
    wire->fd = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(wire->fd, (struct sockaddr *)&to, sizeof to))
        err(1, "connect");
    setsockopt(wire->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    wire->tls = uses_tls ? shake_hands(wire->fd) : NULL;
    fcntl(wire->fd, F_SETFL, O_NONBLOCK);
}

void wire_close(struct wire *wire) {
    SSL_free(wire->tls);
    close(wire->fd);
    *wire = (struct wire){.fd = -1};
}

static size_t settle(const struct wire *wire, ssize_t result) {
    if (result > 0)
        return (size_t)result;
    int wanted = wire->tls ? SSL_get_error(wire->tls, (int)result) : SSL_ERROR_NONE;
    bool must_wait = wire->tls ? wanted == SSL_ERROR_WANT_READ || wanted == SSL_ERROR_WANT_WRITE
                               : result < 0 && errno == EAGAIN;
    if (!must_wait)
        errx(1, "the server dropped the connection");
    return 0;
}

size_t wire_send(struct wire *wire, const char *bytes, size_t len) {
    if (wire->tls)
        return settle(wire, SSL_write(wire->tls, bytes, (int)len));
    return settle(wire, send(wire->fd, bytes, len, MSG_NOSIGNAL));
}

size_t wire_receive(struct wire *wire, char *out, size_t room, bool keeps) {
    if (wire->tls)
        return settle(wire, SSL_read(wire->tls, out, (int)room));
    return settle(wire, recv(wire->fd, out, room, keeps ? 0 : MSG_TRUNC));
}
