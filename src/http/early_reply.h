/* early_reply.h: a 200 that goes out while a slow request is still being worked on, so that neither
 * the client nor a proxy gives up. Blanks follow, and then the real reply's body, even an error's.
 * Invariants: Until the work has ended, only the work's thread touches the exchange.
 * Threads:    The work has a thread of its own, which calls early_reply_allow. The connection's
 *             thread makes the other calls. */
#pragma once

#include "src/http/exchange.h"

enum {
    EARLY_REPLY_INTERVAL_MS = 2000 /* Between two blanks. */
};

struct early_reply;

/* Runs the front end's `finish`, and its `refuse` if that fails. Returns NULL if the exchange has
 * its whole reply, or else the early one to send. */
struct early_reply *early_reply_finish(struct exchange *exchange,
                                       const struct front_end *front_end);
/* Waits for the work. Accepts NULL. */
void early_reply_free(struct early_reply *early);

/* For `finish`, if `begin` has set exchange->may_be_slow: should the work last `after_ms` longer,
 * answer with the headers that the reply has now. Any later one is then lost. `opening` is a
 * literal with which every body starts, and which blanks may follow. */
void early_reply_allow(struct exchange *exchange, uint64_t after_ms, const char *opening);

/* Of struct field. */
const GArray *early_reply_headers(const struct early_reply *early);
/* Fills `out` with the next bytes, after a wait of one interval at most. Returns 0 at the end. */
size_t early_reply_read(struct early_reply *early, char *out, size_t room);
