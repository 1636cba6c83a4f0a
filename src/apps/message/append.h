/* append.h appends a batch of messages to a channel, in one transaction.
 *
 * Threads: Any thread may append. The call blocks until the transaction has committed. */
#pragma once

#include "src/apps/message/channel.h"

enum {
    MESSAGE_BYTES_MAX = 1 * MIB,
    BATCH_MESSAGES_MAX = 10000,
};

struct message_batch {
    const struct slice *texts;
    size_t count;
    bool is_atomic; /* The texts are stored as one message with several parts. */
    const struct slice *ids;
    size_t id_count; /* 0, or one for each message. */
};

/* Skips a message whose id is already in the channel, or earlier in the batch. *saved is the number
 * of messages that were appended. */
MUST_USE bool channel_append(const struct objects *objects, const struct channel *channel,
                             const struct message_batch *batch, size_t *saved, struct error *err);
/* Adds one message to the decision, which must have required the channel. */
void channel_add_text(struct decision *decision, const struct channel *channel, struct slice text);
MUST_USE bool batch_check_count(size_t count, struct error *err);
