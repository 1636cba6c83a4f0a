#include "src/base/io/file_tree.h"

#include <errno.h>
#include <fts.h>
#include <ftw.h>
#include <stdio.h>

#include "src/base/io/file.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FTS, fts_close)

static int delete_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED) {
    return remove(path) == 0 || errno == ENOENT ? 0 : -1;
}

bool file_tree_delete(const char *path, struct error *err) {
    return nftw(path, delete_entry, 4, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT ||
           error_errno(err, "remove %s", path);
}

uint64_t file_tree_disk_bytes(const char *path) {
    g_autoptr(FTS) walk =
        fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    uint64_t blocks = 0;
    for (const FTSENT *entry; walk && (entry = fts_read(walk));)
        if (entry->fts_info == FTS_D || entry->fts_info == FTS_F)
            blocks += (uint64_t)entry->fts_statp->st_blocks;
    return blocks * S_BLKSIZE;
}

bool file_tree_is_empty(const char *path, bool *out, struct error *err) {
    GError *failure = NULL;
    g_autoptr(GDir) listing = g_dir_open(path, 0, &failure);
    if (!listing)
        return error_from_glib(err, failure);
    *out = true;
    for (const char *name; *out && (name = g_dir_read_name(listing));)
        *out = g_str_equal(name, "lost+found");
    return true;
}
