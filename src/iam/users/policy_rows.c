#include "src/iam/users/policy_rows.h"

#include "src/iam/access/minio/minio_policy.h"
#include "src/iam/users/builtin_policies.h"
#include "src/object/serial.h"

static struct slice holder_scope(struct arena *arena, struct holder holder) {
    static const char *const kinds[] = {
        [HOLDER_NONE] = "",      [HOLDER_USER] = "user/", [HOLDER_GROUP] = "group/",
        [HOLDER_ROLE] = "role/", [HOLDER_KEY] = "key/",   [HOLDER_VERSION] = "version/"};
    return scope_name(arena, arena_join(arena, slice_of(kinds[holder.kind]), holder.name));
}

struct slice policy_row_key(struct arena *arena, struct holder holder, struct slice name) {
    return key_of(arena, FAMILY_POLICY, arena_join(arena, holder_scope(arena, holder), name));
}

bool policy_record_parse(const struct policy_record *record, struct arena *arena,
                         const struct policy **out, struct error *err) {
    return record->dialect == DIALECT_AWS
               ? policy_parse_identity(record->text, arena, out, err)
               : minio_policy_parse(record->text, record->dialect, NULL, arena, out, err);
}

static bool refuse_missing(struct slice name, struct error *err) {
    return error_explain(err, ERR_NO_SUCH_USER, "There is no policy '%.*s'.", SLICE_ARGS(name));
}

bool policy_decode_row(struct holder holder, struct slice name, struct slice value,
                       struct policy_record *out, struct error *err) {
    *out = (struct policy_record){0};
    if (value.ptr && !policy_record_decode(value, out, err))
        return false;
    if (holder.kind == HOLDER_NONE && policy_is_builtin(name))
        out->text = builtin_policy_text(name);
    return true;
}

bool policy_find(struct snapshot *snapshot, struct holder holder, struct slice name,
                 struct arena *arena, struct policy_record *out, struct error *err) {
    struct row row;
    return row_get(snapshot, policy_row_key(arena, holder, name), arena, &row, err) &&
           policy_decode_row(holder, name, row.value, out, err) &&
           (out->text.ptr || refuse_missing(name, err));
}

bool policy_read(struct decision *decision, struct holder holder, struct slice name,
                 struct policy_record *out, struct error *err) {
    struct row row;
    return decision_read(decision, policy_row_key(decision->arena, holder, name), &row, err) &&
           policy_decode_row(holder, name, row.value, out, err);
}

static void write_policy(struct decision *decision, struct holder holder, struct slice name,
                         const struct policy_record *record) {
    txn_set(decision->txn, policy_row_key(decision->arena, holder, name),
            policy_record_encode(decision->arena, record));
}

bool policy_store(struct decision *decision, struct holder holder, struct slice name,
                  struct policy_record wanted, struct error *err) {
    const struct policy *parsed;
    struct policy_record record;
    if (!policy_record_parse(&wanted, decision->arena, &parsed, err) ||
        !policy_read(decision, holder, name, &record, err))
        return false;
    bool is_new = !record.text.ptr;
    if (is_new && holder.kind == HOLDER_NONE &&
        (!serial_take(decision, &record.serial, err) ||
         !user_change_count(decision, FAMILY_POLICY, +1, MANAGED_POLICIES_MAX, "managed policies",
                            err)))
        return false;
    record.created_ms = is_new ? wanted.updated_ms : record.created_ms;
    record.updated_ms = wanted.updated_ms;
    record.dialect = wanted.dialect;
    record.text = wanted.text;
    write_policy(decision, holder, name, &record);
    return true;
}

/* Changes the count of each policy that is in `names` and not in `except`. */
static bool count_attachments(struct decision *decision, struct slice names, struct slice except,
                              int change, struct error *err) {
    for (struct slice name; name_list_next(&names, &name);) {
        struct policy_record record;
        if (name_list_has(except, name))
            continue;
        if (!policy_read(decision, MANAGED, name, &record, err))
            return false;
        /* A policy whose row was lost must still be detachable. */
        if (!record.text.ptr && change < 0)
            continue;
        if (!record.text.ptr)
            return refuse_missing(name, err);
        record.attachments += change;
        write_policy(decision, MANAGED, name, &record);
    }
    return true;
}

bool policy_set_replace_attached(struct decision *decision, struct policy_set *set,
                                 struct slice wanted, struct error *err) {
    if (name_list_count(wanted) > ATTACHED_POLICIES_MAX)
        return error_explain(err, ERR_TOO_MANY_USERS,
                             "A user, a group or a role has at most %d attached policies.",
                             ATTACHED_POLICIES_MAX);
    struct slice before = set->attached;
    set->attached = wanted;
    return count_attachments(decision, wanted, before, +1, err) &&
           count_attachments(decision, before, wanted, -1, err);
}

static bool count_boundary(struct decision *decision, struct slice name, int change,
                           struct error *err) {
    struct policy_record record;
    if (!name.len)
        return true;
    if (!policy_read(decision, MANAGED, name, &record, err))
        return false;
    if (!record.text.ptr)
        return change < 0 || refuse_missing(name, err);
    record.boundaries += change;
    write_policy(decision, MANAGED, name, &record);
    return true;
}

bool policy_set_replace_boundary(struct decision *decision, struct policy_set *set,
                                 struct slice name, struct error *err) {
    struct slice before = set->boundary;
    set->boundary = name;
    return slice_equal(before, name) ||
           (count_boundary(decision, name, +1, err) && count_boundary(decision, before, -1, err));
}

/* A decision does not see its own writes, so a policy that is both attached and the boundary must
 * lose both counts in one write. */
static bool drop_boundary(struct decision *decision, struct policy_set *set, struct error *err) {
    struct policy_record record;
    if (!name_list_has(set->attached, set->boundary))
        return policy_set_replace_boundary(decision, set, NO_SLICE, err);
    if (!policy_read(decision, MANAGED, set->boundary, &record, err))
        return false;
    record.attachments--;
    record.boundaries--;
    if (record.text.ptr)
        write_policy(decision, MANAGED, set->boundary, &record);
    set->attached = name_list_set(decision->arena, set->attached, set->boundary, false);
    set->boundary = NO_SLICE;
    return true;
}

bool policy_set_clear(struct decision *decision, struct holder holder, struct policy_set *set,
                      struct error *err) {
    for (struct slice name; name_list_next(&set->inlined, &name);)
        txn_delete(decision->txn, policy_row_key(decision->arena, holder, name));
    return drop_boundary(decision, set, err) &&
           policy_set_replace_attached(decision, set, NO_SLICE, err);
}

bool policy_list_managed(struct snapshot *snapshot, policy_visitor *visit, void *context,
                         struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice scope = holder_scope(&arena, MANAGED);
    g_autoptr(scan_t) scan = rows_scan(snapshot, &arena, FAMILY_POLICY, scope);
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct policy_record record;
        if (!policy_record_decode(row.value, &record, err))
            return false;
        visit(slice_skip(key_scope(FAMILY_POLICY, key), scope.len), &record, context);
    }
    return scan_status(scan, err);
}
