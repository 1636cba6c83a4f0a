/* xml_shape.c holds the functions of xml_read.h that check a parsed document against the elements
 * and values that its reader expects. */
#include "s3api/xml/xml_read.h"

static const struct {
    const char *element;
    const char *feature;
} missing_features[] = {
    {"DefaultEventHold", "event holds"},
    {"EventHold", "event holds"},
    {"EventHoldDuration", "event holds"},
    {"AllVersionsExpiration", "MinIO's lifecycle actions"},
    {"DelMarkerExpiration", "MinIO's lifecycle actions"},
    {"ExpiredObjectAllVersions", "MinIO's lifecycle actions"},
    {"ExcludeFolders", "MinIO's exclusions from versioning"},
    {"ExcludedPrefixes", "MinIO's exclusions from versioning"},
};

static bool refuse_child(const struct xml_node *node, const char *child, struct error *err) {
    for (size_t i = 0; i < G_N_ELEMENTS(missing_features); i++)
        if (g_str_equal(child, missing_features[i].element))
            return error_explain(err, ERR_NOT_IMPLEMENTED, "Talus does not support %s (<%s>).",
                                 missing_features[i].feature, child);
    return error_explain(err, ERR_MALFORMED_XML, "<%s> cannot hold <%s>.", node->name, child);
}

static bool is_in_shape(const char *name, struct slice shape) {
    while (shape.len) {
        struct slice word = slice_split(&shape, ' ');
        word.len -= !g_ascii_isalnum(word.ptr[word.len - 1]);
        if (slice_is(word, name))
            return true;
    }
    return false;
}

static bool check_count(const struct xml_node *node, struct slice word, struct error *err) {
    char mark = word.ptr[word.len - 1];
    g_autofree char *name = g_strndup(word.ptr, word.len - !g_ascii_isalnum(mark));
    size_t count = xml_count(node, name);
    if (count == 0 && mark == '!')
        return error_explain(err, ERR_MALFORMED_XML, "<%s> needs a <%s>.", node->name, name);
    return count <= 1 || mark == '*' ||
           error_explain(err, ERR_MALFORMED_XML, "<%s> has more than one <%s>.", node->name, name);
}

bool xml_require_shape(const struct xml_node *node, const char *shape, struct error *err) {
    if (node->unexpected_attribute)
        return error_explain(err, ERR_MALFORMED_XML, "<%s> cannot have the attribute %s.",
                             node->name, node->unexpected_attribute);
    if (slice_trim(node->text).len)
        return error_explain(err, ERR_MALFORMED_XML, "<%s> holds elements, not text.", node->name);
    for (const struct xml_node *child = node->first_child; child; child = child->next)
        if (!is_in_shape(child->name, slice_of(shape)))
            return refuse_child(node, child->name, err);
    for (struct slice rest = slice_of(shape); rest.len;)
        if (!check_count(node, slice_split(&rest, ' '), err))
            return false;
    return true;
}

bool xml_require_leaves(const struct xml_node *node, struct error *err) {
    for (const struct xml_node *child = node->first_child; child; child = child->next)
        if (child->first_child)
            return error_explain(err, ERR_MALFORMED_XML, "<%s> holds text, not <%s>.", child->name,
                                 child->first_child->name);
    return true;
}

bool xml_read_choice(const struct xml_node *parent, const char *child, const char *const *names,
                     unsigned *out, struct error *err) {
    struct slice value = xml_value(parent, child);
    if (!value.ptr)
        return true;
    g_autoptr(GString) expected = g_string_new(NULL);
    for (unsigned i = 0; names[i]; i++) {
        if (!names[i][0])
            continue;
        if (slice_is(value, names[i])) {
            *out = i;
            return true;
        }
        g_string_append_printf(expected, "%s%s", expected->len ? " or " : "", names[i]);
    }
    return error_explain(err, ERR_MALFORMED_XML, "<%s> is %s.", child, expected->str);
}
