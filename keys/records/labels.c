#include "keys/records/labels.h"

struct slice label_storage_class(const struct attributes *attributes) {
    struct slice stored = pair_list_find(attributes->headers, SLICE(LABEL_STORAGE_CLASS));
    return stored.ptr ? stored : SLICE(STANDARD_CLASS);
}

struct slice label_redirect(const struct attributes *attributes) {
    return pair_list_find(attributes->headers, SLICE(LABEL_REDIRECT));
}

static void add_headers(GString *out, struct slice list, bool wants_labels) {
    struct slice name;
    struct slice value;
    while (pair_list_next(&list, &name, &value))
        if (wants_labels == (slice_is(name, LABEL_STORAGE_CLASS) || slice_is(name, LABEL_REDIRECT)))
            pair_list_add(out, name, value);
}

struct slice labels_replace(struct arena *arena, struct slice headers, struct slice other) {
    g_autoptr(GString) list = g_string_new(NULL);
    add_headers(list, headers, false);
    add_headers(list, other, true);
    return arena_copy(arena, slice_of_string(list));
}
