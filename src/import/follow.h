/* follow.h brings each key that the source's events name, beside the passes, and says when the next
 * pass is due.
 *
 * Invariants: At most FOLLOW_KEYS_MAX keys wait. Whatever an event may have missed or failed at
 * makes a pass due, so nothing depends on the events.
 *
 * Threads: It has threads of its own. The pass's thread calls these functions. */
#pragma once

#include "src/import/job/run.h"

enum {
    FOLLOW_KEYS_MAX = 50000
};

struct follower;

/* Returns NULL if it gets no threads. The functions below accept that, and passes then do it all.
 */
struct follower *follower_start(struct import_run *run);
/* The run must have been told to stop. */
void follower_end(struct follower *follower);
/* Lets events act on this bucket, or with a generation of 0 no longer. */
void follower_set_bucket(struct follower *follower, struct slice name,
                         const struct import_bucket *bucket);
/* Rests after a pass that took this long. Returns false if the run is told to stop. */
bool follower_await_pass(const struct import_run *run, struct follower *follower, uint64_t pass_ms);
