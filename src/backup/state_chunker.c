#include "src/backup/state_chunker.h"

#include "src/base/progress_bar.h"
#include "src/chunk/chunker.h"

enum {
    BATCH_BYTES = 2 * MIB
};

struct state_intake state_intake_begin(const struct archive *archive, struct backup *backup) {
    backup->state = g_array_new(FALSE, FALSE, sizeof(struct sha256));
    return (struct state_intake){archive->blobs, backup->state, g_string_new(NULL)};
}

void state_intake_release(struct state_intake *intake) {
    g_string_free(intake->uncut, TRUE);
}

static bool store_chunks(struct state_intake *intake, bool at_end, struct error *err) {
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(struct chunk));
    struct slice rest = slice_of_string(intake->uncut);
    for (size_t len; rest.len && (len = chunker_cut(rest, at_end)); rest = slice_skip(rest, len))
        g_array_append_vals(list, &(struct chunk){.bytes = slice_head(rest, len)}, 1);
    if (list->len == 0)
        return true;
    struct chunk *chunks = (struct chunk *)list->data;
    chunks_name(chunks, list->len);
    for (size_t i = 0; i < list->len; i++)
        g_array_append_val(intake->shas, chunks[i].sha);
    if (!blobs_anchor(intake->blobs, chunks, list->len, ARCHIVE_STAMP_TS, err))
        return false;
    g_string_erase(intake->uncut, 0, (gssize)(intake->uncut->len - rest.len));
    return true;
}

bool state_intake_add(struct slice bytes, void *context, struct error *err) {
    struct state_intake *intake = context;
    meter_show("Copying the metadata", 0, 0);
    slice_append(intake->uncut, bytes);
    return intake->uncut->len < BATCH_BYTES || store_chunks(intake, false, err);
}

bool state_intake_end(struct state_intake *intake, struct error *err) {
    return store_chunks(intake, true, err);
}
