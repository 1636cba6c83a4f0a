/* key_pair.h parses a certificate chain and its private key for use in TLS sessions. A pair is
 * reference-counted, so a connection keeps its own while the certificate is reloaded.
 *
 * Invariants: The key is that of the first certificate. A pair never changes.
 *
 * Threads: Any thread may use a pair. */
#pragma once

#include "src/base/error.h"
#include "src/base/slice.h"

/* TLS 1.3, and of 1.2 the suites with forward secrecy and authenticated encryption. The quickest
 * cipher comes first. */
#define TLS_PRIORITIES \
    "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2:-RSA:-MAC-ALL:+AEAD:" \
    "-CIPHER-ALL:+AES-128-GCM:+AES-256-GCM:+CHACHA20-POLY1305:%SERVER_PRECEDENCE"

struct key_pair;

struct pem_file {
    const char *path; /* For error messages. */
    struct slice text;
};

MUST_USE bool key_pair_parse(struct pem_file chain, struct pem_file key, struct key_pair **out,
                             struct error *err);
struct key_pair *key_pair_ref(struct key_pair *pair);
/* Accepts NULL. */
void key_pair_unref(struct key_pair *pair);

/* When the first certificate expires. */
uint64_t key_pair_expiry_ms(const struct key_pair *pair);
/* Makes a GnuTLS session use the pair. Call this before the handshake, and keep a reference until
 * the connection is closed. */
void key_pair_present(const struct key_pair *pair, void *session);
