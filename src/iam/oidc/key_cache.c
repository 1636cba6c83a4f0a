#include "src/iam/oidc/key_cache.h"

#include "src/base/log.h"

struct entry {
    struct arena arena;
    struct slice url;
    struct slice thumbprints;

    json_t *keys; /* NULL until a fetch succeeds. */
    uint64_t fetched_ms;
    bool has_failed; /* The last fetch has. */
    struct error failure;

    /* Each fetch moves this on by an interval. It may run ahead of the clock by one burst. */
    uint64_t paid_until_ms;
    bool is_fetching;
    uint64_t ended_fetches;
    size_t waiters;
};

static void free_entry(void *data) {
    struct entry *entry = data;
    json_decref(entry->keys);
    arena_release(&entry->arena);
    g_free(entry);
}

void key_cache_clear(struct key_cache *cache) {
    g_queue_clear_full(&cache->entries, free_entry);
}

static struct entry *find_entry(struct key_cache *cache, const struct issuer *issuer) {
    for (GList *link = cache->entries.head; link; link = link->next) {
        struct entry *entry = link->data;
        if (slice_equal(entry->url, issuer->url) &&
            slice_equal(entry->thumbprints, issuer->thumbprints)) {
            g_queue_unlink(&cache->entries, link);
            g_queue_push_head_link(&cache->entries, link);
            return entry;
        }
    }
    return NULL;
}

static bool evict_idle_entry(struct key_cache *cache) {
    for (GList *link = cache->entries.tail; link; link = link->prev) {
        struct entry *entry = link->data;
        if (!entry->is_fetching && !entry->waiters) {
            g_queue_delete_link(&cache->entries, link);
            free_entry(entry);
            return true;
        }
    }
    return false;
}

/* Returns NULL if the cache is full of entries in use. */
static struct entry *find_or_add_entry(struct key_cache *cache, const struct issuer *issuer) {
    struct entry *entry = find_entry(cache, issuer);
    if (entry || (cache->entries.length == KEY_CACHE_ISSUERS_MAX && !evict_idle_entry(cache)))
        return entry;
    entry = g_new0(struct entry, 1);
    entry->url = arena_copy(&entry->arena, issuer->url);
    entry->thumbprints = arena_copy(&entry->arena, issuer->thumbprints);
    g_queue_push_head(&cache->entries, entry);
    return entry;
}

static json_t *keys_younger_than(const struct key_cache *cache, const struct entry *entry,
                                 uint64_t age_ms) {
    return cache->now_ms() - entry->fetched_ms < age_ms ? json_incref(entry->keys) : NULL;
}

json_t *key_cache_get_fresh(struct key_cache *cache, const struct issuer *issuer) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    const struct entry *entry = find_entry(cache, issuer);
    return entry ? keys_younger_than(cache, entry, KEY_CACHE_FRESH_MS) : NULL;
}

static bool take_turn(struct entry *entry, uint64_t now_ms) {
    uint64_t paid_until_ms = MAX(entry->paid_until_ms, now_ms) + KEY_CACHE_FETCH_INTERVAL_MS;
    if (paid_until_ms > now_ms + (uint64_t)KEY_CACHE_FETCH_BURST * KEY_CACHE_FETCH_INTERVAL_MS)
        return false;
    entry->paid_until_ms = paid_until_ms;
    return true;
}

/* Releases the lock meanwhile. */
static void fetch(struct key_cache *cache, struct entry *entry, const struct issuer *issuer) {
    json_t *keys = NULL;
    struct error failure;
    bool had_failed = entry->has_failed;
    entry->is_fetching = true;
    g_mutex_unlock(&cache->lock);
    bool is_fetched = cache->fetch(issuer, &keys, &failure);
    if (!is_fetched && !had_failed)
        log_warning("the identity provider %s fails: %s", entry->url.ptr, failure.cause);
    if (is_fetched && had_failed)
        log_info("the identity provider %s answers again", entry->url.ptr);
    g_mutex_lock(&cache->lock);

    if (is_fetched) {
        json_decref(entry->keys);
        entry->keys = keys;
        entry->fetched_ms = cache->now_ms();
    } else {
        entry->failure = failure;
    }
    entry->has_failed = !is_fetched;
    entry->is_fetching = false;
    entry->ended_fetches++;
    g_cond_broadcast(&cache->fetch_ended);
}

static void await_fetch(struct key_cache *cache, struct entry *entry) {
    uint64_t ended_before = entry->ended_fetches;
    entry->waiters++;
    while (entry->ended_fetches == ended_before)
        g_cond_wait(&cache->fetch_ended, &cache->lock);
    entry->waiters--;
}

static bool refuse_as_busy(struct error *err) {
    return error_explain(err, ERR_PROVIDER_FAILS,
                         "Too many requests are waiting for the provider's keys. Try again.");
}

bool key_cache_refresh(struct key_cache *cache, const struct issuer *issuer, json_t **keys,
                       struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    *keys = NULL;
    struct entry *entry = find_or_add_entry(cache, issuer);
    if (!entry)
        return refuse_as_busy(err);

    /* Nobody waits for a provider that has just failed, except the caller who asks it again. */
    if (entry->is_fetching && !entry->has_failed) {
        if (entry->waiters == KEY_CACHE_WAITERS_MAX)
            return refuse_as_busy(err);
        await_fetch(cache, entry);
    } else if (!entry->is_fetching && take_turn(entry, cache->now_ms())) {
        fetch(cache, entry, issuer);
    }
    *keys = keys_younger_than(cache, entry, KEY_CACHE_STALE_MS);
    if (entry->has_failed)
        *err = entry->failure;
    return !entry->has_failed;
}
