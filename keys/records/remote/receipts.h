/* receipts.h defines the two lists that replication keeps in a version's manifest. A receipt says
 * that one destination has the version, and with which tags and lock. The features are the lowest
 * hashes of the version's chunks, by which a near-copy finds it.
 *
 * Invariants: Decoded slices borrow from the list. A receipt that cannot be read counts as absent,
 * so its version is sent again.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/attributes.h"
#include "src/base/arena.h"

enum {
    FEATURES_MAX = 8,
    FEATURE_BYTES = 8,
};

struct receipt {
    uint64_t destination; /* Its id, or 0 in a receipt that is absent. */
    uint64_t tags_digest; /* Each digest is 0 if there is nothing to keep. */
    uint64_t lock_digest;
    struct slice remote_id; /* The copy's version id, if a server other than Talus has given one. */
};

/* Returns the receipt of a copy that has all of these attributes. */
struct receipt receipt_for(uint64_t destination, const struct attributes *attributes);
bool receipt_is_current(const struct receipt *receipt, const struct attributes *attributes);

void receipts_add(GString *list, const struct receipt *receipt);
struct receipt receipts_find(struct slice list, uint64_t destination);
/* Returns receipts that vouch for no tags. A sender may store new tags at a copy and crash before
 * it says so, and the old receipt would look right again if the old tags came back. */
struct slice receipts_forget_tags(struct arena *arena, struct slice list);

size_t features_count(struct slice features);
uint64_t feature_at(struct slice features, size_t position);
/* Returns the first eight bytes of a hash, as a number. */
uint64_t feature_of(struct slice hash);
