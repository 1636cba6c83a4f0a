/* wire.h: the load generator's connection to a port on 127.0.0.1, plain or with TLS. Only dialling
 * blocks, and any failure ends the program. */
#pragma once

#include <openssl/ssl.h>
#include <stdbool.h>

struct wire {
    int fd; /* -1 once it is closed. */
    SSL *tls;
};

/* The certificate is not checked: the benchmark has just made it. */
void wire_dial(struct wire *wire, int port, bool uses_tls);
void wire_close(struct wire *wire);
/* Both return 0 if they would have to wait. Without `keeps`, `out` may stay as it is. */
size_t wire_send(struct wire *wire, const char *bytes, size_t len);
size_t wire_receive(struct wire *wire, char *out, size_t room, bool keeps);
