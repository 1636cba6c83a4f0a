#include "src/apps/message/ids.h"

bool message_id_check(struct slice id, struct error *err) {
    bool is_valid = id.len > 0 && id.len <= MESSAGE_ID_BYTES_MAX && slice_trim(id).len == id.len;
    for (size_t i = 0; i < id.len && is_valid; i++)
        is_valid = !g_ascii_iscntrl(id.ptr[i]);
    return is_valid ||
           error_explain(
               err, ERR_INVALID_ARGUMENT,
               "An id has 1 to %d bytes, no control characters, and no blank at either end.",
               MESSAGE_ID_BYTES_MAX);
}

struct slice message_id_key(struct arena *arena, struct slice channel_scope, struct slice id) {
    return arena_join(arena, key_of(arena, FAMILY_MESSAGE_ID, channel_scope), id);
}

static bool read_row(struct snapshot *snapshot, struct slice scope, struct slice id,
                     struct id_lookup *out, struct error *err) {
    AUTO_ARENA arena = {0};
    struct row row;
    if (!row_get(snapshot, message_id_key(&arena, scope, id), &arena, &row, err))
        return false;
    out->versionstamp = row.versionstamp;
    return number_decode(row.value, &out->position, err);
}

bool message_id_find(struct snapshot *snapshot, const struct channel *channel, struct slice id,
                     struct id_lookup *out, struct error *err) {
    if (!read_row(snapshot, channel->scope, id, out, err))
        return false;
    uint64_t position;
    if (!out->position && message_id_parse(id, channel->record.generation, &position))
        out->position = position;
    return true;
}

bool message_id_release(struct decision *decision, struct slice channel_scope, struct slice id,
                        uint64_t position, struct error *err) {
    struct id_lookup found = {0};
    if (id.len && !read_row(decision->snapshot, channel_scope, id, &found, err))
        return false;
    if (found.position == position) {
        struct slice key = message_id_key(decision->arena, channel_scope, id);
        txn_check(decision->txn, key, found.versionstamp);
        txn_delete(decision->txn, key);
    }
    return true;
}
