/* channel.h: channels, their settings and their totals.
 * Invariants: Whatever appends to a channel checks its record, so nothing arrives after a delete.
 *             Its floor row lasts until all its other rows are cleared.
 * Threads:    Any. Every operation may block on the log. */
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
/* Fails with ERR_NO_SUCH_CHANNEL unless it is of that generation, which is 0 for any. */
MUST_USE bool channel_find(struct snapshot *snapshot, struct slice name, uint64_t generation,
                           struct arena *arena, struct channel *out, struct error *err);
/* The same, and the commit depends on the channel's staying as it is. */
MUST_USE bool channel_require(struct decision *decision, struct slice name, uint64_t generation,
                              struct channel *out, struct error *err);
/* Of a channel that a client was let into. They fail if it is gone, or has another token by now. */
MUST_USE bool channel_find_again(struct snapshot *snapshot, const struct channel *admitted,
                                 struct arena *arena, struct channel *out, struct error *err);
MUST_USE bool channel_require_again(struct decision *decision, const struct channel *admitted,
                                    struct channel *out, struct error *err);
void channel_write(struct decision *decision, const struct channel *channel);
/* All of them, in order of name, in the arena. */
MUST_USE bool channel_list(struct snapshot *snapshot, struct arena *arena, struct channel **out,
                           size_t *count, struct error *err);

bool channel_takes_events_of(const struct channel *channel, struct slice bucket_owner);

MUST_USE bool channel_read_floor(struct snapshot *snapshot, struct slice scope, struct arena *arena,
                                 struct channel_floor *out, struct error *err);
/* The same, and the commit depends on it. */
MUST_USE bool channel_require_floor(struct decision *decision, struct slice scope,
                                    struct channel_floor *out, struct error *err);
void channel_write_floor(struct decision *decision, struct slice scope,
                         const struct channel_floor *floor);
/* The last position in any deleted channel of that name, or 0. A cursor up to it is not for the
 * present one. It is kept from format 2 on. */
MUST_USE bool channel_read_former_end(struct snapshot *snapshot, struct slice name, uint64_t *out,
                                      struct error *err);
/* For the transaction that deletes the channel. */
MUST_USE bool channel_write_former_end(struct decision *decision, const struct channel *channel,
                                       struct error *err);
/* Where its webhook goes on: never below the floor. */
MUST_USE bool channel_read_delivered(struct snapshot *snapshot, const struct channel *channel,
                                     struct feed_mark *out, struct error *err);

/* An atomic batch counts as one message. */
struct channel_totals {
    uint64_t messages;
    uint64_t bytes;
    uint64_t appended;    /* Since it was created. */
    uint64_t undelivered; /* 0 without a webhook. */
};

MUST_USE bool channel_read_totals(struct snapshot *snapshot, const struct channel *channel,
                                  struct channel_totals *out, struct error *err);
