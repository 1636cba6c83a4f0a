#include "src/backup/state_chunker.h"

#include "src/base/progress_bar.h"
#include "src/chunk/chunker.h"

enum {
    BATCH_BYTES = 2 * MIB
};

struct state_chunker state_chunker_begin(const struct archive *archive, struct backup *backup) {
    backup->state = g_array_new(FALSE, FALSE, sizeof(struct sha256));
    return (struct state_chunker){archive->chunk_store, backup->state, g_string_new(NULL)};
}

void state_chunker_release(struct state_chunker *chunker) {
    g_string_free(chunker->uncut, TRUE);
}

static bool store_chunks(struct state_chunker *chunker, bool at_end, struct error *err) {
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(struct chunk));
    struct slice rest = slice_of_string(chunker->uncut);
    for (size_t len; rest.len && (len = chunker_cut(rest, at_end)); rest = slice_skip(rest, len))
        g_array_append_vals(list, &(struct chunk){.bytes = slice_head(rest, len)}, 1);
    if (list->len == 0)
        return true;
    struct chunk *chunks = (struct chunk *)list->data;
    chunks_hash(chunks, list->len);
    for (size_t i = 0; i < list->len; i++)
        g_array_append_val(chunker->shas, chunks[i].sha);
    if (!chunk_store_anchor(chunker->chunk_store, chunks, list->len, ARCHIVE_STAMP_TS, err))
        return false;
    g_string_erase(chunker->uncut, 0, (gssize)(chunker->uncut->len - rest.len));
    return true;
}

bool state_chunker_add(struct slice bytes, void *context, struct error *err) {
    struct state_chunker *chunker = context;
    progress_bar_show("Copying the metadata", 0, 0);
    slice_append(chunker->uncut, bytes);
    return chunker->uncut->len < BATCH_BYTES || store_chunks(chunker, false, err);
}

bool state_chunker_end(struct state_chunker *chunker, struct error *err) {
    return store_chunks(chunker, true, err);
}
