/* tls.h sets up TLS 1.3 for connections between nodes, with a pre-shared key that is derived from
 * the cluster secret.
 *
 * Invariants: A handshake succeeds only if both sides have the secret. There are no certificates.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include <openssl/ssl.h>

#include "src/base/error.h"

struct tls;

struct tls *tls_new(const char *secret);
/* Accepts NULL. */
void tls_free(struct tls *tls);

SSL *tls_session(struct tls *tls, int fd, bool is_dialer);
/* Fills `err` with the reason why this thread's last OpenSSL call failed. The code is
 * ERR_ACCESS_DENIED if the two nodes' secrets differ. */
void tls_explain(struct error *err);
