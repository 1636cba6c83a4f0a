/* messages.h encodes libraft's messages as the body of a NOTICE_RAFT, and decodes them.
 *
 * Threads: These functions keep no state. Encoding reads the journal, so it needs the lock that
 * guards the journal. */
#pragma once

#include "raft/log/journal.h"
#include "src/base/arena.h"

/* libraft says only which entries and which snapshot to send. The journal supplies them. */
void message_encode(const struct raft_message *message, const struct journal *journal,
                    GString *out);

struct incoming {
    struct raft_message message; /* Its entries borrow from the body and from the arena. */
    /* A snapshot's encoded group. The message's `conf` is left empty. */
    struct slice group;
};

MUST_USE bool message_decode(uint64_t from, struct slice body, struct arena *arena,
                             struct incoming *out);
