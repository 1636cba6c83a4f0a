/* A sealed secret is the mark, the number of its master key in one byte, and a box. */
#include "src/object/crypto/secret.h"

#include "src/base/log.h"
#include "src/object/crypto/key_holders.h"

/* No text starts with a NUL, and no random key with all eight bytes. */
#define SEALED_MARK SLICE("\0sealed\1")

bool secret_is_sealed(struct slice stored, size_t *number) {
    if (stored.len <= SEALED_MARK.len || !slice_starts_with(stored, SEALED_MARK))
        return false;
    *number = (uint8_t)stored.ptr[SEALED_MARK.len];
    return true;
}

bool secret_seal(struct vault *vault, struct decision *decision, struct slice plain,
                 struct slice *out, struct error *err) {
    struct key_history history;
    size_t number;
    if (secret_is_sealed(plain, &number))
        return error_explain(err, ERR_INVALID_ARGUMENT, "A secret cannot start with these bytes.");
    *out = plain;
    if (!plain.len)
        return true;
    if (!key_history_read(decision, &history, err))
        return false;
    bool is_first_use = history.count == 0;
    /* The sealer reports why sealing cannot begin. */
    struct error ignored;
    if (!history.is_stored && !key_holders_begin_sealing(vault, decision, &history, &ignored))
        return true;
    const struct master_key *key =
        is_first_use ? vault_given(vault) : vault_key(vault, history.count - 1);
    if (!key) {
        log_error(
            "a secret is stored unsealed, since this node lacks the store's TALUS_MASTER_KEY");
        return true;
    }
    struct slice head = arena_join(decision->arena, SEALED_MARK, slice_at(&key->number, 1));
    *out = arena_join(decision->arena, head, box_seal(&key->box_key, plain, decision->arena));
    return true;
}

bool secret_open(struct vault *vault, struct slice stored, struct arena *arena, struct slice *out,
                 struct error *err) {
    size_t number;
    if (!secret_is_sealed(stored, &number)) {
        *out = arena_copy(arena, stored);
        return true;
    }
    if (!vault)
        return error_explain(err, ERR_INTERNAL,
                             "The secret is sealed, and this node has no TALUS_MASTER_KEY.");
    const struct master_key *key = vault_key(vault, number);
    if (!key)
        return error_explain(err, ERR_INTERNAL,
                             "This node's TALUS_MASTER_KEY is not the one that sealed the secret.");
    return box_open(&key->box_key, slice_skip(stored, SEALED_MARK.len + 1), arena, out) ||
           error_set(err, ERR_CORRUPT, "a sealed secret fails authentication");
}

bool secret_equals(struct vault *vault, struct slice stored, struct slice plain) {
    AUTO_ARENA arena = {0};
    struct slice opened;
    struct error ignored;
    return secret_open(vault, stored, &arena, &opened, &ignored) && slice_equal(opened, plain);
}
