/* channel.h reads and writes the rows that describe a channel: its record, which holds its
 * settings, its floor, and how far its webhook has got. A function named "require" also adds a
 * check to the decision's transaction, so that it commits only if the row has not changed.
 *
 * Invariants: Every transaction that appends to a channel checks the channel's record, so no
 * message arrives after a delete. The floor row lasts until all the channel's other rows are
 * deleted.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/channel_record.h"
#include "src/object/objects.h"

enum {
    CHANNELS_MAX = 1000,
    CHANNEL_NAME_MAX = 80,
    WEBHOOKS_MAX = 100,
};

struct channel {
    struct slice name;
    struct channel_record record;
    struct slice scope;
};

struct slice channel_record_key(struct arena *arena, struct slice name);
/* Fails with ERR_NO_SUCH_CHANNEL if the value is absent. */
MUST_USE bool channel_decode(struct slice name, struct slice value, struct arena *arena,
                             struct channel *out, struct error *err);
/* Fails with ERR_NO_SUCH_CHANNEL unless the channel exists and has this generation. A generation of
 * 0 matches any. */
MUST_USE bool channel_find(struct snapshot *snapshot, struct slice name, uint64_t generation,
                           struct arena *arena, struct channel *out, struct error *err);
/* Like channel_find, and the transaction commits only if the record has not changed. */
MUST_USE bool channel_require(struct decision *decision, struct slice name, uint64_t generation,
                              struct channel *out, struct error *err);
/* These two read the channel again for a client whose token was checked against `admitted`. They
 * fail if the channel has been deleted or given another token since. */
MUST_USE bool channel_find_again(struct snapshot *snapshot, const struct channel *admitted,
                                 struct arena *arena, struct channel *out, struct error *err);
MUST_USE bool channel_require_again(struct decision *decision, const struct channel *admitted,
                                    struct channel *out, struct error *err);
void channel_write(struct decision *decision, const struct channel *channel);
/* Lists all channels in order of name. The array is in the arena. */
MUST_USE bool channel_list(struct snapshot *snapshot, struct arena *arena, struct channel **out,
                           size_t *count, struct error *err);

/* A channel takes the events of buckets that belong to its own owner or to root. */
bool channel_takes_events_of(const struct channel *channel, struct slice bucket_owner);

MUST_USE bool channel_read_floor(struct snapshot *snapshot, struct slice scope, struct arena *arena,
                                 struct channel_floor *out, struct error *err);
/* Like channel_read_floor, and the transaction commits only if the floor has not changed. */
MUST_USE bool channel_require_floor(struct decision *decision, struct slice scope,
                                    struct channel_floor *out, struct error *err);
void channel_write_floor(struct decision *decision, struct slice scope,
                         const struct channel_floor *floor);
/* Reads the last position in any deleted channel of this name, or 0. A cursor at or below it is not
 * for the present channel. The position is recorded from format level 2 on. */
MUST_USE bool channel_read_former_end(struct snapshot *snapshot, struct slice name, uint64_t *out,
                                      struct error *err);
/* Records the channel's last position. Call this in the transaction that deletes the channel. */
MUST_USE bool channel_write_former_end(struct decision *decision, const struct channel *channel,
                                       struct error *err);
/* Reads the mark after which the channel's webhook resumes. It is never below the floor. */
MUST_USE bool channel_read_delivered(struct snapshot *snapshot, const struct channel *channel,
                                     struct feed_mark *out, struct error *err);
/* Reads when the oldest message that the webhook has not taken was written, or 0. */
MUST_USE bool channel_read_undelivered_ms(struct snapshot *snapshot, const struct channel *channel,
                                          uint64_t *out, struct error *err);

/* An atomic batch counts as one message. */
struct channel_totals {
    uint64_t messages;
    uint64_t bytes;
    uint64_t appended;    /* Since the channel was created. */
    uint64_t undelivered; /* 0 without a webhook. */
};

MUST_USE bool channel_read_totals(struct snapshot *snapshot, const struct channel *channel,
                                  struct channel_totals *out, struct error *err);
