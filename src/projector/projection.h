/* projection.h is the only way in which a projector or a query reaches the metadata. Both are
 * called processors. A processor gets single rows, reads ranges, and declares writes, which are
 * called intents. Its kind decides which families it has the right to get, read and write.
 *
 * Invariants: A call beyond the processor's rights fails, and the transaction fails with it. Gets
 * and reads do not see the intents of the current change. Gets do see the merged writes of earlier
 * changes.
 *
 * Threads: A projection belongs to the thread that runs its processor. */
#pragma once

#include "keys/records/change_record.h"
#include "src/object/change_notice.h"
#include "src/projector/merged_writes.h"

enum processor_kind {
    PROCESSOR_COMMAND, /* An ordinary transaction, which may write anything but views. */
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
    family_set views; /* The only families that it writes, and only if its kind may. */
    /* A synchronous projector has `on_change`, and an asynchronous one `take_change`. */
    bool (*on_change)(struct projection *projection, const struct change_notice *notice,
                      struct error *err);
    bool (*take_change)(struct projection *projection, const struct change_record *change,
                        struct error *err);
    /* An asynchronous projector may feed a queue in place of a view. Commands take rows out of that
     * family too. While it has no row at all, the projector sleeps and holds back no change. */
    family_set queue;
};

struct projection {
    const struct processor *processor;
    struct snapshot *snapshot;
    struct arena *arena;
    struct txn *intents; /* NULL for a query. */

    /* The rest is for an asynchronous projector. */
    const struct merged_writes *merged_writes;
    uint64_t committed_ms; /* Of the change. */
    /* Set when a read fails only because the merged writes touch its range. They are then
     * committed, and the change is run again. */
    bool needs_flush;
    /* Lets one change take several transactions. It is empty at first. As long as the projector
     * leaves a bookmark here, the change is run again with that bookmark. */
    struct slice bookmark;
    struct vault *vault; /* NULL if this node has no master key. A query may have it too. */
};

/* *value is absent if the row is. For a synchronous projector, the transaction commits only if the
 * row has not changed. */
MUST_USE bool projection_get(struct projection *projection, struct slice key, struct slice *value,
                             struct error *err);
/* The range must lie in one family. The caller closes the scan. */
MUST_USE bool projection_read(struct projection *projection, struct key_range range,
                              struct scan **out, struct error *err);

MUST_USE bool projection_set(struct projection *projection, struct slice key, struct slice value,
                             struct error *err);
MUST_USE bool projection_delete(struct projection *projection, struct slice key, struct error *err);
/* These two write without reading the row, so they need no check. An asynchronous projector may not
 * use them, since merged writes hold only sets and deletes. */
MUST_USE bool projection_sum(struct projection *projection, struct slice key,
                             const struct counters *operand, struct error *err);
MUST_USE bool projection_append(struct projection *projection, struct slice feed_key,
                                struct slice value, struct error *err);

/* Fails if a command's own intents are beyond a command's rights. */
MUST_USE bool projection_check_command(const struct txn *txn, struct error *err);
