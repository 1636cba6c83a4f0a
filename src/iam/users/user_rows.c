#include "src/iam/users/user_rows.h"

struct slice user_id_of(struct arena *arena, const struct user *user) {
    return user_id_make(arena, user->name, user->record.traits.serial);
}

struct slice user_record_key(struct arena *arena, struct slice name) {
    return key_of(arena, FAMILY_USER, scope_name(arena, name));
}

struct slice key_record_key(struct arena *arena, struct slice access_key) {
    return key_of(arena, FAMILY_ACCESS_KEY, scope_name(arena, access_key));
}

struct slice added_key_key(struct arena *arena, struct slice user, struct slice access_key) {
    return key_of(arena, FAMILY_ADDED_KEY, arena_join(arena, scope_name(arena, user), access_key));
}

struct slice email_record_key(struct arena *arena, struct slice email) {
    g_autoptr(GString) lower = g_string_ascii_down(g_string_new_len(email.ptr, (gssize)email.len));
    return key_of(arena, FAMILY_EMAIL, scope_name(arena, slice_of_string(lower)));
}

struct slice former_user_key(struct arena *arena, struct slice name) {
    return key_of(arena, FAMILY_FORMER_USER, scope_name(arena, name));
}

struct slice last_use_key(struct arena *arena, struct slice kind, struct slice name) {
    return key_of(arena, FAMILY_LAST_USE, scope_name(arena, arena_join(arena, kind, name)));
}

struct slice user_count_key(void) {
    return family_prefix(FAMILY_USER);
}

struct slice grant_key(struct arena *arena, const struct bucket *bucket, struct slice user_id) {
    return key_of(arena, FAMILY_GRANT, scope_object(arena, bucket->scope, user_id));
}

bool grant_decode(struct slice value, enum grant_level *out, struct error *err) {
    uint64_t level;
    if (!number_decode(value, &level, err))
        return false;
    if (level > GRANT_READ_WRITE)
        return error_set(err, ERR_CORRUPT, "a grant is damaged or of a newer format");
    *out = level;
    return true;
}

static bool decode_user(struct slice name, struct row row, struct user *out, struct error *err) {
    if (slice_is(name, ROOT_USER))
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "The user root cannot be changed: its keys are a node's settings.");
    if (!row.value.ptr)
        return error_explain(err, ERR_NO_SUCH_USER, "No user has this name.");
    out->name = name;
    return user_record_decode(row.value, &out->record, err);
}

bool user_find(struct snapshot *snapshot, struct slice name, struct arena *arena, struct user *out,
               struct error *err) {
    struct row row;
    return row_get(snapshot, user_record_key(arena, name), arena, &row, err) &&
           decode_user(name, row, out, err);
}

bool user_find_key_record(struct snapshot *snapshot, struct slice access_key, struct arena *arena,
                          struct key_record *out, struct error *err) {
    struct row row;
    if (!row_get(snapshot, key_record_key(arena, access_key), arena, &row, err))
        return false;
    return row.value.ptr ? key_record_decode(row.value, out, err)
                         : error_explain(err, ERR_NO_SUCH_USER, "No user has this access key.");
}

bool user_require(struct decision *decision, struct slice name, struct user *out,
                  struct error *err) {
    struct row row;
    return decision_read(decision, user_record_key(decision->arena, name), &row, err) &&
           decode_user(name, row, out, err);
}

bool user_read_key(struct decision *decision, struct slice access_key, struct key_record *out,
                   struct error *err) {
    struct row row;
    *out = (struct key_record){0};
    return decision_read(decision, key_record_key(decision->arena, access_key), &row, err) &&
           (!row.value.ptr || key_record_decode(row.value, out, err));
}

void user_write(struct decision *decision, const struct user *user) {
    txn_set(decision->txn, user_record_key(decision->arena, user->name),
            user_record_encode(decision->arena, &user->record));
}

bool user_list_keys(struct snapshot *snapshot, const struct user *user, struct arena *arena,
                    GArray **out, struct error *err) {
    *out = g_array_new(FALSE, FALSE, sizeof(struct slice));
    arena_on_release(arena, (GDestroyNotify)g_array_unref, *out);
    if (user->record.access_key.len)
        g_array_append_val(*out, user->record.access_key);
    if (user->record.old_access_key.len)
        g_array_append_val(*out, user->record.old_access_key);
    struct slice scope = scope_name(arena, user->name);
    g_autoptr(scan_t) scan = rows_scan(snapshot, arena, FAMILY_ADDED_KEY, scope);
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct slice access_key =
            arena_copy(arena, slice_skip(key_scope(FAMILY_ADDED_KEY, key), scope.len));
        g_array_append_val(*out, access_key);
    }
    return scan_status(scan, err);
}

bool user_change_count(struct decision *decision, enum family family, int change, unsigned max,
                       const char *things, struct error *err) {
    struct slice key = family_prefix(family);
    struct row row;
    uint64_t count;
    if (!decision_read(decision, key, &row, err) || !number_decode(row.value, &count, err))
        return false;
    if (change > 0 && count >= max)
        return error_explain(err, ERR_TOO_MANY_USERS, "There can be at most %u %s.", max, things);
    count += change;
    if (count)
        txn_set(decision->txn, key, number_encode(decision->arena, count));
    else
        txn_delete(decision->txn, key);
    return true;
}

bool user_list(struct snapshot *snapshot, user_visitor *visit, void *context, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(scan_t) scan = rows_scan(snapshot, &arena, FAMILY_USER, NO_SLICE);
    scan_seek(scan, key_after(&arena, user_count_key()));
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct user user = {.name = scope_parse(&arena, key_scope(FAMILY_USER, key)).bucket};
        if (!user_record_decode(row.value, &user.record, err))
            return false;
        visit(&user, context);
    }
    return scan_status(scan, err);
}

bool user_count(const struct objects *objects, uint64_t *out, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(objects->cluster);
    struct row row;
    return row_get(snapshot, user_count_key(), &arena, &row, err) &&
           number_decode(row.value, out, err);
}
