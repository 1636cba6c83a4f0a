#include "src/sealing/key_rotation.h"

#include "raft/membership/upgrade.h"
#include "src/object/audited.h"
#include "src/object/crypto/key_holders.h"
#include "src/object/crypto/master_key.h"

struct rotation {
    const struct objects *objects;
    bool accepts_loss;
};

/* Returns the history's count if the key is not in it. */
static size_t find_number(const struct key_history *history, const struct master_key *key) {
    size_t number = 0;
    while (number < history->count && !cipher_key_has_check(key, history->entries[number].check))
        number++;
    return number;
}

static bool require_given_up(const struct rotation *rotation, const struct key_entry *current,
                             struct error *err) {
    uint64_t holder = key_holders_find(rotation->objects->cluster, current->id);
    if (holder)
        return error_explain(err, ERR_INVALID_REQUEST,
                             "This node lacks the current key, but node " ID_FORMAT
                             " has it. Give it to this node in TALUS_OLD_MASTER_KEY.",
                             holder);
    return rotation->accepts_loss ||
           error_explain(err, ERR_INVALID_REQUEST,
                         "This node lacks the current key: give it in TALUS_OLD_MASTER_KEY. If it "
                         "is lost, --force goes on without all that it encrypts.");
}

static bool append_key(const struct rotation *rotation, struct decision *decision,
                       struct key_history *history, struct error *err) {
    const struct objects *objects = rotation->objects;
    const struct master_key *key = vault_given(objects->vault);
    if (history->count == MASTER_KEYS_MAX)
        return error_explain(err, ERR_INVALID_REQUEST, "A store has at most %d master keys.",
                             MASTER_KEYS_MAX);
    if (history->count && !vault_key(objects->vault, history->count - 1) &&
        !require_given_up(rotation, &history->entries[history->count - 1], err))
        return false;
    if (!key_holders_require_all(objects->cluster, decision, key->id, HELD_AS_NEWEST, err))
        return false;
    uint64_t since_ms = history->count ? objects_date_ms(objects) : 0;
    history->entries[history->count++] = (struct key_entry){
        cipher_key_make_check(key, decision->arena), key->id, .since_ms = since_ms};
    return true;
}

/* Returns whether any key was not yet wrapped under the current one. */
static bool wrap_earlier_keys(struct vault *vault, struct key_history *history,
                              struct arena *arena) {
    size_t current = history->count - 1;
    bool has_changed = false;
    for (size_t i = 0; i < current; i++) {
        struct key_entry *entry = &history->entries[i];
        const struct master_key *key = vault_key(vault, i);
        if (!key || entry->wrapper == current)
            continue;
        entry->id = key->id;
        entry->wrapper = current;
        entry->wrapped =
            box_seal(&vault_given(vault)->box_key, slice_at(key->bytes, sizeof key->bytes), arena);
        has_changed = true;
    }
    return has_changed;
}

static bool has_lost_key(struct vault *vault, const struct key_history *history) {
    for (size_t i = 0; i < history->count; i++)
        if (key_history_is_lost(history, i) && vault_key(vault, i))
            return true;
    return false;
}

static bool decide_rotate(struct decision *decision, void *context, struct error *err) {
    const struct rotation *rotation = context;
    struct vault *vault = rotation->objects->vault;
    struct key_history history;
    if (!key_history_read(decision, &history, err))
        return false;
    size_t number = find_number(&history, vault_given(vault));
    if (number + 1 < history.count)
        return error_explain(err, ERR_INVALID_REQUEST,
                             "This node's TALUS_MASTER_KEY has been replaced before. A rotation "
                             "needs a new key.");
    /* The pass over the ETags has left out the objects of a key that was lost. */
    if (has_lost_key(vault, &history))
        txn_delete(decision->txn, ETAG_PROGRESS_KEY);
    bool is_new = number == history.count;
    if (is_new && !append_key(rotation, decision, &history, err))
        return false;
    if (!wrap_earlier_keys(vault, &history, decision->arena) && !is_new)
        return true;
    history.is_stored = true;
    key_history_write(decision, &history);
    return true;
}

bool key_rotation_commit(const struct objects *objects, bool accepts_loss, struct error *err) {
    if (!objects->vault)
        return error_explain(err, ERR_INVALID_REQUEST, "This node has no TALUS_MASTER_KEY.");
    if (!upgrade_require(objects->cluster, FORMAT_2, "A rotation of the master key", err) ||
        !audited_transact(objects, decide_rotate, &(struct rotation){objects, accepts_loss}, err))
        return false;
    vault_refresh(objects->vault);
    return true;
}
