#include "src/backup/archive_chunks.h"

#include "src/base/io/file.h"
#include "src/base/io/file_tree.h"
#include "src/base/log.h"
#include "src/base/progress_bar.h"

static bool open_or_rebuild(struct archive *archive, const char *folder, bool create,
                            struct error *err) {
    if (chunk_store_open(folder, create, &archive->chunk_store, err) &&
        verify_index(archive->chunk_store, err))
        return true;
    g_clear_pointer(&archive->chunk_store, chunk_store_close);
    log_warning("the index of the backups is rebuilt: %s", err->cause);
    g_autofree char *index = g_build_filename(folder, "index", NULL);
    g_autofree char *packs = g_build_filename(folder, "packs", NULL);
    g_autofree char *watermark = g_build_filename(packs, "floor", NULL);
    return file_tree_delete(index, err) && file_tree_delete(watermark, err) &&
           chunk_store_open(folder, create, &archive->chunk_store, err);
}

bool archive_chunks_open(struct archive *archive, const char *folder, struct error *err) {
    return open_or_rebuild(archive, folder, false, err);
}

bool archive_chunks_open_to_write(struct archive *archive, struct verification *out,
                                  struct error *err) {
    g_autofree char *folder = g_build_filename(archive->path, "packs", NULL);
    g_autoptr(GArray) packs = NULL;
    return (folder_create(folder, err) && pack_list(folder, &packs, err) &&
            open_or_rebuild(archive, archive->path, packs->len == 0, err) &&
            verify_all(archive->chunk_store, out, err)) ||
           error_wrap(err, "cannot back up to %s", archive->path);
}

bool archive_chunks_read_back(const struct archive *archive, struct verification *verification,
                              struct error *err) {
    uint64_t damaged_before = verification->damaged_chunks;
    verification->last_pack = verify_begin(archive->chunk_store).last_pack;
    for (verification->is_done = false; !verification->is_done;) {
        progress_bar_show("Reading chunks back", verification->bytes,
                          chunk_store_stats(archive->chunk_store).stored_bytes);
        if (!verify_step(archive->chunk_store, verification, err))
            return false;
    }
    return verification->damaged_chunks == damaged_before ||
           error_set(err, ERR_CORRUPT, "the disk of %s does not return what was just written",
                     archive->path);
}
