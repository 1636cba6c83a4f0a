#include "raft/state/feed_reader.h"

bool feed_read_mark(struct snapshot *snapshot, struct slice key, struct feed_mark *out,
                    struct error *err) {
    AUTO_ARENA arena = {0};
    struct row row;
    return row_get(snapshot, key, &arena, &row, err) && feed_mark_decode(row.value, out, err);
}

struct scan *feed_scan(struct snapshot *snapshot, struct arena *arena, struct slice feed_key,
                       uint64_t after_position) {
    struct slice last = feed_entry_key(arena, feed_key, after_position);
    return scan_open(snapshot, key_after(arena, last), key_prefix_end(arena, feed_key));
}

bool feed_next(struct scan *scan, struct feed_entry *out) {
    struct row row;
    if (!row_next(scan, &out->key, &row))
        return false;
    out->position = feed_entry_position(out->key);
    out->value = row.value;
    return true;
}

bool feed_find_next(struct snapshot *snapshot, struct slice feed_key, uint64_t after_position,
                    uint64_t *out, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(scan_t) scan = feed_scan(snapshot, &arena, feed_key, after_position);
    struct feed_entry entry;
    *out = feed_next(scan, &entry) ? entry.position : 0;
    return scan_status(scan, err);
}
