/* messages.h: libraft's messages as the body of a NOTICE_RAFT. */
#pragma once

#include "raft/log/journal.h"
#include "src/base/arena.h"

/* libraft says only which entries and which snapshot to send. The journal supplies them. */
void message_encode(const struct raft_message *message, const struct journal *journal,
                    GString *out);

struct incoming {
    struct raft_message message; /* Its entries borrow from the body and from the arena. */
    struct slice group;          /* Of a snapshot, whose `conf` is left empty. */
};

MUST_USE bool message_decode(uint64_t from, struct slice body, struct arena *arena,
                             struct incoming *out);
