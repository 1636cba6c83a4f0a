/* key_pair.h: a certificate chain and its private key, parsed for TLS sessions.
 * Invariants: The key is that of the first certificate. A pair never changes.
 * Threads:    Any. */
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
    const char *path; /* For messages. */
    struct slice text;
};

MUST_USE bool key_pair_parse(struct pem_file chain, struct pem_file key, struct key_pair **out,
                             struct error *err);
struct key_pair *key_pair_ref(struct key_pair *pair);
/* Accepts NULL. */
void key_pair_unref(struct key_pair *pair);

/* When the first certificate ends. */
uint64_t key_pair_expiry_ms(const struct key_pair *pair);
/* To a GnuTLS session, before its handshake. Keep a reference until the connection is closed. */
void key_pair_present(const struct key_pair *pair, void *session);
