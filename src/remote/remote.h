/* remote.h adds, finds, lists and removes remotes: the other S3 servers that Talus imports from or
 * replicates to.
 *
 * Invariants: A remote's URL never changes, so what is recorded under its serial stays true of one
 * server. No error repeats a secret key, or a URL that may hold one.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/remote/remote_record.h"
#include "src/object/objects.h"

enum {
    REMOTES_MAX = 100,
    REMOTE_TEXT_BYTES_MAX = 255, /* Of the URL, and of each key. */
    REMOTE_REGION_BYTES_MAX = 63,
    REMOTE_AUTHORITY_BYTES_MAX = 32 * KIB,
};

struct remote {
    struct slice name;
    struct remote_record record;
};

struct slice remote_key(struct arena *arena, struct slice name);
bool remote_region_is_valid(struct slice region);

/* Fails with ERR_NO_SUCH_REMOTE. */
MUST_USE bool remote_find(struct snapshot *snapshot, struct slice name, struct arena *arena,
                          struct remote *out, struct error *err);
/* Appends a struct remote for each, in order of name. Their slices are in the arena. */
MUST_USE bool remote_list(struct snapshot *snapshot, struct arena *arena, GArray *out,
                          struct error *err);

/* Fills in the serial and the time, and brings the URL into its stored form. If the remote exists
 * with the same URL, the rest replaces what it has. */
MUST_USE bool remote_add(const struct objects *objects, struct arena *arena, struct remote *remote,
                         struct error *err);
/* Fails with ERR_REMOTE_CONFLICT while a bucket replicates to it. */
MUST_USE bool remote_remove(const struct objects *objects, struct slice name, struct error *err);
