#include "src/trail/walk.h"

#define EMPTY_SPAN ((struct trail_span){1, 0})

static bool is_empty(struct trail_span span) {
    return span.first > span.last;
}

void trail_walk_open(struct trail_walk *walk, struct snapshot *snapshot, struct arena *arena) {
    for (enum trail_part part = 0; part < TRAIL_PARTS; part++) {
        struct trail_span span = walk->spans[part];
        if (is_empty(span))
            continue;
        struct slice feed_key = trail_feed_key(arena, part);
        struct slice begin = feed_entry_key(arena, feed_key, span.first);
        struct slice end = key_after(arena, feed_entry_key(arena, feed_key, span.last));
        walk->scans[part] = walk->is_reversed ? scan_open_reversed(snapshot, begin, end)
                                              : scan_open(snapshot, begin, end);
    }
}

/* A scan is not moved once its span is used up, so a reversed one does not step over all the
 * trimmed rows below the oldest. */
static const struct trail_row *peek(struct trail_walk *walk, enum trail_part part) {
    struct trail_row *head = &walk->heads[part];
    struct slice key;
    if (is_empty(walk->spans[part]))
        return NULL;
    if (head->position)
        return head;
    if (!row_next(walk->scans[part], &key, &head->row)) {
        walk->spans[part] = EMPTY_SPAN;
        return NULL;
    }
    head->part = part;
    head->position = feed_entry_position(key);
    return head;
}

/* Within a millisecond, positions do not order the entries of different parts. */
static bool is_earlier(const struct trail_row *a, const struct trail_row *b) {
    uint64_t a_ms = feed_position_ms(a->position);
    uint64_t b_ms = feed_position_ms(b->position);
    return a_ms != b_ms ? a_ms < b_ms : a->row.versionstamp < b->row.versionstamp;
}

bool trail_walk_next(struct trail_walk *walk, struct trail_row *out) {
    const struct trail_row *next = NULL;
    for (enum trail_part part = 0; part < TRAIL_PARTS; part++) {
        const struct trail_row *head = peek(walk, part);
        if (head && (!next || is_earlier(head, next) != walk->is_reversed))
            next = head;
    }
    if (!next)
        return false;
    *out = *next;
    walk->heads[out->part].position = 0;
    if (walk->is_reversed)
        walk->spans[out->part].last = out->position - 1;
    else
        walk->spans[out->part].first = out->position + 1;
    return true;
}

bool trail_walk_status(struct trail_walk *walk, struct error *err) {
    for (enum trail_part part = 0; part < TRAIL_PARTS; part++)
        if (walk->scans[part] && !scan_status(walk->scans[part], err))
            return error_wrap(err, "read the audit trail");
    return true;
}

bool trail_walk_has_more(const struct trail_walk *walk) {
    for (enum trail_part part = 0; part < TRAIL_PARTS; part++)
        if (!is_empty(walk->spans[part]))
            return true;
    return false;
}

void trail_walk_close(struct trail_walk *walk) {
    for (enum trail_part part = 0; part < TRAIL_PARTS; part++)
        g_clear_pointer(&walk->scans[part], scan_close);
}
