#include "src/iam/access/policy_json.h"

json_t *policy_json_load(struct slice text, json_error_t *fault) {
    slice_take_prefix(&text, "\xef\xbb\xbf");
    return json_loadb(text.ptr, text.len, JSON_REJECT_DUPLICATES, fault);
}

struct slice policy_json_scalar(struct arena *arena, const json_t *value) {
    if (json_is_boolean(value))
        return slice_of(json_is_true(value) ? "true" : "false");
    if (json_is_number(value))
        return slice_of(arena_printf(arena, "%.15g", json_number_value(value)));
    return slice_of(json_string_value(value));
}

size_t policy_list_size(const json_t *list) {
    return json_is_array(list) ? json_array_size(list) : list != NULL;
}

json_t *policy_list_at(json_t *list, size_t position) {
    return json_is_array(list) ? json_array_get(list, position) : list;
}

struct slice policy_list_text(json_t *list, size_t position) {
    return slice_of(json_string_value(policy_list_at(list, position)));
}

bool policy_require_texts(json_t *list, const char *what, struct error *err) {
    bool are_texts = policy_list_size(list) > 0;
    for (size_t i = 0; i < policy_list_size(list); i++)
        are_texts = are_texts && policy_list_text(list, i).ptr;
    return are_texts || error_explain(err, ERR_MALFORMED_POLICY,
                                      "%s is a string, or a list of one or more strings.", what);
}

bool policy_require_members(json_t *object, const char *what, const char *const *known,
                            struct error *err) {
    if (!json_is_object(object))
        return error_explain(err, ERR_MALFORMED_POLICY, "%s is a JSON object.", what);
    const char *name;
    json_t *value;
    json_object_foreach(object, name, value) {
        if (!g_strv_contains(known, name))
            return error_explain(err, ERR_MALFORMED_POLICY, "%s cannot have the element '%s'.",
                                 what, name);
    }
    return true;
}
