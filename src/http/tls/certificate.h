/* certificate.h: a listener's TLS certificate, which follows its two files.
 * Invariants: There is always a pair that works. Files that do not make one are logged, once, and
 *             change nothing.
 * Threads:    Any. A thread of its own reads the files. */
#pragma once

#include <stdatomic.h>

#include "src/http/tls/key_pair.h"

struct certificate;

struct pem_paths {
    const char *chain;
    const char *key;
};

/* Setting *must_reload has the files loaded, changed or not. It and the paths must outlive the
 * certificate. */
MUST_USE bool certificate_open(struct pem_paths paths, atomic_bool *must_reload,
                               struct certificate **out, struct error *err);
/* Accepts a pointer to NULL. */
void certificate_close_at(struct certificate **certificate);

/* A new reference. */
struct key_pair *certificate_current(struct certificate *certificate);
/* With NULL, the family has no sample. */
void certificate_write_metrics(struct certificate *certificate, GString *out);
