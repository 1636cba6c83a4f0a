#include "src/store/quarantine.h"

#include <stdio.h>

#include "src/base/clock.h"
#include "src/base/date.h"
#include "src/base/io/file.h"
#include "src/base/io/file_tree.h"

#define QUARANTINE_PREFIX "damaged-"

static bool list_names(const char *path, GPtrArray **out, struct error *err) {
    *out = g_ptr_array_new_with_free_func(g_free);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    GError *failure = NULL;
    g_autoptr(GDir) listing = g_dir_open(path, 0, &failure);
    if (!listing)
        return error_from_glib(err, failure);
    for (const char *name; (name = g_dir_read_name(listing));)
        g_ptr_array_add(*out, g_strdup(name));
    return true;
}

bool quarantine_move(const char *path, const char *kept, struct error *err) {
    g_autoptr(GPtrArray) names = NULL;
    g_autofree char *quarantine =
        g_strconcat(path, "/" QUARANTINE_PREFIX, date_iso(clock_wall_ms()).text, NULL);
    if (!list_names(path, &names, err) || !folder_create(quarantine, err))
        return false;
    for (size_t i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *from = g_build_filename(path, name, NULL);
        g_autofree char *to = g_build_filename(quarantine, name, NULL);
        bool stays = g_strcmp0(name, kept) == 0 || g_str_equal(name, "ballast") ||
                     g_file_test(from, G_FILE_TEST_IS_DIR);
        if (!stays && rename(from, to) != 0)
            return error_errno(err, "move %s", from);
    }
    folder_sync(quarantine);
    folder_sync(path);
    return true;
}

bool quarantine_delete(const char *path, struct error *err) {
    g_autoptr(GPtrArray) names = NULL;
    if (!list_names(path, &names, err))
        return false;
    for (size_t i = 0; i < names->len; i++) {
        g_autofree char *quarantine = g_build_filename(path, names->pdata[i], NULL);
        if (g_str_has_prefix(names->pdata[i], QUARANTINE_PREFIX) &&
            !file_tree_delete(quarantine, err))
            return false;
    }
    return true;
}

bool quarantine_require_none(const char *path, struct error *err) {
    g_autoptr(GPtrArray) names = NULL;
    if (!list_names(path, &names, err))
        return false;
    for (size_t i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        if (!g_str_has_prefix(name, QUARANTINE_PREFIX))
            continue;
        g_autofree char *store = g_path_get_basename(path);
        return error_explain(err, ERR_UNAVAILABLE,
                             "%s/%s still holds a damaged store. If its rebuild has ended, "
                             "remove it.",
                             store, name);
    }
    return true;
}
