#include "s3api/form/form_fields.h"

#include "keys/records/attributes.h"
#include "s3api/object/tags.h"
#include "src/base/text.h"

#define FILENAME_VARIABLE "${filename}"

/* Some browsers send the whole path. */
static struct slice without_folders(struct slice path) {
    size_t start = path.len;
    while (start && path.ptr[start - 1] != '/' && path.ptr[start - 1] != '\\')
        start--;
    return slice_skip(path, start);
}

static bool append_expanded(GString *out, struct slice text, struct slice filename, size_t room) {
    while (text.len && out->len <= room) {
        if (slice_take_prefix(&text, FILENAME_VARIABLE)) {
            slice_append(out, filename);
        } else {
            g_string_append_c(out, text.ptr[0]);
            text = slice_skip(text, 1);
        }
    }
    return out->len <= room;
}

/* Adds the field at index `first`, joined with all later fields of the same name. */
static bool add_joined(GString *list, const GArray *sent, size_t first, struct slice filename,
                       struct error *err) {
    struct slice name = field_at(sent, first)->name;
    size_t room = FORM_EXPANDED_BYTES_MAX - MIN(list->len, FORM_EXPANDED_BYTES_MAX);
    g_autoptr(GString) value = g_string_new(NULL);
    for (size_t i = first; i < sent->len; i++) {
        if (!slice_equal(field_at(sent, i)->name, name))
            continue;
        if (i > first && slice_is(name, "key"))
            return error_explain(err, ERR_INVALID_ARGUMENT, "The form has two fields named 'key'.");
        if (i > first)
            g_string_append_c(value, ',');
        if (!append_expanded(value, field_at(sent, i)->value, filename, room))
            return error_explain(err, ERR_FORM_TOO_LONG,
                                 "With the file's name in them, the fields have at most %d bytes.",
                                 FORM_EXPANDED_BYTES_MAX);
    }
    pair_list_add(list, name, slice_of_string(value));
    return true;
}

bool form_fields_normalize(const GArray *sent, struct slice filename, struct slice bucket,
                           struct arena *arena, struct slice *out, struct error *err) {
    g_autoptr(GString) list = g_string_new(NULL);
    pair_list_add(list, SLICE("bucket"), bucket);
    filename = without_folders(filename);
    for (size_t i = 0; i < sent->len; i++) {
        const struct field *field = field_at(sent, i);
        if (slice_is(field->name, "bucket") && !slice_equal(field->value, bucket))
            return error_explain(err, ERR_ACCESS_DENIED, "The form is for another bucket.");
        if (!pair_list_find(slice_of_string(list), field->name).ptr &&
            !add_joined(list, sent, i, filename, err))
            return false;
    }
    *out = arena_copy(arena, slice_of_string(list));
    return true;
}

struct slice form_field(struct slice fields, const char *name) {
    struct slice value = pair_list_find(fields, slice_of(name));
    return value.len ? value : NO_SLICE;
}

static const struct {
    const char *field;
    const char *header;
} renamed[] = {
    {"acl", "x-amz-acl"},
    {"tagging", "x-amz-tagging"},
    {"x-amz-checksum-algorithm", "x-amz-sdk-checksum-algorithm"},
};

static const char *const signature_fields[] = {
    "x-amz-algorithm",      "x-amz-credential", "x-amz-date",
    "x-amz-security-token", "x-amz-signature",  NULL,
};

/* The If-* conditions are included so that they are refused later, and not ignored. */
static bool describes_object(const char *name) {
    return g_str_has_prefix(name, "x-amz-") || g_str_has_prefix(name, "if-") ||
           (g_str_has_prefix(name, "content-") && !g_str_equal(name, "content-length")) ||
           g_str_equal(name, "cache-control") || g_str_equal(name, "expires");
}

static bool drop_own_headers(struct http_request *http, struct error *err) {
    guint kept = 0;
    for (size_t i = 0; i < http->headers->len; i++) {
        struct field header = *field_at(http->headers, i);
        /* If such a header were dropped, the client would wrongly believe the object to be
         * encrypted or locked. */
        if (g_str_has_prefix(header.name.ptr, "x-amz-server-side-encryption") ||
            g_str_has_prefix(header.name.ptr, "x-amz-object-lock-"))
            return error_explain(err, ERR_INVALID_ARGUMENT,
                                 "A form gives %s as a field, not as a header.", header.name.ptr);
        if (!describes_object(header.name.ptr))
            g_array_index(http->headers, struct field, kept++) = header;
    }
    g_array_set_size(http->headers, kept);
    return true;
}

static bool tags_to_header(struct slice *text, struct arena *arena, struct error *err) {
    struct slice list;
    if (!tags_parse_document(*text, OBJECT_TAGS_MAX, arena, &list, err))
        return false;
    GString *query = g_string_new(NULL);
    struct slice key;
    struct slice value;
    while (pair_list_next(&list, &key, &value)) {
        if (query->len)
            g_string_append_c(query, '&');
        uri_append_escaped(query, key, NULL);
        g_string_append_c(query, '=');
        uri_append_escaped(query, value, NULL);
    }
    *text = arena_take(arena, query);
    return true;
}

static bool add_header(GArray *headers, struct field field, struct slice fields,
                       struct arena *arena, struct error *err) {
    if (!field.value.len && !slice_starts_with(field.name, SLICE("x-amz-meta-")))
        return true;
    if (slice_is(field.name, "tagging") && !tags_to_header(&field.value, arena, err))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(renamed); i++) {
        if (!slice_is(field.name, renamed[i].field))
            continue;
        if (form_field(fields, renamed[i].header).ptr)
            return error_explain(err, ERR_INVALID_ARGUMENT,
                                 "The fields %s and %s exclude each other.", renamed[i].field,
                                 renamed[i].header);
        field.name = slice_of(renamed[i].header);
    }
    const char *name = arena_copy(arena, field.name).ptr;
    if (!describes_object(name) || g_strv_contains(signature_fields, name))
        return true;
    if (!http_is_header_value(field.value))
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "The field %s has a line break or a control character.", name);
    g_array_append_val(headers, field);
    return true;
}

bool form_fields_become_headers(struct slice fields, struct http_request *http, struct error *err) {
    g_autoptr(GArray) headers = g_array_new(FALSE, FALSE, sizeof(struct field));
    struct field field;
    for (struct slice rest = fields; pair_list_next(&rest, &field.name, &field.value);)
        if (!add_header(headers, field, fields, &http->arena, err))
            return false;
    return drop_own_headers(http, err) && http_replace_headers(http, headers, err);
}
