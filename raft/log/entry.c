#include "raft/log/entry.h"

GString *entry_begin(uint64_t commit_ts) {
    GString *entry = value_begin();
    codec_put_fixed(entry, commit_ts, 8);
    return entry;
}

void entry_add(GString *entry, struct txn_id id, struct slice txn) {
    codec_put_fixed(entry, id.origin, 8);
    codec_put_varint(entry, id.sequence);
    codec_put_bytes(entry, txn);
}

struct cursor entry_open(struct slice entry, uint64_t *commit_ts) {
    struct cursor cursor = value_open(entry);
    *commit_ts = cursor_fixed(&cursor, 8);
    return cursor;
}

bool entry_next(struct cursor *cursor, struct txn_id *id, struct slice *txn) {
    if (!cursor_has_more(cursor))
        return false;
    id->origin = cursor_fixed(cursor, 8);
    id->sequence = cursor_varint(cursor);
    *txn = cursor_bytes(cursor);
    return !cursor->failed;
}
