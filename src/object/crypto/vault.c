#include "src/object/crypto/vault.h"

#include <openssl/crypto.h>
#include <stdatomic.h>

#include "src/base/text.h"

struct vault {
    struct cluster *cluster;
    size_t given_count;
    struct master_key given[2];
    GMutex lock;                   /* Is held while a history is learned. */
    _Atomic uint64_t versionstamp; /* Of the last history learned. */
    atomic_size_t count;           /* Of that history's keys. */
    /* A key is written before its flag is set, and never again. */
    atomic_bool is_known[MASTER_KEYS_MAX];
    struct master_key keys[MASTER_KEYS_MAX];
};

static void fill_key(struct master_key *key, struct slice bytes) {
    g_assert(bytes.len == sizeof key->bytes);
    memcpy(key->bytes, bytes.ptr, bytes.len);
    AUTO_CIPHER cipher = {0};
    cipher_of_master_key(key, &cipher);
    cipher_derive(&cipher, "box", NO_SLICE, key->box_key.bytes, sizeof key->box_key.bytes);
    AUTO_ARENA arena = {0};
    struct slice digits = slice_of(hex_encode(&arena, bytes));
    struct sha256 hash = sha256_of(digits);
    OPENSSL_cleanse((void *)digits.ptr, digits.len);
    key->id = cursor_fixed(&(struct cursor){.rest = sha256_slice(&hash)}, 8);
}

struct vault *vault_new(struct cluster *cluster, struct slice key, struct slice old_key) {
    if (!key.ptr)
        return NULL;
    struct vault *vault = g_new0(struct vault, 1);
    vault->cluster = cluster;
    g_mutex_init(&vault->lock);
    fill_key(&vault->given[vault->given_count++], key);
    if (old_key.ptr)
        fill_key(&vault->given[vault->given_count++], old_key);
    vault_refresh(vault);
    return vault;
}

void vault_free(struct vault *vault) {
    if (!vault)
        return;
    g_mutex_clear(&vault->lock);
    OPENSSL_cleanse(vault, sizeof *vault);
    g_free(vault);
}

struct cluster *vault_cluster(const struct vault *vault) {
    return vault->cluster;
}

const struct master_key *vault_given(const struct vault *vault) {
    return vault ? &vault->given[0] : NULL;
}

const struct master_key *vault_given_old(const struct vault *vault) {
    return vault && vault->given_count > 1 ? &vault->given[1] : NULL;
}

static const struct master_key *known_key(const struct vault *vault, size_t number) {
    return number < MASTER_KEYS_MAX && vault->is_known[number] ? &vault->keys[number] : NULL;
}

static bool find_given(const struct vault *vault, const struct key_entry *entry,
                       struct master_key *out) {
    for (size_t i = 0; i < vault->given_count; i++) {
        if (cipher_key_has_check(&vault->given[i], entry->check)) {
            *out = vault->given[i];
            return true;
        }
    }
    return false;
}

static bool unwrap(const struct vault *vault, const struct key_entry *entry,
                   struct master_key *out) {
    const struct master_key *wrapper = known_key(vault, entry->wrapper);
    AUTO_ARENA arena = {0};
    struct slice bytes;
    if (!wrapper || !box_open(&wrapper->box_key, entry->wrapped, &arena, &bytes) ||
        bytes.len != sizeof out->bytes)
        return false;
    fill_key(out, bytes);
    OPENSSL_cleanse((void *)bytes.ptr, bytes.len);
    return true;
}

void vault_learn(struct vault *vault, const struct key_history *history) {
    if (!vault || history->versionstamp == vault->versionstamp)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&vault->lock);
    /* The newest comes first, since it opens the others. */
    for (size_t i = history->count; i-- > 0;) {
        const struct key_entry *entry = &history->entries[i];
        struct master_key *key = &vault->keys[i];
        if (vault->is_known[i] || (!find_given(vault, entry, key) && !unwrap(vault, entry, key)))
            continue;
        key->number = (uint8_t)i;
        vault->is_known[i] = true;
    }
    if (history->count < vault->count)
        return;
    vault->count = history->count;
    vault->versionstamp = history->versionstamp;
}

void vault_refresh(struct vault *vault) {
    if (!vault || !vault->cluster)
        return;
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(vault->cluster);
    struct key_history history;
    /* The store reports its own damage, and the caller reports the key that it then lacks. */
    struct error ignored;
    if (key_history_find(snapshot, &arena, &history, &ignored))
        vault_learn(vault, &history);
}

const struct master_key *vault_key(struct vault *vault, size_t number) {
    if (!vault)
        return NULL;
    if (!known_key(vault, number))
        vault_refresh(vault);
    return known_key(vault, number);
}

const struct master_key *vault_current(struct vault *vault) {
    size_t count = vault ? vault->count : 0;
    return count ? known_key(vault, count - 1) : vault_given(vault);
}

/* Until a store's first rotation its salts may be random, so the first key follows the hint. */
static const struct master_key *search_history(const struct vault *vault, uint8_t hint,
                                               key_fits_fn *fits, void *context) {
    const struct master_key *key = known_key(vault, hint);
    if (key && fits(key, context))
        return key;
    size_t count = vault->count;
    for (size_t i = 0; i < count; i++) {
        size_t number = (count - i) % count;
        key = known_key(vault, number);
        if (key && number != hint && fits(key, context))
            return key;
    }
    return NULL;
}

const struct master_key *vault_search(struct vault *vault, uint8_t hint, key_fits_fn *fits,
                                      void *context) {
    if (!vault)
        return NULL;
    const struct master_key *key = search_history(vault, hint, fits, context);
    if (key)
        return key;
    vault_refresh(vault);
    key = search_history(vault, hint, fits, context);
    for (size_t i = 0; i < vault->given_count && !key; i++)
        key = fits(&vault->given[i], context) ? &vault->given[i] : NULL;
    return key;
}
