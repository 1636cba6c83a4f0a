#include "src/sealing/sealing_state.h"

#include "src/object/crypto/master_key.h"

#define SEAL_COUNTS_KEY SLICE("!cluster|sealed")

enum {
    SEALED,
    SETTLED,
};

bool seal_counts_find(struct snapshot *snapshot, struct seal_counts *out, struct error *err) {
    AUTO_ARENA arena = {0};
    struct row row;
    struct counters counters;
    if (!row_get(snapshot, SEAL_COUNTS_KEY, &arena, &row, err) ||
        !counters_decode(row.value, &counters, err))
        return false;
    *out = (struct seal_counts){counters.fields[SEALED], counters.fields[SETTLED]};
    return true;
}

void seal_counts_add_row(struct decision *decision) {
    txn_sum(decision->txn, SEAL_COUNTS_KEY,
            counters_encode(decision->arena, &(struct counters){{[SEALED] = 1}}));
}

void seal_counts_settle(struct decision *decision, uint64_t sealed) {
    txn_max(decision->txn, SEAL_COUNTS_KEY,
            counters_encode(decision->arena, &(struct counters){{[SETTLED] = sealed}}));
}

bool etag_progress_find(struct snapshot *snapshot, struct arena *arena, struct etag_progress *out,
                        struct error *err) {
    struct row row;
    if (!row_get(snapshot, ETAG_PROGRESS_KEY, arena, &row, err))
        return false;
    *out = (struct etag_progress){.versionstamp = row.versionstamp};
    if (!row.value.ptr)
        return true;
    struct cursor cursor = value_open(row.value);
    out->stage = cursor_at_most(&cursor, ETAGS_DONE);
    out->bookmark = cursor_bytes(&cursor);
    out->has_found = cursor_at_most(&cursor, 1);
    return value_close(&cursor, "the progress of sealing ETags", err);
}

bool etag_progress_write(struct decision *decision, const struct etag_progress *progress,
                         struct error *err) {
    struct row row;
    if (!decision_read(decision, ETAG_PROGRESS_KEY, &row, err))
        return false;
    if (row.versionstamp != progress->versionstamp)
        return true;
    GString *value = value_begin();
    codec_put_varint(value, progress->stage);
    codec_put_bytes(value, progress->bookmark);
    codec_put_varint(value, progress->has_found);
    txn_set(decision->txn, ETAG_PROGRESS_KEY, arena_take(decision->arena, value));
    return true;
}
