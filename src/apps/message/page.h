/* page.h reads a page of a channel's messages, for HTTP clients and for webhooks. A reader's cursor
 * is the id or the position of the last message that it has seen.
 *
 * Invariants: A read that continues from a cursor skips no message, or else fails with
 * ERR_CURSOR_EXPIRED. An id that has been reused names the newer message.
 *
 * Threads: Any thread may read. One thread at a time may use a page. */
#pragma once

#include "keys/records/kv_record.h"
#include "src/apps/message/channel.h"

struct page_query {
    /* The page starts after one of these two cursors. With neither, it starts at the oldest
     * message. */
    struct slice after_id;
    uint64_t after_position;
    uint64_t count_max;    /* An atomic batch counts as one. */
    size_t bytes_max;      /* The message that reaches this size is the page's last. */
    struct budget *budget; /* A large page leases its memory from this. May be NULL. */
    struct vault *vault;   /* For the ETags in events. May be NULL. */
};

/* A message, or one part of an atomic batch. */
struct message {
    uint64_t position;
    struct slice id; /* Followed by a NUL. */
    enum message_kind kind;
    struct slice text;
    /* Set for MESSAGE_ENQUEUED, whose `text` is the payload in base64. */
    const struct enqueued *enqueued;
    size_t part;         /* The index within an atomic batch, or 0. */
    size_t stored_bytes; /* Of the whole batch. */
};

/* A zeroed page is empty. A page must not move. */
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

/* Returns NULL if the page is empty. */
const struct message *page_last(const struct page *page);

/* This and page_take replace what *out holds. The channel must be from the same snapshot. */
MUST_USE bool page_read(struct snapshot *snapshot, const struct channel *channel,
                        const struct page_query *query, struct page *out, struct error *err);
/* Reads from what this node has applied, without catching up first. On a read-once channel, it also
 * deletes the messages that it returns. */
MUST_USE bool page_take(struct cluster *cluster, const struct channel *channel,
                        const struct page_query *query, struct page *out, struct error *err);
