#include "src/backup/extents/extent_list.h"

#include "src/base/io/file.h"

static int compare_labels(const void *first, const void *second) {
    const struct extent_label *a = first;
    const struct extent_label *b = second;
    if (a->generation != b->generation)
        return a->generation > b->generation ? -1 : 1;
    return (a->written_at_ts < b->written_at_ts) - (a->written_at_ts > b->written_at_ts);
}

bool extent_list_labels(const struct extent_store *store, GArray **out, struct error *err) {
    g_autoptr(GArray) ids = NULL;
    if (!extent_files_list(store, &ids, err))
        return false;
    *out = g_array_new(FALSE, FALSE, sizeof(struct extent_label));
    for (size_t i = 0; i < ids->len; i++) {
        uint64_t id = g_array_index(ids, uint64_t, i);
        AUTO_FD fd = -1;
        struct extent_label label;
        struct error ignored;
        if (!extent_file_open(store, id, &fd, &ignored) || !extent_file_read_label(fd, id, &label))
            label = (struct extent_label){.id = id};
        g_array_append_val(*out, label);
    }
    g_array_sort(*out, compare_labels);
    return true;
}
