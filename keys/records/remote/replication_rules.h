/* replication_rules.h defines a bucket's replication rules as they are stored, and decides which
 * versions they send to which destination.
 *
 * Invariants: Decoded slices borrow from the document. Replicas, and the delete markers of
 * lifecycle rules, are sent nowhere.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/object_record.h"
#include "keys/records/remote/receipts.h"

enum {
    REPLICATION_RULES_MAX = 1000,
    REPLICATION_RULES_BYTES_MAX = 256 * KIB,
    DESTINATIONS_MAX = 16,
};

/* A bucket at the remote. */
struct destination {
    uint64_t id; /* Receipts name it. It lasts for as long as the rules keep the destination. */
    struct slice bucket;
};

struct replication_rule {
    struct slice id;
    bool is_enabled;
    uint64_t priority;
    bool has_prefix; /* The client has stated one, even if it is empty. */
    struct slice prefix;
    struct slice tags; /* A pair list. */
    bool sends_markers;
    bool states_existing;       /* The client has stated <ExistingObjectReplication>. */
    size_t destination;         /* A position among the destinations. */
    struct slice storage_class; /* Empty if the rule names none. */
};

struct replication_rules {
    struct slice remote;
    uint64_t remote_serial;
    bool is_by_root;  /* The rules then need no allowance. */
    bool has_filters; /* They are in the second version of the schema. */
    size_t destination_count;
    struct destination destinations[DESTINATIONS_MAX];
    size_t count; /* 0 if the bucket has no rules. */
    struct replication_rule *list;
};

struct slice replication_rules_encode(struct arena *arena, const struct replication_rules *rules);
/* An absent document decodes as no rules. */
MUST_USE bool replication_rules_decode(struct slice document, struct arena *arena,
                                       struct replication_rules *out, struct error *err);

/* Returns the rule by which the version belongs at that destination, or NULL. */
const struct replication_rule *replication_rule_for(const struct replication_rules *rules,
                                                    size_t destination, struct slice key,
                                                    const struct manifest *version);
/* Whether the version belongs at that destination, and is missing or out of date there. */
bool replication_is_owed(const struct replication_rules *rules, size_t destination,
                         struct slice key, const struct manifest *version);
bool replication_is_owed_anywhere(const struct replication_rules *rules, struct slice key,
                                  const struct manifest *version);
