#include "s3api/iam/page.h"

#include "keys/schema/name_list.h"
#include "s3api/xml/xml_write.h"

enum {
    ITEMS_DEFAULT = 100
};

static int compare_names(const void *first, const void *second) {
    const struct slice *a = first;
    const struct slice *b = second;
    int order = g_ascii_strncasecmp(a->ptr, b->ptr, MIN(a->len, b->len));
    if (!order)
        order = (a->len > b->len) - (a->len < b->len);
    return order ? order : slice_compare(*a, *b);
}

GArray *page_names(struct call *call, struct slice name_list) {
    GArray *names = g_array_new(FALSE, FALSE, sizeof(struct slice));
    arena_on_release(call->arena, (GDestroyNotify)g_array_unref, names);
    for (struct slice name; name_list_next(&name_list, &name);)
        g_array_append_val(names, name);
    return names;
}

bool page_pick(struct call *call, GArray *names, page_filter *filter, const void *context,
               struct page *out, struct error *err) {
    uint64_t max = ITEMS_DEFAULT;
    if (!parameter_number(&call->parameters, "MaxItems", 1, PAGE_ENTRIES_MAX, &max, err))
        return false;
    struct slice after = parameter(&call->parameters, "Marker");
    g_array_sort(names, compare_names);
    *out = (struct page){page_names(call, NO_SLICE), NO_SLICE};
    for (size_t i = 0; i < names->len && !out->marker.ptr; i++) {
        struct slice name = g_array_index(names, struct slice, i);
        bool is_listed = !after.ptr || compare_names(&name, &after) > 0;
        if (is_listed && filter && !filter(call, name, context, &is_listed, err))
            return false;
        if (is_listed && out->names->len == max)
            out->marker = g_array_index(out->names, struct slice, max - 1);
        else if (is_listed)
            g_array_append_val(out->names, name);
    }
    return true;
}

void page_write_end(struct call *call, const struct page *page) {
    xml_bool(call->out, "IsTruncated", page->marker.ptr != NULL);
    if (page->marker.ptr)
        xml_slice(call->out, "Marker", page->marker);
}

bool page_write(struct call *call, const char *list, const struct page *page, member_writer *write,
                const void *context, struct error *err) {
    struct page written = *page;
    xml_open(call->out, list);
    for (size_t i = 0; i < page->names->len; i++) {
        struct slice name = g_array_index(page->names, struct slice, i);
        xml_open(call->out, "member");
        if (!write(call, name, context, err))
            return false;
        xml_close(call->out, "member");
        /* A role's trust policy is long, so a page of roles may end early, as IAM allows. */
        if (call->out->len > MIB && i + 1 < page->names->len) {
            written.marker = name;
            break;
        }
    }
    xml_close(call->out, list);
    page_write_end(call, &written);
    return true;
}

bool page_has_path(const struct call *call, struct slice path) {
    return slice_starts_with(path.len ? path : SLICE("/"),
                             parameter(&call->parameters, "PathPrefix"));
}
