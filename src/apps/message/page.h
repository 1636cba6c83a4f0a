/* page.h: reads the next messages of a channel.
 * Invariants: A read that goes on from a cursor skips nothing, or fails with ERR_CURSOR_EXPIRED.
 *             An id that is used again names the newer message. */
#pragma once

#include "keys/records/kv_record.h"
#include "src/apps/message/channel.h"

struct page_query {
    /* It starts after one of these. With neither, it starts at the oldest. */
    struct slice after_id;
    uint64_t after_position;
    uint64_t count_max;      /* An atomic batch counts as one. */
    size_t bytes_max;        /* The message that reaches this is the last. */
    struct budget *budget;   /* A large page leases from it. May be NULL. */
    struct slice master_key; /* For the ETags in events. May be absent. */
};

/* A message, or one part of an atomic batch. */
struct message {
    uint64_t position;
    struct slice id; /* Followed by a NUL. */
    enum message_kind kind;
    struct slice text;
    const struct enqueued *enqueued; /* For that kind. The text is its payload in base64. */
    size_t part;
    size_t stored_bytes; /* Of the whole batch. */
};

/* Zeroed, it is empty. It must not move. */
struct page {
    struct arena arena;
    struct lease lease;
    uint64_t start_position;
    GArray *messages; /* Of struct message. */
    uint64_t count;   /* An atomic batch counts as one. */
};

void page_release(struct page *page);
#define AUTO_PAGE AUTO(page_release) struct page

static inline const struct message *page_at(const struct page *page, size_t index) {
    return &g_array_index(page->messages, struct message, index);
}

/* NULL if it is empty. */
const struct message *page_last(const struct page *page);

/* Both replace what *out holds. The channel must be from the same snapshot. */
MUST_USE bool page_read(struct snapshot *snapshot, const struct channel *channel,
                        const struct page_query *query, struct page *out, struct error *err);
/* From this node's state as it is now. On a channel that is read once, it deletes what it returns.
 */
MUST_USE bool page_take(struct cluster *cluster, const struct channel *channel,
                        const struct page_query *query, struct page *out, struct error *err);
