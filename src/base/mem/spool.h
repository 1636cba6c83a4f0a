/* spool.h: bytes that wait for a client: a body until enough of it has arrived, or a reply until it
 * has been read. They lie in memory while the budget can spare it, and else in a file without a
 * name. Whoever needs memory moves the spools that have had theirs for over a second to the disk.
 * Invariants: Adding bytes never waits for memory, and takes a few times their size at most.
 *             A file is encrypted and authenticated by a key that only its spool has.
 * Threads:    One at a time for a spool. */
#pragma once

#include "src/base/mem/budget.h"
#include "src/base/mem/slab.h"

enum {
    /* A spool of this size stays in memory, leased or not. */
    SPOOL_FREE_BYTES = 16 * KIB,
    SPOOL_SLOW_MS = SECOND_MS,
};

struct spool;

struct spool *spool_new(struct budget *budget);
/* Accepts NULL. */
void spool_free(struct spool *spool);
typedef struct spool spool_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spool_t, spool_free)

/* `size_max` is the most that the spool will come to hold. It fails only if the bytes need the
 * disk, and that refuses them. Only spool_free may follow a failure of any call. */
MUST_USE bool spool_append(struct spool *spool, struct slice bytes, size_t size_max,
                           struct error *err);
/* Of what has not been read. */
size_t spool_size(struct spool *spool);
bool spool_is_on_disk(struct spool *spool);

/* Waits for a lease of `memory` bytes, which include the spool's own, and hands those over. The
 * spool is then empty, and can be filled again. */
MUST_USE bool spool_take(struct spool *spool, size_t memory, struct slab *out, struct lease *lease,
                         struct error *err);
/* As spool_take, into a new string. */
MUST_USE bool spool_take_string(struct spool *spool, size_t memory, GString **out,
                                struct lease *lease, struct error *err);
/* Gives the next bytes, and none at the end. Nothing may be added afterwards. Damage to the file
 * fails the read of the last bytes. */
MUST_USE bool spool_read(struct spool *spool, char *out, size_t room, size_t *len,
                         struct error *err);
