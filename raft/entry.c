#include "raft/entry.h"

enum {
    TAG_PADDING = 0,
    TAG_TXN = 1,
};

GString *entry_begin(struct entry_header header) {
    GString *entry = value_begin();
    codec_put_varint(entry, header.term);
    codec_put_fixed(entry, header.commit_ts, 8);
    return entry;
}

void entry_add(GString *entry, struct txn_id id, struct slice txn) {
    codec_put_varint(entry, TAG_TXN);
    codec_put_fixed(entry, id.origin, 8);
    codec_put_varint(entry, id.sequence);
    codec_put_bytes(entry, txn);
}

void entry_end(GString *entry) {
    while (entry->len % 8)
        codec_put_varint(entry, TAG_PADDING);
}

struct cursor entry_open(struct slice entry, struct entry_header *header) {
    struct cursor cursor = value_open(entry);
    header->term = cursor_varint(&cursor);
    header->commit_ts = cursor_fixed(&cursor, 8);
    return cursor;
}

bool entry_next(struct cursor *cursor, struct txn_id *id, struct slice *txn) {
    while (cursor->rest.len && !cursor->failed) {
        if (cursor_at_most(cursor, TAG_TXN) == TAG_PADDING)
            continue;
        id->origin = cursor_fixed(cursor, 8);
        id->sequence = cursor_varint(cursor);
        *txn = cursor_bytes(cursor);
        return !cursor->failed;
    }
    return false;
}
