/* minio_import.h turns MinIO's export into entries that adoption.h can store, hands them over in
 * the order of their dependencies, and reports what came and what did not. It does no I/O.
 *
 * Invariants: An entry is handed over only if all that it depends on has come, since a missing
 * policy could hold a Deny. The report has no secret.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/base/arena.h"
#include "src/iam/import/minio_export.h"

struct import_answer {
    /* "created", "unchanged" or "replaced", or NULL if this one entry is refused. */
    const char *outcome;
    const char *refusal;
};

struct import_target {
    /* `kind` is "policy", "group", "user" or "key". The answer's text goes into the arena. A
     * failure ends the import. */
    bool (*store)(void *context, const char *kind, json_t *entry, struct arena *arena,
                  struct import_answer *out, struct error *err);
    void *context;
    /* MinIO's root user, which an export does not name. Its service accounts have all rights. */
    const char *root;
};

/* `files` must have passed minio_export_check. The caller frees *report, even after a failure.
 * *is_whole says that all came, with all of its rights. */
MUST_USE bool minio_import(json_t *files, const struct import_target *target, json_t **report,
                           bool *is_whole, struct error *err);
