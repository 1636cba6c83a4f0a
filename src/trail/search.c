#include "src/trail/search.h"

#include "keys/schema/user_id.h"
#include "src/base/text.h"
#include "src/trail/entry_json.h"

enum {
    PAGE_ROWS_READ_MAX = 100000,
    PAGE_BYTES_MAX = 256 * KIB,
    POSITION_BYTES = 8,
    MILLISECOND_NS = 1000000,
};

static bool is_wanted(struct slice wanted, struct slice field) {
    return !wanted.ptr || slice_equal(wanted, field);
}

static bool contains(struct slice field, struct slice text) {
    return field.len && memmem(field.ptr, field.len, text.ptr, text.len);
}

static bool matches_key(const struct trail_query *query, const struct actor *actor) {
    if (!query->key.ptr && !query->prefix.ptr)
        return true;
    /* A bucket that is deleted by force takes its objects along, and they get no entries. */
    if (!actor->key.len)
        return query->bucket.ptr && contains(actor->detail, SLICE(TRAIL_FORCED));
    return is_wanted(query->key, actor->key) && slice_starts_with(actor->key, query->prefix);
}

static bool mentions(const struct trail_entry *entry, struct slice text) {
    const struct actor *actor = &entry->actor;
    const struct slice fields[] = {
        actor->operation,
        actor->user_id,
        actor->access_key,
        actor->session,
        actor->address,
        actor->request_id,
        actor->bucket,
        actor->key,
        actor->detail,
        entry->version_id,
        slice_of(trail_effect_names[entry->effect]),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (contains(fields[i], text))
            return true;
    return false;
}

static bool is_user(struct slice wanted, struct slice user_id) {
    return is_wanted(wanted, user_id) || is_wanted(wanted, user_id_name(user_id));
}

/* What a session does is also the work of the user and the key that began it. */
static bool matches_caller(const struct trail_query *query, const struct actor *actor) {
    struct session_origin origin = trail_session_origin(actor);
    bool has_origin = origin.user_id.len > 0;
    return (is_user(query->user, actor->user_id) ||
            (has_origin && is_user(query->user, origin.user_id))) &&
           (is_wanted(query->access_key, actor->access_key) ||
            (has_origin && is_wanted(query->access_key, origin.access_key)));
}

static bool matches(const struct trail_query *query, const struct trail_entry *entry) {
    const struct actor *actor = &entry->actor;
    return is_wanted(query->bucket, actor->bucket) && matches_key(query, actor) &&
           matches_caller(query, actor) && (!query->text.ptr || mentions(entry, query->text));
}

static uint64_t position_at(uint64_t unix_ms) {
    return unix_ms > UINT64_MAX / MILLISECOND_NS ? UINT64_MAX : unix_ms * MILLISECOND_NS;
}

/* A cursor holds, for each part, the last position that is still to be read. */
static const char *write_cursor(const struct trail_walk *walk, struct arena *arena) {
    GString *bytes = g_string_new(NULL);
    for (enum trail_part part = 0; part < TRAIL_PARTS; part++)
        codec_put_fixed(bytes, walk->spans[part].last, POSITION_BYTES);
    return hex_encode(arena, arena_take(arena, bytes));
}

static bool apply_cursor(struct slice text, struct trail_walk *walk, struct error *err) {
    char bytes[TRAIL_PARTS * POSITION_BYTES];
    if (!hex_decode(text, bytes, sizeof bytes))
        return error_explain(err, ERR_INVALID_ARGUMENT, "The cursor is not one of a search.");
    struct cursor cursor = {.rest = slice_at(bytes, sizeof bytes)};
    for (enum trail_part part = 0; part < TRAIL_PARTS; part++) {
        uint64_t last = cursor_fixed(&cursor, POSITION_BYTES);
        walk->spans[part].last = MIN(walk->spans[part].last, last);
    }
    return true;
}

static bool choose_spans(struct snapshot *snapshot, const struct trail_query *query,
                         struct arena *arena, struct trail_walk *walk, struct error *err) {
    struct trail_state state;
    if (!trail_state_read(snapshot, arena, &state, err))
        return false;
    for (enum trail_part part = 0; part < TRAIL_PARTS; part++) {
        uint64_t oldest;
        if (!trail_find_oldest(snapshot, &state, part, &oldest, err))
            return false;
        uint64_t end = MIN(state.parts[part].tail.position + 1, position_at(query->until_ms));
        walk->spans[part] = (struct trail_span){MAX(MAX(oldest, 1), position_at(query->since_ms)),
                                                oldest && end ? end - 1 : 0};
    }
    return !query->cursor.ptr || apply_cursor(query->cursor, walk, err);
}

bool trail_search(struct snapshot *snapshot, const struct trail_query *query, struct arena *arena,
                  json_t *entries, const char **cursor, struct error *err) {
    AUTO_TRAIL_WALK walk = {.is_reversed = true};
    if (!choose_spans(snapshot, query, arena, &walk, err))
        return false;
    trail_walk_open(&walk, snapshot, arena);
    uint64_t limit = MIN(query->limit, TRAIL_PAGE_ENTRIES_MAX);
    size_t bytes = 0;
    struct trail_row row;
    for (size_t rows = 0; rows < PAGE_ROWS_READ_MAX && bytes < PAGE_BYTES_MAX &&
                          json_array_size(entries) < limit && trail_walk_next(&walk, &row);
         rows++) {
        struct trail_entry entry;
        if (!trail_entry_decode(row.row.value, &entry, err))
            return false;
        if (!matches(query, &entry))
            continue;
        json_array_append_new(entries, trail_entry_json(&row, &entry));
        bytes += row.row.value.len;
    }
    *cursor = trail_walk_has_more(&walk) ? write_cursor(&walk, arena) : NULL;
    return trail_walk_status(&walk, err);
}
