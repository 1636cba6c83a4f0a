#include "src/backup/extents/extent_list.h"

static int compare_labels(const void *first, const void *second) {
    const struct extent_label *a = first;
    const struct extent_label *b = second;
    if (a->generation != b->generation)
        return a->generation > b->generation ? -1 : 1;
    return (a->written_at_ts < b->written_at_ts) - (a->written_at_ts > b->written_at_ts);
}

bool extent_list_labels(const char *folder, GArray **out, struct error *err) {
    g_autoptr(GArray) ids = NULL;
    if (!extent_files_list(folder, &ids, err))
        return false;
    *out = g_array_new(FALSE, FALSE, sizeof(struct extent_label));
    for (size_t i = 0; i < ids->len; i++) {
        uint64_t id = g_array_index(ids, uint64_t, i);
        struct extent_file_info info;
        struct error ignored;
        if (!extent_file_inspect(folder, id, &info, &ignored) || !info.label.id)
            info.label = (struct extent_label){.id = id};
        g_array_append_val(*out, info.label);
    }
    g_array_sort(*out, compare_labels);
    return true;
}
