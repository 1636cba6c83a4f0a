/* catalog.h lists the backups of an archive with their origins, and decides which of them are
 * surplus under --keep. prune.h then deletes those.
 *
 * Invariants: A backup is surplus only if it has the store's own origin, or an origin that the
 * operator has named. The newest backup is never surplus. Only catalog_load does any I/O.
 *
 * Threads: A catalog belongs to one thread. */
#pragma once

#include "src/backup/archive.h"

struct catalog_entry {
    uint64_t id;
    struct origin origin;
    bool is_readable; /* If false, the next three fields are 0. */
    uint64_t taken_ms;
    uint64_t missing_bytes;
    enum format_level format;
    struct error problem; /* Why it is not readable. */
    bool is_surplus;
};

/* A zeroed catalog is empty. */
struct catalog {
    size_t count;
    struct catalog_entry *entries; /* The oldest first. */
};

void catalog_release(struct catalog *catalog);
#define AUTO_CATALOG AUTO(catalog_release) struct catalog

/* A damaged record does not fail the call. Its entry is marked as not readable. */
MUST_USE bool catalog_load(const struct archive *archive, struct catalog *out, struct error *err);

/* Finds the origin that `store` continues (see origin_continues), and returns it as of its last
 * backup. Returns NULL if there is none. */
const struct origin *catalog_find_origin(const struct catalog *catalog, const struct origin *store);
size_t catalog_count_origin(const struct catalog *catalog, uint64_t origin_id);

enum {
    NAMED_ORIGINS_MAX = 64
};

struct retention_policy {
    uint64_t keep; /* How many backups to keep, or 0 for all. */
    size_t named_count;
    uint64_t named[NAMED_ORIGINS_MAX]; /* Other origins that may be pruned. */
};

/* Marks the backups beyond policy->keep as surplus, on behalf of the store that made the newest.
 * That store's own backups are kept first. If they are fewer than the limit, the newest backups of
 * the named origins fill it. */
void catalog_mark_surplus(struct catalog *catalog, const struct retention_policy *policy);
bool catalog_has_surplus(const struct catalog *catalog);
/* Counts the backups that are not known to come from the store that made the newest. */
size_t catalog_count_foreign(const struct catalog *catalog);
