/* search.h finds entries in the audit trail, the newest first, a page at a time. There is no index,
 * since every write would pay for one.
 *
 * Invariants: A page reads and returns a bounded number of entries, so it may be empty although
 * more follow. The pages of a search never repeat an entry, and miss only those trimmed meanwhile.
 *
 * Threads: Any thread may search. A search takes no lock. */
#pragma once

#include <jansson.h>

#include "src/trail/state.h"

enum {
    TRAIL_PAGE_ENTRIES_MAX = 1000,
};

/* An entry must meet every condition. An absent text sets none. */
struct trail_query {
    struct slice bucket;
    struct slice key;
    struct slice prefix; /* Of the key. */
    struct slice user;   /* A name or an id. */
    struct slice access_key;
    struct slice text; /* Occurs in any field. */
    uint64_t since_ms;
    uint64_t until_ms; /* Entries of this time are left out. */
    uint64_t limit;
    struct slice cursor; /* From the page before. */
};

/* Appends to `entries`. *cursor is in the arena, and is NULL after the last page. */
MUST_USE bool trail_search(struct snapshot *snapshot, const struct trail_query *query,
                           struct arena *arena, json_t *entries, const char **cursor,
                           struct error *err);
