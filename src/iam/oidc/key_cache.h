/* key_cache.h keeps the key sets of providers, and limits what anonymous callers can make a node
 * ask of them.
 *
 * Invariants: Keys belong to a URL together with the thumbprints that they were fetched under.
 * Keys older than KEY_CACHE_FRESH_MS serve only while the provider fails, and never beyond
 * KEY_CACHE_STALE_MS. An issuer has one fetch at a time: KEY_CACHE_FETCH_BURST in a row, and then
 * one each KEY_CACHE_FETCH_INTERVAL_MS.
 *
 * Threads: Any thread may call these functions. The lock is not held during a fetch. */
#pragma once

#include "src/iam/oidc/web_token.h"

enum {
    KEY_CACHE_FRESH_MS = 5 * MINUTE_MS,
    KEY_CACHE_STALE_MS = HOUR_MS,
    KEY_CACHE_FETCH_BURST = 10,
    KEY_CACHE_FETCH_INTERVAL_MS = 5 * SECOND_MS,
    KEY_CACHE_ISSUERS_MAX = 128,
    /* For one issuer, so that a provider that hangs does not shut out the others. */
    KEY_CACHE_WAITERS_MAX = 64,
};

/* Set the two functions, and zero the rest. */
struct key_cache {
    bool (*fetch)(const struct issuer *issuer, json_t **keys, struct error *err);
    uint64_t (*now_ms)(void); /* A monotonic clock. */
    GMutex lock;
    GCond fetch_ended;
    GQueue entries; /* The most recently used comes first. */
};

/* No call may be running. */
void key_cache_clear(struct key_cache *cache);

/* Returns a new reference, or NULL if the issuer has no fresh keys here. It never waits. */
json_t *key_cache_get_fresh(struct key_cache *cache, const struct issuer *issuer);

/* Fetches the keys, or shares a running fetch, or repeats the last one's outcome if the rate allows
 * no other. Fails with ERR_PROVIDER_FAILS. Even then, *keys is a new reference to the keys that may
 * still serve, or NULL. */
MUST_USE bool key_cache_refresh(struct key_cache *cache, const struct issuer *issuer, json_t **keys,
                                struct error *err);
