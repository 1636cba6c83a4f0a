/* projection.h: the only way in which a processor reaches the state: it gets rows, reads ranges and
 * declares intents, each as far as its rights go.
 * Invariants: A call beyond them fails, and the transaction with it.
 *             Gets and reads do not see the intents of the current change. Gets see the bundle. */
#pragma once

#include "keys/records/change_record.h"
#include "src/object/change_notice.h"
#include "src/projector/merged_writes.h"

enum processor_kind {
    PROCESSOR_COMMAND,
    PROCESSOR_QUERY,
    PROCESSOR_SYNC,  /* Adds intents to the command's own transaction. */
    PROCESSOR_ASYNC, /* Follows the change log. */
    PROCESSOR_KINDS
};

/* Bit n stands for family n. */
typedef uint64_t family_set;
#define FAMILY_BIT(family) ((family_set)1 << (family))

struct rights {
    family_set gets;
    family_set reads;
    family_set writes;
};

extern const struct rights kind_rights[PROCESSOR_KINDS];

struct projection;

struct processor {
    const char *name;
    enum processor_kind kind;
    family_set views; /* It writes these alone, and only if its kind may. */
    /* A projector has one of these, by its kind. */
    bool (*on_change)(struct projection *projection, const struct change_notice *change_notice,
                      struct error *err);
    bool (*take_change)(struct projection *projection, const struct change_record *change,
                        struct error *err);
};

struct projection {
    const struct processor *processor;
    struct snapshot *snapshot;
    struct arena *arena;
    struct txn *intents; /* NULL for a query. */

    /* For an asynchronous projector. */
    const struct merged_writes *merged_writes;
    bool needs_flush; /* A read has failed for this reason alone. The change is run again. */
    /* It is empty at first. While the projector leaves one, the change is run again with it. */
    struct slice bookmark;
};

/* *value is absent if the row is. A synchronous projector's commit depends on the row. */
MUST_USE bool projection_get(struct projection *projection, struct slice key, struct slice *value,
                             struct error *err);
/* The range must lie in one family. The caller closes the scan. */
MUST_USE bool projection_read(struct projection *projection, struct key_range range,
                              struct scan **out, struct error *err);

MUST_USE bool projection_set(struct projection *projection, struct slice key, struct slice value,
                             struct error *err);
MUST_USE bool projection_delete(struct projection *projection, struct slice key, struct error *err);
/* These two need no get, and so no check. A bundle cannot hold them. */
MUST_USE bool projection_sum(struct projection *projection, struct slice key,
                             const struct counters *operand, struct error *err);
MUST_USE bool projection_append(struct projection *projection, struct slice feed_key,
                                struct slice value, struct error *err);

/* Fails if a command's own intents are beyond a command's rights. */
MUST_USE bool projection_check_command(const struct txn *txn, struct error *err);
