/* early_reply.h sends a 200 while a slow request is still being worked on, so that neither the
 * client nor a proxy gives up. Spaces follow at intervals, and then the body of the real reply,
 * even if that reports an error. Only the HTTP/1.1 server sends early replies.
 *
 * Invariants: Until the front end's `finish` has returned, only the thread that runs it touches the
 * exchange.
 *
 * Threads: A slow request's `finish` runs on a thread of its own, and calls early_reply_allow. The
 * connection's thread makes the other calls. */
#pragma once

#include "src/http/exchange.h"

enum {
    EARLY_REPLY_INTERVAL_MS = 2000 /* Between two spaces. */
};

struct early_reply;

/* Runs the front end's `finish`, and its `refuse` if that fails. Returns NULL if the exchange has
 * its complete reply. Otherwise `finish` is still running, and the result is the early reply to
 * send meanwhile. */
struct early_reply *early_reply_finish(struct exchange *exchange,
                                       const struct front_end *front_end);
/* Waits for `finish` to return. Accepts NULL. */
void early_reply_free(struct early_reply *early);

/* `finish` calls this to have an early reply sent if it is still running after `after_ms`. It has
 * no effect unless `begin` has set exchange->may_be_slow. The early reply carries the headers that
 * are set now; those set later are lost. `opening` is sent first and the spaces after it, so it
 * must be a literal with which every possible body starts, such as the XML declaration. */
void early_reply_allow(struct exchange *exchange, uint64_t after_ms, const char *opening);

/* Returns an array of struct field. */
const GArray *early_reply_headers(const struct early_reply *early);
/* Fills `out` with the next bytes, after a wait of one interval at most. Returns 0 at the end. */
size_t early_reply_read(struct early_reply *early, char *out, size_t room);
