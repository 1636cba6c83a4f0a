#include "src/admin/commands/identity_fields.h"

#include "src/admin/reports/fields.h"
#include "src/iam/access/policy_json.h"
#include "src/iam/sessions/last_use.h"
#include "src/iam/users/own_keys.h"
#include "src/iam/users/user_names.h"

struct key_pair fields_make_pair(const struct admin_call *call, const char *access_key,
                                 const char *secret) {
    struct arena *arena = &call->exchange->request.arena;
    return (struct key_pair){access_key ? slice_of(access_key) : user_random_access_key(arena),
                             secret ? slice_of(secret) : user_random_secret(arena)};
}

bool fields_require_not_root(const struct admin_call *call, struct slice access_key,
                             struct error *err) {
    return !slice_is(access_key, call->service->root.access_key) ||
           error_explain(err, ERR_USER_EXISTS, "This is the root access key.");
}

bool fields_read_expiry(const char *text, uint64_t *out, struct error *err) {
    *out = 0;
    return !text || (date_parse_iso(slice_of(text), out) && *out) ||
           error_explain(err, ERR_INVALID_ARGUMENT,
                         "An expiry is a time such as 2030-01-02T03:04:05Z.");
}

json_t *fields_of_names(struct slice names) {
    json_t *list = json_array();
    for (struct slice name; name_list_next(&names, &name);)
        json_array_append_new(list, json_text(name));
    return list;
}

void fields_add_document(json_t *object, const struct policy_record *record) {
    json_object_set_new(object, "dialect",
                        json_string(record->dialect == DIALECT_AWS ? "aws" : "minio"));
    /* On one line, the text can be printed, and given to `policy put` again. */
    json_auto_t *parsed = policy_json_load(record->text, NULL);
    g_autofree char *line = json_dumps(parsed, JSON_COMPACT);
    json_object_set_new(object, "document", line ? json_string(line) : json_text(record->text));
}

bool fields_add_policies(json_t *object, struct snapshot *snapshot, struct holder holder,
                         const struct policy_set *set, struct error *err) {
    AUTO_ARENA arena = {0};
    json_t *rows = json_array();
    json_object_set_new(object, "policies", fields_of_names(set->attached));
    json_object_set_new(object, "inline_policies", rows);
    for (struct slice names = set->inlined, name; name_list_next(&names, &name);) {
        struct policy_record record;
        if (!policy_find(snapshot, holder, name, &arena, &record, err))
            return false;
        json_t *row = json_pack("{so}", "name", json_text(name));
        fields_add_document(row, &record);
        json_array_append_new(rows, row);
    }
    return true;
}

bool fields_add_key(json_t *rows, struct snapshot *snapshot, struct slice access_key,
                    const struct key_record *record, struct error *err) {
    const struct key_terms *terms = &record->terms;
    struct last_use use;
    enum key_origin origin;
    if (!last_use_find(snapshot, LAST_USE_OF_KEY, access_key, &use, err) ||
        !own_key_find_origin(snapshot, record->user, access_key, &origin, err))
        return false;
    json_t *row =
        json_pack("{so so sb so so sb sb sb so}", "access_key", json_text(access_key), "user",
                  json_text(record->user), "enabled", !terms->is_disabled, "expires",
                  json_date(terms->expires_ms), "last_used", json_date(use.at_ms), "own_policy",
                  terms->has_policy, "self_made", origin != KEY_GIVEN, "imported",
                  terms->is_imported, "description", json_text(terms->description));
    json_array_append_new(rows, row);
    return true;
}
