/* parse.h turns the headers and the body of a request in Newque's API into a query for messages, or
 * a batch to append. It does no I/O.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/apps/message/append.h"
#include "src/apps/message/page.h"
#include "src/http/request.h"

enum {
    WAIT_SECONDS_MAX = 60
};

struct read_request {
    struct page_query query; /* Only its start and its count are set. */
    uint64_t wait_ms;
};

MUST_USE bool parse_read(const struct http_request *http, const struct channel_record *channel,
                         struct read_request *out, struct error *err);
/* The batch borrows from the body and the request. */
MUST_USE bool parse_write(struct http_request *http, const struct channel_record *channel,
                          struct slice body, struct message_batch *out, struct error *err);
