#include "src/apps/message/database.h"

#include "keys/records/kv_record.h"
#include "src/object/pause.h"

enum {
    PAGE_ROWS = 1000,
    PAGE_BYTES = 512 * KIB,
};

static const enum family families[] = {FAMILY_KV_ENTRY, FAMILY_KV_EXPIRY, FAMILY_KV_DELAYED,
                                       FAMILY_KV_TOUCHED};

struct due_page {
    const struct channel *database;
    uint64_t now_ms;
    /* Rows written after this index of the Raft log wait for the next step. Otherwise a key that is
     * set all the time would make every try conflict. */
    uint64_t last_index;
    bool has_more;
};

static bool is_full(const struct decision *decision, size_t rows) {
    return rows >= PAGE_ROWS || txn_bytes(decision->txn).len >= PAGE_BYTES;
}

/* Deletes the entry that the expiry row `due_key` names, unless the entry has since been given
 * another expiry time, or none. */
static bool expire(struct decision *decision, struct slice scope, struct slice due_key,
                   struct error *err) {
    AUTO_ARENA arena = {0};
    struct cursor rest = {.rest = slice_skip(key_scope(FAMILY_KV_EXPIRY, due_key), scope.len)};
    uint64_t due_ms = cursor_fixed(&rest, sizeof due_ms);
    struct slice key = kv_entry_key(&arena, scope, rest.rest);
    struct row row;
    struct kv_record record;
    if (!decision_read(&(struct decision){decision->snapshot, &arena, decision->txn}, key, &row,
                       err) ||
        !kv_record_decode(row.value, &record, err))
        return false;
    if (record.data.ptr && record.expires_ms == due_ms)
        txn_delete(decision->txn, key);
    return true;
}

static bool process_due_rows(struct decision *decision, struct due_page *page, enum family family,
                             struct error *err) {
    struct arena *arena = decision->arena;
    struct slice scope = page->database->scope;
    g_autoptr(scan_t) scan = scan_open(decision->snapshot, key_of(arena, family, scope),
                                       kv_due_key(arena, family, scope, page->now_ms, NO_SLICE));
    struct slice key;
    struct row row;
    size_t rows = 0;
    for (; !is_full(decision, rows) && row_next(scan, &key, &row); rows++) {
        if (row.versionstamp >> VERSIONSTAMP_POSITION_BITS > page->last_index)
            continue;
        txn_check(decision->txn, key, row.versionstamp);
        txn_delete(decision->txn, key);
        if (family == FAMILY_KV_DELAYED)
            txn_append(decision->txn, key_of(arena, FAMILY_MESSAGE, scope), row.value);
        else if (!expire(decision, scope, key, err))
            return false;
    }
    page->has_more |= is_full(decision, rows);
    return scan_status(scan, err);
}

static bool decide_due_page(struct decision *decision, void *context, struct error *err) {
    struct due_page *page = context;
    struct channel current;
    page->has_more = false;
    if (!channel_require(decision, page->database->name, page->database->record.generation,
                         &current, err))
        return err->code == ERR_NO_SUCH_CHANNEL;
    return process_due_rows(decision, page, FAMILY_KV_DELAYED, err) &&
           process_due_rows(decision, page, FAMILY_KV_EXPIRY, err);
}

bool database_step(const struct objects *objects, bool *has_more, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(objects->cluster);
    struct channel *channels;
    size_t count;
    bool is_paused;
    if (!pause_read(snapshot, &is_paused, err) ||
        !channel_list(snapshot, &arena, &channels, &count, err))
        return false;
    *has_more = false;
    if (is_paused)
        return true;
    bool succeeded = true;
    for (size_t i = 0; i < count && (succeeded || err->code != ERR_UNAVAILABLE); i++) {
        if (!channels[i].record.is_database)
            continue;
        struct due_page page = {&channels[i], objects_now_ms(objects),
                                cluster_progress(objects->cluster).index, false};
        succeeded &= cluster_transact_as_is(objects->cluster, decide_due_page, &page, err);
        *has_more |= page.has_more;
    }
    return succeeded;
}

static bool require_none(struct decision *decision, enum family family, struct slice scope,
                         const char *what, struct error *err) {
    g_autoptr(scan_t) scan = rows_scan(decision->snapshot, decision->arena, family, scope);
    if (row_next(scan, &(struct slice){0}, &(struct row){0}))
        return error_explain(err, ERR_CHANNEL_IN_USE, "The database still holds %s.", what);
    return scan_status(scan, err);
}

bool database_require_empty(struct decision *decision, struct slice scope, struct error *err) {
    return decision_read(decision, key_of(decision->arena, FAMILY_KV_TOUCHED, scope),
                         &(struct row){0}, err) &&
           require_none(decision, FAMILY_KV_ENTRY, scope, "keys", err) &&
           require_none(decision, FAMILY_KV_DELAYED, scope, "messages that are not due", err);
}

bool database_clear_page(struct decision *decision, struct slice scope, bool *has_more,
                         struct error *err) {
    size_t rows = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        g_autoptr(scan_t) scan = rows_scan(decision->snapshot, decision->arena, families[i], scope);
        struct row row;
        for (struct slice key; !is_full(decision, rows) && row_next(scan, &key, &row); rows++)
            txn_delete(decision->txn, key);
        if (!scan_status(scan, err))
            return false;
    }
    *has_more = is_full(decision, rows);
    return true;
}
