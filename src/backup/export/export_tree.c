#include "src/backup/export/export_tree.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/io/file.h"
#include "src/base/io/file_tree.h"

static const char *const list_names[EXPORT_LISTS] = {"buckets.jsonl", "objects.jsonl",
                                                     "escaped.jsonl", "failed.jsonl"};

bool export_tree_open(struct export_tree *tree, const char *path, struct error *err) {
    g_autofree char *notes = g_build_filename(path, EXPORT_NOTES, NULL);
    *tree = (struct export_tree){path, .draft_path = g_build_filename(notes, "unfinished", NULL)};
    bool is_empty;
    if (!folder_create(path, err) || !file_tree_is_empty(path, &is_empty, err))
        return false;
    if (!is_empty)
        return error_set(err, ERR_INVALID_ARGUMENT, "%s is not empty: export to a new folder",
                         path);
    if (!folder_create(notes, err))
        return false;
    for (enum export_list list = 0; list < EXPORT_LISTS; list++) {
        g_autofree char *list_path = g_build_filename(notes, list_names[list], NULL);
        tree->lists[list] = fopen(list_path, "wxe");
        if (!tree->lists[list])
            return error_errno(err, "create %s", list_path);
    }
    return true;
}

bool export_tree_finish(struct export_tree *tree, struct error *err) {
    for (enum export_list list = 0; list < EXPORT_LISTS; list++)
        if (fflush(tree->lists[list]) != 0)
            return error_errno(err, "write %s", list_names[list]);
    return file_remove(tree->draft_path, err) &&
           (syncfs(fileno(tree->lists[0])) == 0 || error_errno(err, "sync %s", tree->path));
}

void export_tree_close(struct export_tree *tree) {
    for (enum export_list list = 0; list < EXPORT_LISTS; list++)
        g_clear_pointer(&tree->lists[list], fclose);
    g_clear_pointer(&tree->draft_path, g_free);
}

bool export_tree_list(struct export_tree *tree, enum export_list list, json_t *value,
                      struct error *err) {
    json_auto_t *owned = value;
    return (json_dumpf(owned, tree->lists[list], 0) == 0 &&
            fputc('\n', tree->lists[list]) != EOF) ||
           error_errno(err, "write %s", list_names[list]);
}

bool export_tree_draft(struct export_tree *tree, int *fd, struct error *err) {
    *fd = open(tree->draft_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return *fd >= 0 || error_errno(err, "create %s", tree->draft_path);
}

static bool refuse_name(const char *name, struct error *err) {
    bool is_about_name = errno == EEXIST || errno == ENOTDIR || errno == EINVAL ||
                         errno == EILSEQ || errno == ENAMETOOLONG || errno == ENOENT ||
                         errno == EMLINK;
    error_fill_errno(err, "create %s", name);
    if (is_about_name)
        err->code = ERR_INVALID_ARGUMENT;
    return false;
}

bool export_tree_place(struct export_tree *tree, const char *name, struct error *err) {
    g_autofree char *path = g_strjoin("/", tree->path, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return refuse_name(name, err);
    if (g_str_has_suffix(name, "/"))
        return true;
    /* A file system that ignores case, for example, may give two keys the same name. */
    errno = access(path, F_OK) == 0 ? EEXIST : 0;
    return (errno == 0 && rename(tree->draft_path, path) == 0) || refuse_name(name, err);
}
