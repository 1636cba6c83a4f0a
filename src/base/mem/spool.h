/* spool.h buffers bytes that wait for a client: a body until enough of it has arrived, or a reply
 * until the client has read it. The bytes stay in memory while the budget can spare it, and
 * otherwise go to a spill file. A spool that needs memory moves to disk other spools that have held
 * theirs for over a second.
 *
 * Invariants: Appending never waits for memory, and allocates at most a few times the size of the
 * bytes. A spill file is encrypted and authenticated with a key that only its spool has.
 *
 * Threads: Only one thread at a time may use a spool. */
#pragma once

#include "src/base/mem/budget.h"
#include "src/base/mem/slab.h"

enum {
    /* A spool of up to this size stays in memory, even if it gets no lease. */
    SPOOL_FREE_BYTES = 16 * KIB,
    SPOOL_SLOW_MS = SECOND_MS,
};

struct spool;

struct spool *spool_new(struct budget *budget);
/* Accepts NULL. */
void spool_free(struct spool *spool);
typedef struct spool spool_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spool_t, spool_free)

/* `size_max` is the most that the spool will come to hold. Appending fails only if the bytes must
 * go to disk and the disk refuses them. After any call on a spool has failed, only spool_free may
 * follow. */
MUST_USE bool spool_append(struct spool *spool, struct slice bytes, size_t size_max,
                           struct error *err);
/* Returns the number of bytes that have not been read. */
size_t spool_size(struct spool *spool);
bool spool_is_on_disk(struct spool *spool);

/* Waits for a lease of `memory` bytes, which include what the spool has leased already, and hands
 * the spool's contents and the lease to the caller. The spool is then empty, and can be filled
 * again. */
MUST_USE bool spool_take(struct spool *spool, size_t memory, struct slab *out, struct lease *lease,
                         struct error *err);
/* As spool_take, into a new string. */
MUST_USE bool spool_take_string(struct spool *spool, size_t memory, GString **out,
                                struct lease *lease, struct error *err);
/* Reads up to `room` bytes, and sets *len to 0 at the end. Nothing may be appended afterwards.
 * Damage to the spill file is detected only by the read of the last bytes. */
MUST_USE bool spool_read(struct spool *spool, char *out, size_t room, size_t *len,
                         struct error *err);
