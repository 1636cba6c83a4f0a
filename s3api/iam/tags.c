#include "s3api/iam/tags.h"

#include "s3api/iam/handlers.h"
#include "s3api/iam/page.h"
#include "s3api/xml/xml_write.h"

enum {
    KEY_CHARACTERS_MAX = 128,
    VALUE_CHARACTERS_MAX = 256,
};

static bool is_tag_text(struct slice text, long max) {
    g_autofree char *copy = g_strndup(text.ptr, text.len);
    if (strlen(copy) != text.len || g_utf8_strlen(copy, -1) > max)
        return false;
    for (const char *at = copy; *at; at = g_utf8_next_char(at))
        if (!g_unichar_isalnum(g_utf8_get_char(at)) && !strchr(" _.:/=+-@", *at))
            return false;
    return true;
}

bool iam_tag_check(struct slice key, struct slice value, struct error *err) {
    if (slice_is_any_case(slice_head(key, strlen("aws:")), "aws:"))
        return error_explain(err, ERR_VALIDATION, "A tag's key does not start with aws:.");
    return (key.len && is_tag_text(key, KEY_CHARACTERS_MAX) &&
            is_tag_text(value, VALUE_CHARACTERS_MAX)) ||
           error_explain(err, ERR_VALIDATION,
                         "A tag's key has 1 to %d, and its value up to %d letters, digits, spaces "
                         "or any of _ . : / = + - @.",
                         KEY_CHARACTERS_MAX, VALUE_CHARACTERS_MAX);
}

/* Returns an absent slice unless a tag has the key, in any case. */
static struct slice find_tag(struct slice tags, struct slice key) {
    struct slice value;
    bool is_found =
        context_item_next((struct context_item){CONTEXT_RESOURCE_TAG, key}, &tags, &value);
    return is_found ? value : NO_SLICE;
}

void iam_tags_set_context(struct call *call, struct slice tags) {
    call->context.values[CONTEXT_CALL_TAG] = tags;
    call->context.values[CONTEXT_CALL_TAG_KEYS] = tags;
}

bool iam_tags_read(struct call *call, struct slice *out, struct error *err) {
    unsigned count;
    if (!parameter_count(&call->parameters, "Tags", "Key", IAM_TAGS_MAX, &count, err))
        return false;
    g_autoptr(GString) list = g_string_new(NULL);
    for (unsigned i = 1; i <= count; i++) {
        struct slice key = parameter_member(&call->parameters, "Tags", i, "Key");
        struct slice value = parameter_member(&call->parameters, "Tags", i, "Value");
        value = value.ptr ? value : SLICE("");
        if (!iam_tag_check(key, value, err))
            return false;
        if (find_tag(slice_of_string(list), key).ptr)
            return error_explain(err, ERR_VALIDATION, "Two tags have the key '%s'.", key.ptr);
        pair_list_add(list, key, value);
    }
    *out = arena_copy(call->arena, slice_of_string(list));
    iam_tags_set_context(call, *out);
    return true;
}

bool iam_tags_authorize_creation(struct call *call, struct entity *entity, struct error *err) {
    static const char *const actions[ENTITY_KINDS] = {
        [ENTITY_USER] = "iam:TagUser",
        [ENTITY_ROLE] = "iam:TagRole",
        [ENTITY_POLICY] = "iam:TagPolicy",
        [ENTITY_PROVIDER] = "iam:TagOpenIDConnectProvider",
    };
    struct slice *tags = &entity_fields(entity).profile->tags;
    return iam_tags_read(call, tags, err) && call_authorize_on(call, NULL, entity, err) &&
           (!tags->len || call_authorize_on(call, actions[entity->kind], entity, err));
}

/* Writes the entity with the tags `added`, and those of its own that `dropped` has no key of. */
static bool replace_tags(struct call *call, struct entity *entity, struct slice dropped,
                         struct slice added, struct error *err) {
    struct slice *tags = &entity_fields(entity).profile->tags;
    GString *list = g_string_new(NULL);
    struct slice key;
    struct slice value;
    size_t count = 0;
    while (pair_list_next(tags, &key, &value))
        if (!find_tag(dropped, key).ptr)
            pair_list_add(list, key, value);
    slice_append(list, added);
    *tags = arena_take(call->arena, list);
    for (struct slice rest = *tags; pair_list_next(&rest, &key, &value);)
        count++;
    if (count > IAM_TAGS_MAX)
        return error_explain(err, ERR_TOO_MANY_USERS, "There can be at most %d tags.",
                             IAM_TAGS_MAX);
    return entity_write(call->decision, entity, err);
}

bool iam_tag(struct call *call, struct error *err) {
    struct slice tags;
    struct entity entity;
    return iam_tags_read(call, &tags, err) && call_open(call, &entity, err) &&
           replace_tags(call, &entity, tags, tags, err);
}

bool iam_untag(struct call *call, struct error *err) {
    unsigned count;
    if (!parameter_count(&call->parameters, "TagKeys", NULL, IAM_TAGS_MAX, &count, err))
        return false;
    GString *list = g_string_new(NULL);
    for (unsigned i = 1; i <= count; i++)
        pair_list_add(list, parameter_member(&call->parameters, "TagKeys", i, NULL), SLICE(""));
    struct slice dropped = arena_take(call->arena, list);
    call->context.values[CONTEXT_CALL_TAG_KEYS] = dropped;
    struct entity entity;
    return call_open(call, &entity, err) && replace_tags(call, &entity, dropped, NO_SLICE, err);
}

static bool write_tag(struct call *call, struct slice key, const void *tags,
                      struct error *err G_GNUC_UNUSED) {
    xml_slice(call->out, "Key", key);
    xml_slice(call->out, "Value", pair_list_find(*(const struct slice *)tags, key));
    return true;
}

bool iam_list_tags(struct call *call, struct error *err) {
    struct entity entity;
    if (!call_open(call, &entity, err))
        return false;
    const struct slice *tags = &entity_fields(&entity).profile->tags;
    GArray *keys = page_names(call, NO_SLICE);
    struct slice key;
    struct slice value;
    for (struct slice rest = *tags; pair_list_next(&rest, &key, &value);)
        g_array_append_val(keys, key);
    struct page page;
    return page_pick(call, keys, NULL, NULL, &page, err) &&
           page_write(call, "Tags", &page, write_tag, tags, err);
}
