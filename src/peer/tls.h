/* tls.h sets up TLS 1.3 for connections between nodes, with a pre-shared key that is derived from
 * the cluster secret.
 *
 * Invariants: A handshake succeeds only if both sides share a secret. There are no certificates.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include <openssl/ssl.h>

#include "src/base/error.h"

struct tls;

struct tls *tls_new(const char *secret);
/* Makes the secret that a rotation replaces work too. Call it before the first session. */
void tls_add_old_secret(struct tls *tls, const char *secret);
size_t tls_secret_count(const struct tls *tls);
/* A few bits that tell the secret at this position from another. They are above 1. */
uint64_t tls_secret_id(const struct tls *tls, size_t position);
/* Accepts NULL. */
void tls_free(struct tls *tls);

/* A dialer offers one secret. The current one is at position 0. */
SSL *tls_dial(struct tls *tls, int fd, size_t position);
SSL *tls_accept(struct tls *tls, int fd);
/* Fills `err` with the reason why this thread's last OpenSSL call failed. The code is
 * ERR_ACCESS_DENIED if the two nodes' secrets differ. */
void tls_explain(struct error *err);
