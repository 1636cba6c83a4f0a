#include "s3api/object/tags.h"

#include "keys/records/attributes.h"
#include "s3api/xml/xml_write.h"
#include "src/base/text.h"
#include "src/http/request.h"

static bool is_tag_text(struct slice text, size_t len_max) {
    for (size_t i = 0; i < text.len; i++)
        if (g_ascii_iscntrl(text.ptr[i]))
            return false;
    return text.len == 0 || (slice_is_utf8(text) && xml_can_carry(text) &&
                             (size_t)g_utf8_strlen(text.ptr, (gssize)text.len) <= len_max);
}

static bool check_tag(const struct field *tag, struct error *err) {
    if (!tag->name.len || !is_tag_text(tag->name, TAG_KEY_MAX))
        return error_explain(err, ERR_INVALID_TAG, "A tag's key is 1 to %d printable characters.",
                             TAG_KEY_MAX);
    if (slice_starts_with(tag->name, SLICE("aws:")))
        return error_explain(err, ERR_INVALID_TAG, "Tags that start with aws: are reserved.");
    return is_tag_text(tag->value, TAG_VALUE_MAX) ||
           error_explain(err, ERR_INVALID_TAG, "A tag's value is at most %d printable characters.",
                         TAG_VALUE_MAX);
}

static bool add_tag(GArray *tags, size_t count_max, struct field tag, struct error *err) {
    if (tags->len == count_max)
        return error_explain(err, ERR_INVALID_TAG, "There can be at most %zu tags.", count_max);
    g_array_append_val(tags, tag);
    return check_tag(&tag, err);
}

static bool make_list(GArray *tags, struct arena *arena, struct slice *out, struct error *err) {
    g_array_sort(tags, field_compare);
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < tags->len; i++) {
        const struct field *tag = field_at(tags, i);
        if (i > 0 && slice_equal(tag->name, tag[-1].name))
            return error_explain(err, ERR_INVALID_TAG, "Two tags have the key '%.*s'.",
                                 SLICE_ARGS(tag->name));
        pair_list_add(list, tag->name, tag->value);
    }
    *out = arena_copy(arena, slice_of_string(list));
    return true;
}

bool tags_parse_header(struct slice text, struct arena *arena, struct slice *out,
                       struct error *err) {
    *out = SLICE("");
    if (!text.len)
        return true;
    g_autoptr(GArray) tags = g_array_new(FALSE, FALSE, sizeof(struct field));
    while (text.len) {
        struct slice value = slice_split(&text, '&');
        if (!value.len)
            continue;
        struct field tag;
        if (!uri_unescape_plus(arena, slice_split(&value, '='), &tag.name) ||
            !uri_unescape_plus(arena, value, &tag.value))
            return error_explain(err, ERR_INVALID_ARGUMENT, "x-amz-tagging is not URL-encoded.");
        if (!add_tag(tags, OBJECT_TAGS_MAX, tag, err))
            return false;
    }
    return make_list(tags, arena, out, err);
}

bool tags_parse_children(const struct xml_node *parent, size_t count_max, struct arena *arena,
                         struct slice *out, struct error *err) {
    g_autoptr(GArray) tags = g_array_new(FALSE, FALSE, sizeof(struct field));
    xml_for_each(node, parent, "Tag") {
        if (!xml_require_shape(node, "Key! Value!", err) || !xml_require_leaves(node, err))
            return false;
        /* The texts are not trimmed, because blanks are part of a tag. */
        struct field tag = {xml_find(node->first_child, "Key")->text,
                            xml_find(node->first_child, "Value")->text};
        if (!add_tag(tags, count_max, tag, err))
            return false;
    }
    return make_list(tags, arena, out, err);
}

bool tags_parse_document(struct slice text, size_t count_max, struct arena *arena,
                         struct slice *out, struct error *err) {
    const struct xml_node *root;
    return xml_parse(text, "Tagging", arena, &root, err) &&
           xml_require_shape(root, "TagSet!", err) &&
           xml_require_shape(root->first_child, "Tag*", err) &&
           tags_parse_children(root->first_child, count_max, arena, out, err);
}

void tags_write(GString *out, struct slice list) {
    struct slice key;
    struct slice value;
    while (pair_list_next(&list, &key, &value)) {
        xml_open(out, "Tag");
        xml_slice(out, "Key", key);
        xml_slice(out, "Value", value);
        xml_close(out, "Tag");
    }
}

size_t tags_count(struct slice list) {
    struct slice key;
    struct slice value;
    size_t count = 0;
    while (pair_list_next(&list, &key, &value))
        count++;
    return count;
}
