/* catalog.h: the backups of an archive with their origins, and which of them a store may delete.
 * Invariants: A backup is surplus only if it has the store's own origin, or one that the operator
 *             has named. The newest is never surplus. Only catalog_load does any I/O. */
#pragma once

#include "src/backup/archive.h"

struct catalog_entry {
    uint64_t id;
    struct origin origin;
    bool is_readable; /* If not, the next three are 0. */
    uint64_t taken_ms;
    uint64_t missing_bytes;
    enum format_level format;
    struct error problem; /* Why it is not readable. */
    bool is_surplus;
};

/* Zeroed, it is empty. */
struct catalog {
    size_t count;
    struct catalog_entry *entries; /* The oldest first. */
};

void catalog_release(struct catalog *catalog);
#define AUTO_CATALOG AUTO(catalog_release) struct catalog

/* A damaged file is no failure. */
MUST_USE bool catalog_load(const struct archive *archive, struct catalog *out, struct error *err);

/* The origin, as of its last backup, that `store` continues. NULL if there is none. */
const struct origin *catalog_find_origin(const struct catalog *catalog, const struct origin *store);
size_t catalog_count_origin(const struct catalog *catalog, uint64_t origin_id);

enum {
    NAMED_ORIGINS_MAX = 64
};

struct retention_policy {
    uint64_t keep; /* 0 for all. */
    size_t named_count;
    uint64_t named[NAMED_ORIGINS_MAX]; /* Other origins that may be pruned. */
};

/* Marks the surplus, for the store that made the newest backup. Its own backups take the places
 * first, and the newest of the named origins get those that are left. */
void catalog_mark_surplus(struct catalog *catalog, const struct retention_policy *policy);
bool catalog_has_surplus(const struct catalog *catalog);
/* Those that are not known to be of the store that made the newest. */
size_t catalog_count_foreign(const struct catalog *catalog);
