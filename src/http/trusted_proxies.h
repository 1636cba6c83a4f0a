/* trusted_proxies.h finds the client of a request that has come through proxies: the last address
 * in X-Forwarded-For that is not a trusted proxy's. What stands before it, the client has written.
 *
 * Invariants: The header counts only on a connection from a trusted proxy. If an entry that counts
 * is no address, the request is refused, since a policy might favour any substitute, or none.
 *
 * Threads: A list does not change once it is parsed, so any thread may use it. */
#pragma once

#include "src/http/exchange.h"

enum {
    TRUSTED_PROXIES_MAX = 256
};

/* A zeroed list trusts nobody. */
struct trusted_proxies {
    const struct network *ranges;
    size_t count;
};

/* `text` holds addresses and CIDR ranges, with commas between them. The list lives as long as the
 * arena. */
MUST_USE bool trusted_proxies_parse(struct slice text, struct arena *arena,
                                    struct trusted_proxies *out, struct error *err);

/* Sets the exchange's `client` and `bypasses_proxies`. Call it before any front end, which may turn
 * a query's parameters or a form's fields into headers. */
MUST_USE bool trusted_proxies_find_client(const struct trusted_proxies *proxies,
                                          struct exchange *exchange, struct error *err);
