/* Listings, against a sorted list of names. */
#include "src/base/text.h"
#include "src/object/read/listing.h"
#include "tests/unit/support/client.h"

static void add_item(GPtrArray *items, const char *kind, struct slice name) {
    const char *item = arena_printf(&scratch, "%s %s", kind, hex_encode(&scratch, name));
    g_ptr_array_add(items, (void *)item);
}

static bool add_entry(void *items, const struct scope *name, struct slice value G_GNUC_UNUSED,
                      struct error *err G_GNUC_UNUSED) {
    add_item(items, "key", name->object);
    return true;
}

static void add_prefix(void *items, struct slice prefix) {
    add_item(items, "prefix", prefix);
}

static struct list_page list_once(const struct list_query *query, GPtrArray *items) {
    struct list_page page;
    struct list_visitor visitor = {add_entry, add_prefix, items};
    struct bucket bucket;
    assert_ok(find_bucket(BUCKET, &bucket));
    assert_ok(listing_run(store_latest(cluster_store(node.cluster)), &bucket, query, visitor,
                          &scratch, &page, &problem));
    return page;
}

static GPtrArray *list_in_pages(struct list_query query) {
    GPtrArray *items = g_ptr_array_new();
    struct upload_id last_upload;
    for (bool is_first = true;; is_first = false) {
        struct list_page page = list_once(&query, items);
        ck_assert_msg(is_first || page.count > 0, "a truncated page had nothing after it");
        ck_assert_uint_le(page.count, query.limit);
        if (!page.truncated)
            return items;
        ck_assert_uint_eq(page.count, query.limit);
        query.after = page.last;
        last_upload = page.last_upload;
        query.after_upload = query.family == FAMILY_UPLOAD ? &last_upload : NULL;
    }
}

/* Absent unless the name is rolled up. */
static struct slice model_group(const struct list_query *query, struct slice name) {
    for (size_t at = query->prefix.len; query->delimiter.len && at < name.len; at++)
        if (slice_starts_with(slice_skip(name, at), query->delimiter))
            return slice_head(name, at + query->delimiter.len);
    return NO_SLICE;
}

static GPtrArray *model_listing(const struct list_query *query, const GArray *names) {
    GPtrArray *items = g_ptr_array_new();
    struct slice last = query->after;
    for (size_t i = 0; i < names->len; i++) {
        struct slice name = g_array_index(names, struct slice, i);
        struct slice group = model_group(query, name);
        struct slice shown = group.ptr ? group : name;
        bool may_repeat = query->family == FAMILY_UPLOAD && !group.ptr;
        if (!slice_starts_with(name, query->prefix) ||
            slice_compare(shown, may_repeat ? query->after : last) <= 0)
            continue;
        add_item(items, group.ptr ? "prefix" : "key", shown);
        last = shown;
    }
    return items;
}

static int compare_names(const void *a, const void *b) {
    return slice_compare(*(const struct slice *)a, *(const struct slice *)b);
}

static GArray *fill_bucket(enum family family) {
    GArray *names = g_array_new(FALSE, FALSE, sizeof(struct slice));
    for (int i = 0; i < 120; i++) {
        struct object_name name = {.bucket = BUCKET, .key = any_name()};
        struct upload_id id;
        if (family == FAMILY_UPLOAD)
            assert_ok(upload_create(&node.objects, name, (struct upload_record){0}, &id, &problem));
        else
            assert_ok(try_put(name, SLICE(""), (struct conditions){0}));
        g_array_append_val(names, name.key);
    }
    g_array_sort(names, compare_names);
    return names;
}

static struct slice any_name_up_to(size_t len) {
    struct slice name = any_name();
    return slice_head(name, any_below(len + 1));
}

static const enum family families[] = {FAMILY_MANIFEST, FAMILY_UPLOAD};

NODE_TEST_TIMES(pages_add_up_to_the_model_listing, G_N_ELEMENTS(families)) {
    struct object_name neighbour = {.bucket = SLICE("bucket2"), .key = SLICE("a")};
    assert_ok(create_bucket(neighbour.bucket));
    assert_ok(try_put(neighbour, SLICE(""), (struct conditions){0}));
    g_autoptr(GArray) names = fill_bucket(families[_i]);
    for (int round = 0; round < 400; round++) {
        struct list_query query = {families[_i], .limit = 1 + any_below(12)};
        query.prefix = any_name_up_to(2);
        query.delimiter = any_name_up_to(2);
        query.after = any_name_up_to(3);
        g_autoptr(GPtrArray) got = list_in_pages(query);
        g_autoptr(GPtrArray) wanted = model_listing(&query, names);
        ck_assert_uint_eq(got->len, wanted->len);
        for (size_t i = 0; i < got->len; i++)
            ck_assert_str_eq(got->pdata[i], wanted->pdata[i]);
    }
}

NODE_TEST(a_limit_of_zero_lists_nothing) {
    put("key", SLICE(""));
    g_autoptr(GPtrArray) items = list_in_pages((struct list_query){.family = FAMILY_MANIFEST});
    ck_assert_uint_eq(items->len, 0);
}
