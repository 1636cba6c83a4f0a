#include "s3api/bucket/cors_rules.h"

#include "s3api/xml/xml_read.h"
#include "s3api/xml/xml_write.h"
#include "src/base/codec.h"

#define RULE_SHAPE "ID AllowedOrigin* AllowedMethod* AllowedHeader* ExposeHeader* MaxAgeSeconds"

static const char *const element_names[CORS_ELEMENTS] = {
    [CORS_ID] = "ID",
    [CORS_ORIGIN] = "AllowedOrigin",
    [CORS_METHOD] = "AllowedMethod",
    [CORS_HEADER] = "AllowedHeader",
    [CORS_EXPOSE] = "ExposeHeader",
    [CORS_MAX_AGE] = "MaxAgeSeconds",
};

static const char *const methods[] = {"GET", "PUT", "POST", "DELETE", "HEAD", NULL};

static bool check_pattern(enum cors_element element, const char *value, struct error *err) {
    const char *name = element_names[element];
    for (const char *at = value; *at; at++)
        if (!g_ascii_isgraph(*at) || *at == ',')
            return error_explain(err, ERR_INVALID_REQUEST,
                                 "An <%s> holds one name, in ASCII and without blanks, not '%s'.",
                                 name, value);
    /* A browser understands a * in Access-Control-Expose-Headers only if it stands alone. */
    if (element == CORS_EXPOSE && strchr(value, '*') && !g_str_equal(value, "*"))
        return error_explain(err, ERR_INVALID_REQUEST, "The <%s> '%s' cannot have a wildcard.",
                             name, value);
    return strchr(value, '*') == strrchr(value, '*') ||
           error_explain(err, ERR_INVALID_REQUEST, "The <%s> '%s' has more than one wildcard.",
                         name, value);
}

static bool check_value(enum cors_element element, const char *value, struct error *err) {
    uint64_t seconds;
    switch (element) {
    case CORS_ID:
        return g_utf8_strlen(value, -1) <= CORS_ID_MAX ||
               error_explain(err, ERR_INVALID_REQUEST, "A rule's ID has at most %d characters.",
                             CORS_ID_MAX);
    case CORS_METHOD:
        return g_strv_contains(methods, value) ||
               error_explain(err, ERR_INVALID_REQUEST,
                             "The method '%s' is not GET, PUT, POST, DELETE or HEAD.", value);
    case CORS_MAX_AGE:
        return (slice_to_number(slice_of(value), 10, &seconds) && seconds <= INT32_MAX) ||
               error_explain(err, ERR_MALFORMED_XML, "<MaxAgeSeconds> is 0 to %d.", INT32_MAX);
    default:
        return check_pattern(element, value, err);
    }
}

static bool parse_elements(const struct xml_node *parent, enum cors_element element, GString *rule,
                           struct error *err) {
    const char *name = element_names[element];
    size_t start = rule->len;
    xml_for_each(node, parent, name) {
        if (node->first_child)
            return error_explain(err, ERR_MALFORMED_XML, "<%s> cannot hold <%s>.", name,
                                 node->first_child->name);
        struct slice value = slice_trim(node->text);
        g_autofree char *text = g_strdup_printf("%.*s", SLICE_ARGS(value));
        if (!check_value(element, text, err))
            return false;
        if (value.len) {
            codec_put_varint(rule, element);
            codec_put_bytes(rule, value);
        }
    }
    if (rule->len == start && (element == CORS_ORIGIN || element == CORS_METHOD))
        return error_explain(err, ERR_MALFORMED_XML, "<CORSRule> needs an <%s>.", name);
    return element != CORS_EXPOSE || rule->len - start <= CORS_EXPOSED_BYTES_MAX ||
           error_explain(err, ERR_INVALID_REQUEST, "A rule exposes at most %d bytes of names.",
                         CORS_EXPOSED_BYTES_MAX);
}

static bool parse_rule(const struct xml_node *node, GString *rules, struct error *err) {
    g_autoptr(GString) rule = g_string_new(NULL);
    if (!xml_require_shape(node, RULE_SHAPE, err))
        return false;
    for (enum cors_element element = 0; element < CORS_ELEMENTS; element++)
        if (!parse_elements(node, element, rule, err))
            return false;
    codec_put_bytes(rules, slice_of_string(rule));
    return true;
}

