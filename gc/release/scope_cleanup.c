#include "gc/release/scope_cleanup.h"

#include "gc/release/release.h"
#include "keys/records/object_record.h"
#include "keys/schema/quota_key.h"
#include "src/base/thread/pace.h"

enum {
    PAGE_BYTES = 128 * KIB
};

/* What each kind of scope can hold. FAMILIES ends a list. */
static const enum family in_attempt[] = {FAMILY_CHUNKREF, FAMILIES};
static const enum family in_upload[] = {FAMILY_CHUNKREF, FAMILY_PART, FAMILY_LAYOUT, FAMILIES};
static const enum family in_bucket[] = {
    FAMILY_CHUNKREF, FAMILY_INLINE,      FAMILY_MANIFEST, FAMILY_LAYOUT,  FAMILY_PART,
    FAMILY_TALLY,    FAMILY_UPLOAD,      FAMILY_MARKER,   FAMILY_VERSION, FAMILY_LINE,
    FAMILY_GRANT,    FAMILY_DOCUMENT,    FAMILY_LOCKS,    FAMILY_BACKLOG, FAMILY_FOREIGN_ID,
    FAMILY_IMPORTED, FAMILY_REPLICATION, FAMILY_QUOTA,    FAMILIES,
};
static const enum family when_pruning[] = {FAMILY_PART, FAMILIES};

struct position {
    const enum family *family;
    GString *next_key; /* Empty at the start of a family. */
};

struct scope_cleanup {
    struct slice marker_key;
    uint64_t marker_versionstamp;
    struct slice scope;
    bool prunes;
    struct position committed;

    /* These describe the page that is being decided. */
    struct position reached;
    struct layout layout;
    size_t rows;
    uint64_t references;
    bool finished;
};

static bool prune_part(struct decision *decision, const struct scope_cleanup *cleanup,
                       struct slice key, struct row row, struct error *err) {
    struct slice part_scope = key_scope(FAMILY_PART, key);
    if (layout_has_number(&cleanup->layout, scope_parse(decision->arena, part_scope).part))
        return true;
    struct part_record part;
    if (!part_record_decode(row.value, &part, err))
        return false;
    txn_check(decision->txn, key, row.versionstamp);
    txn_delete(decision->txn, key);
    release_attempt(decision, scope_attempt(decision->arena, part_scope, part.attempt), part.size);
    return true;
}

/* Takes what is left of a deleted bucket's share out of its owner's total, unless that user is
 * gone too. */
static bool clear_share(struct decision *decision, struct slice key, struct row row,
                        struct error *err) {
    struct arena *arena = decision->arena;
    struct slice owner;
    uint64_t bytes;
    struct error ignored;
    txn_check(decision->txn, key, row.versionstamp);
    txn_delete(decision->txn, key);
    if (quota_key_parse(arena, key, &owner) != QUOTA_SHARE ||
        !number_decode(row.value, &bytes, &ignored) || !bytes)
        return true;
    struct row limit;
    if (!decision_read(decision, quota_user_key(arena, QUOTA_LIMIT, owner), &limit, err))
        return false;
    if (limit.value.ptr)
        txn_sum(decision->txn, quota_user_key(arena, QUOTA_TOTAL, owner),
                number_encode(arena, -bytes));
    return true;
}

static bool clear_row(struct decision *decision, struct scope_cleanup *cleanup, struct slice key,
                      struct row row, struct error *err) {
    if (cleanup->prunes)
        return prune_part(decision, cleanup, key, row, err);
    if (*cleanup->reached.family == FAMILY_QUOTA)
        return clear_share(decision, key, row, err);
    if (*cleanup->reached.family != FAMILY_CHUNKREF) {
        txn_delete(decision->txn, key);
        return true;
    }
    struct run run;
    if (!run_decode(row.value, &run, err))
        return false;
    release_run(decision->txn, key, row.versionstamp, &run);
    cleanup->references += run.count;
    return true;
}

static bool page_is_full(const struct decision *decision, const struct scope_cleanup *cleanup) {
    return cleanup->rows >= GC_PAGE || txn_bytes(decision->txn).len >= PAGE_BYTES;
}

