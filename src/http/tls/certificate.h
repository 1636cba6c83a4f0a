/* certificate.h holds a listener's TLS certificate, and reloads it when its two files change.
 *
 * Invariants: There is always a key pair that works. If the files do not make a valid pair, the
 * error is logged once and the old pair stays in use.
 *
 * Threads: Any thread may use a certificate. A background thread polls the files. */
#pragma once

#include <stdatomic.h>

#include "src/http/tls/key_pair.h"

struct certificate;

struct pem_paths {
    const char *chain;
    const char *key;
};

/* Setting *must_reload makes the background thread load the files, changed or not. The flag and the
 * paths must outlive the certificate. */
MUST_USE bool certificate_open(struct pem_paths paths, atomic_bool *must_reload,
                               struct certificate **out, struct error *err);
/* Accepts a pointer to NULL. */
void certificate_close_at(struct certificate **certificate);

/* Returns a new reference, which the caller drops with key_pair_unref. */
struct key_pair *certificate_current(struct certificate *certificate);
/* If `certificate` is NULL, the metric is declared without a sample. */
void certificate_write_metrics(struct certificate *certificate, GString *out);