bool cors_rules_parse(struct slice text, struct arena *arena, struct slice *out,
                      struct error *err) {
    if (text.len > CORS_DOCUMENT_BYTES_MAX)
        return error_explain(err, ERR_BODY_TOO_LONG, "CORS rules have at most %d bytes.",
                             CORS_DOCUMENT_BYTES_MAX);
    const struct xml_node *root;
    if (!xml_parse(text, "CORSConfiguration", arena, &root, err) ||
        !xml_require_shape(root, "CORSRule*", err))
        return false;
    size_t count = xml_count(root, "CORSRule");
    if (count == 0 || count > CORS_RULES_MAX)
        return error_explain(err, ERR_MALFORMED_XML, "<CORSConfiguration> has 1 to %d <CORSRule>.",
                             CORS_RULES_MAX);
    g_autoptr(GString) rules = g_string_new(NULL);
    xml_for_each(node, root, "CORSRule") {
        if (!parse_rule(node, rules, err))
            return false;
    }
    *out = arena_copy(arena, slice_of_string(rules));
    return true;
}

static bool next_rule(struct slice *rules, struct slice *rule) {
    struct cursor cursor = {.rest = *rules};
    *rule = cursor_bytes(&cursor);
    *rules = cursor.rest;
    return !cursor.failed;
}

static bool next_value(struct slice *rule, enum cors_element element, struct slice *value) {
    struct cursor cursor = {.rest = *rule};
    while (cursor_has_more(&cursor)) {
        uint64_t found = cursor_varint(&cursor);
        *value = cursor_bytes(&cursor);
        *rule = cursor.rest;
        if (found == element)
            return !cursor.failed;
    }
    return false;
}

void cors_rules_write(GString *out, struct slice rules) {
    struct slice rule;
    struct slice value;
    while (next_rule(&rules, &rule)) {
        xml_open(out, "CORSRule");
        for (enum cors_element element = 0; element < CORS_ELEMENTS; element++)
            for (struct slice rest = rule; next_value(&rest, element, &value);)
                xml_slice(out, element_names[element], value);
        xml_close(out, "CORSRule");
    }
}

static bool is_same(struct slice a, struct slice b, bool any_case) {
    if (!any_case || a.len != b.len || a.len == 0)
        return slice_equal(a, b);
    return g_ascii_strncasecmp(a.ptr, b.ptr, a.len) == 0;
}

static bool matches(struct slice pattern, struct slice text, bool any_case) {
    struct slice suffix = pattern;
    struct slice prefix = slice_split(&suffix, '*');
    if (!suffix.ptr)
        return is_same(pattern, text, any_case);
    return text.len >= prefix.len + suffix.len &&
           is_same(prefix, slice_head(text, prefix.len), any_case) &&
           is_same(suffix, slice_skip(text, text.len - suffix.len), any_case);
}

/* Returns the rule's first pattern that matches `text`, or an absent slice. */
static struct slice find_pattern(struct slice rule, enum cors_element element, struct slice text) {
    struct slice pattern;
    while (next_value(&rule, element, &pattern))
        if (matches(pattern, text, element == CORS_HEADER))
            return pattern;
    return NO_SLICE;
}

static bool allows_headers(struct slice rule, struct slice names) {
    while (names.len) {
        struct slice name = slice_trim(slice_split(&names, ','));
        if (name.len && !find_pattern(rule, CORS_HEADER, name).ptr)
            return false;
    }
    return true;
}

bool cors_rules_match(struct slice rules, const struct cors_request *cors, struct cors_match *out) {
    struct slice rule;
    while (next_rule(&rules, &rule)) {
        struct slice origin = find_pattern(rule, CORS_ORIGIN, cors->origin);
        if (origin.ptr && find_pattern(rule, CORS_METHOD, cors->method).ptr &&
            allows_headers(rule, cors->headers)) {
            *out = (struct cors_match){rule, slice_is(origin, "*")};
            return true;
        }
    }
    return false;
}

struct slice cors_rule_list(struct slice rule, enum cors_element element, struct arena *arena) {
    GString *list = g_string_new(NULL);
    struct slice value;
    while (next_value(&rule, element, &value)) {
        if (list->len)
            g_string_append(list, ", ");
        slice_append(list, value);
    }
    return arena_take(arena, list);
}