/* Clears rows of the current family until the family ends or the page is full. */
static bool clear_family(struct decision *decision, struct scope_cleanup *cleanup,
                         struct error *err) {
    struct position *position = &cleanup->reached;
    struct slice prefix = key_of(decision->arena, *position->family, cleanup->scope);
    struct slice begin = position->next_key->len ? slice_of_string(position->next_key) : prefix;
    g_autoptr(scan_t) scan =
        scan_open(decision->snapshot, begin, key_prefix_end(decision->arena, prefix));
    g_string_truncate(position->next_key, 0);
    struct slice key;
    struct row row;
    for (; row_next(scan, &key, &row); cleanup->rows++) {
        if (page_is_full(decision, cleanup)) {
            slice_append(position->next_key, key);
            return true;
        }
        if (!clear_row(decision, cleanup, key, row, err))
            return false;
    }
    position->family++;
    return scan_status(scan, err);
}

static void copy_position(struct position *to, const struct position *from) {
    to->family = from->family;
    g_string_truncate(to->next_key, 0);
    slice_append(to->next_key, slice_of_string(from->next_key));
}

static bool read_layout(struct decision *decision, struct scope_cleanup *cleanup,
                        struct error *err) {
    struct row row;
    struct slice key = key_of(decision->arena, FAMILY_LAYOUT, cleanup->scope);
    if (!decision_read(decision, key, &row, err))
        return false;
    /* If the layout is gone, the whole bucket is being cleared, and this marker will go with it. */
    cleanup->finished = !row.value.ptr;
    return cleanup->finished || layout_decode(row.value, &cleanup->layout, err);
}

static bool decide_page(struct decision *decision, void *context, struct error *err) {
    struct scope_cleanup *cleanup = context;
    copy_position(&cleanup->reached, &cleanup->committed);
    cleanup->rows = 0;
    cleanup->references = 0;
    struct row marker;
    if (!decision_read(decision, cleanup->marker_key, &marker, err))
        return false;
    cleanup->finished = marker.versionstamp != cleanup->marker_versionstamp;
    if (!cleanup->finished && cleanup->prunes && !read_layout(decision, cleanup, err))
        return false;
    if (cleanup->finished)
        return true;
    while (*cleanup->reached.family != FAMILIES && !page_is_full(decision, cleanup))
        if (!clear_family(decision, cleanup, err))
            return false;
    cleanup->finished = *cleanup->reached.family == FAMILIES;
    if (cleanup->finished)
        txn_delete(decision->txn, cleanup->marker_key);
    return true;
}

static const enum family *families_in(enum family family, enum scope_depth depth, bool prunes) {
    if (family == FAMILY_CLEANUP)
        return depth == SCOPE_BUCKET ? in_bucket : NULL;
    if (depth == SCOPE_UPLOAD)
        return prunes ? when_pruning : in_upload;
    return depth == SCOPE_ATTEMPT && !prunes ? in_attempt : NULL;
}

bool scope_cleanup_run(struct collector *collector, enum family family, struct slice scope,
                       uint64_t marker_versionstamp, bool prunes, struct error *err) {
    AUTO_ARENA arena = {0};
    const enum family *families = families_in(family, scope_parse(&arena, scope).depth, prunes);
    /* A key that is too short would name a wider scope, and so cover unrelated data. */
    if (!families)
        return error_set(err, ERR_CORRUPT, "a marker's key is damaged");
    g_autoptr(GString) committed_key = g_string_new(NULL);
    g_autoptr(GString) reached_key = g_string_new(NULL);
    struct scope_cleanup cleanup = {
        .marker_key = key_of(&arena, family, scope),
        .marker_versionstamp = marker_versionstamp,
        .scope = scope,
        .prunes = prunes,
        .committed = {families, committed_key},
        .reached = {families, reached_key},
    };
    while (!cleanup.finished && !collector->stopping) {
        if (!cluster_transact(collector->cluster, decide_page, &cleanup, err))
            return false;
        copy_position(&cleanup.committed, &cleanup.reached);
        collector->counters.released_references += cleanup.references;
        pace_rest();
    }
    return true;
}
