#include "s3api/iam/parameters.h"

#include <inttypes.h>

#include "s3api/xml/xml_write.h"
#include "src/base/text.h"

static bool is_text(struct slice text) {
    return !memchr(text.ptr, '\0', text.len) && slice_is_utf8(text) && xml_can_carry(text);
}

static bool add(struct call_parameters *parameters, struct slice name, struct slice value,
                struct error *err) {
    name = arena_copy(parameters->arena, name);
    value = arena_copy(parameters->arena, value);
    if (!is_text(name) || !is_text(value))
        return error_explain(err, ERR_VALIDATION,
                             "A parameter is not UTF-8, or has a control character.");
    if (g_tree_lookup(parameters->values, name.ptr))
        return error_explain(err, ERR_VALIDATION, "The parameter %s is given twice.", name.ptr);
    if (g_tree_nnodes(parameters->values) == PARAMETERS_MAX)
        return error_explain(err, ERR_VALIDATION, "A call has at most %d parameters.",
                             PARAMETERS_MAX);
    g_tree_insert(parameters->values, (void *)name.ptr, (void *)value.ptr);
    return true;
}

bool call_parameters_read(const GArray *query, struct slice body, struct arena *arena,
                          struct call_parameters *out, struct error *err) {
    *out = (struct call_parameters){arena, g_tree_new((GCompareFunc)strcmp)};
    arena_on_release(arena, (GDestroyNotify)g_tree_unref, out->values);
    for (size_t i = 0; i < query->len; i++) {
        const struct field *field = field_at(query, i);
        if (!slice_is_any_case(slice_head(field->name, strlen("x-")), "x-") &&
            !add(out, field->name, field->value, err))
            return false;
    }
    /* A form that comes from a file often ends with a line break. */
    for (body = slice_trim(body); body.len;) {
        struct slice escaped_value = slice_split(&body, '&');
        struct slice escaped_name = slice_split(&escaped_value, '=');
        struct slice name;
        struct slice value = SLICE("");
        if (!escaped_name.len)
            continue;
        if (!uri_unescape_plus(arena, escaped_name, &name) ||
            (escaped_value.len && !uri_unescape_plus(arena, escaped_value, &value)))
            return error_explain(err, ERR_VALIDATION, "A parameter has a malformed %% escape.");
        if (!add(out, name, value, err))
            return false;
    }
    return true;
}

static bool has_word(const char *words, struct slice word) {
    for (struct slice rest = slice_of(words); rest.len;)
        if (slice_equal(slice_split(&rest, ' '), word))
            return true;
    return false;
}

/* Only a list has members. A Policy.1 that is passed over would leave a session too wide. */
static struct slice name_without_member(struct slice name) {
    struct slice rest = name;
    struct slice list = slice_split(&rest, '.');
    return has_word("Tags TagKeys PolicyArns ClientIDList ThumbprintList", list) ? list : name;
}

bool call_parameters_require_known(const struct call_parameters *parameters, const char *known,
                                   struct error *err) {
    for (GTreeNode *node = g_tree_node_first(parameters->values); node;
         node = g_tree_node_next(node)) {
        struct slice name = name_without_member(slice_of(g_tree_node_key(node)));
        /* The SDKs send an empty list as its bare name. */
        bool is_empty = !*(const char *)g_tree_node_value(node);
        if (!is_empty && !has_word("Action Version", name) && !has_word(known, name))
            return error_explain(err, ERR_VALIDATION,
                                 "Talus does not support the parameter %.*s in this call.",
                                 SLICE_ARGS(name));
    }
    return true;
}

struct slice parameter(const struct call_parameters *parameters, const char *name) {
    return slice_of(g_tree_lookup(parameters->values, name));
}

struct slice parameter_member(const struct call_parameters *parameters, const char *list,
                              unsigned position, const char *field) {
    g_autofree char *name =
        g_strdup_printf("%s.member.%u%s%s", list, position, field ? "." : "", field ? field : "");
    return parameter(parameters, name);
}

bool parameter_count(const struct call_parameters *parameters, const char *list, const char *field,
                     unsigned max, unsigned *out, struct error *err) {
    for (*out = 0; parameter_member(parameters, list, *out + 1, field).ptr;)
        ++*out;
    if (*out > max)
        return error_explain(err, ERR_VALIDATION, "%s has at most %u members.", list, max);
    /* A member that is skipped could be a policy that was meant to narrow a session. */
    bool is_whole = !parameter(parameters, list).len;
    g_autofree char *start = g_strconcat(list, ".", NULL);
    for (GTreeNode *node = g_tree_lower_bound(parameters->values, start);
         node && is_whole && g_str_has_prefix(g_tree_node_key(node), start);
         node = g_tree_node_next(node)) {
        struct slice rest = slice_skip(slice_of(g_tree_node_key(node)), strlen(start));
        uint64_t position;
        is_whole = slice_take_prefix(&rest, "member.") && !slice_starts_with(rest, SLICE("0")) &&
                   slice_to_number(slice_split(&rest, '.'), 10, &position) && position <= *out;
    }
    return is_whole ||
           error_explain(err, ERR_VALIDATION, "The members of %s are not numbered 1, 2, 3.", list);
}

bool parameter_require(const struct call_parameters *parameters, const char *name,
                       struct slice *out, struct error *err) {
    *out = parameter(parameters, name);
    return out->len || error_explain(err, ERR_VALIDATION, "The call needs the parameter %s.", name);
}

bool parameter_number(const struct call_parameters *parameters, const char *name, uint64_t min,
                      uint64_t max, uint64_t *out, struct error *err) {
    struct slice text = parameter(parameters, name);
    return !text.ptr || (slice_to_number(text, 10, out) && *out >= min && *out <= max) ||
           error_explain(err, ERR_VALIDATION, "%s is a number from %" PRIu64 " to %" PRIu64 ".",
                         name, min, max);
}

bool parameter_bool(const struct call_parameters *parameters, const char *name, bool *out,
                    struct error *err) {
    struct slice text = parameter(parameters, name);
    if (!text.ptr)
        return true;
    *out = slice_is_any_case(text, "true");
    return *out || slice_is_any_case(text, "false") ||
           error_explain(err, ERR_VALIDATION, "%s is true or false.", name);
}
