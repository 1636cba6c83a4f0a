/* origin.h identifies the store that made a backup, so that each store prunes only its own backups.
 *
 * A restore or a recovery gives a store a new cluster id. A copy of a data folder keeps every id,
 * so it is recognised by the fingerprints of its folders. A snapshot that was put back in place is
 * recognised because its log has gone backwards.
 *
 * Invariants: In case of doubt a store gets a new origin. That can waste disk, but never loses a
 * backup.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/roster.h"

enum {
    ORIGIN_UNKNOWN = 0,
    ORIGIN_SOURCE_SIZE = 256,
};

/* A store as it was at one of its backups. A zeroed origin is unknown. */
struct origin {
    uint64_t id; /* The same in all backups of that store. */
    uint64_t lineage;
    uint64_t cluster_id;
    uint64_t applied_index;
    size_t folder_count;
    uint64_t folders[MEMBERS_MAX];   /* The fingerprints of its members' data folders. */
    char source[ORIGIN_SOURCE_SIZE]; /* For people: the host and folder of the node, as UTF-8. */
    uint64_t taken_ms;               /* Ties this origin to its backup, whose id may be reused. */
};

struct slice origin_encode(struct arena *arena, const struct origin *origin);
MUST_USE bool origin_decode(struct slice value, struct origin *out, struct error *err);

/* Returns whether both describe the same store, and `later` is no older than `earlier`. It does no
 * I/O. */
bool origin_continues(const struct origin *earlier, const struct origin *later);

/* Returns a number that identifies the folder. It survives a restart and a reboot, but differs for
 * a copy, and for a snapshot that is mounted elsewhere. It is 0 only if the folder cannot be
 * examined. */
uint64_t origin_fingerprint(const char *data_folder);

struct origin_name {
    char text[sizeof "0123456789abcdef"];
};

/* The id in hex, or "unknown". */
struct origin_name origin_name(uint64_t id);
MUST_USE bool origin_parse_name(struct slice text, uint64_t *id);
