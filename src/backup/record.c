#include "src/backup/record.h"

#include "src/backup/checked_file.h"
#include "src/base/hash/checksum.h"

void backup_release(struct backup *backup) {
    g_clear_pointer(&backup->state, g_array_unref);
}

struct slice backup_encode(struct arena *arena, const struct backup *backup) {
    GString *out = value_begin();
    codec_put_varint(out, backup->taken_ms);
    codec_put_varint(out, backup->missing_bytes);
    codec_put_bytes(out, slice_at(backup->state->data, backup->state->len * sizeof(struct sha256)));
    if (backup->format > FORMAT_1)
        codec_put_varint(out, backup->format);
    return checked_file_end(arena, out);
}

bool backup_decode(struct slice content, struct backup *out, struct error *err) {
    struct cursor cursor = checked_file_open(content);
    out->taken_ms = cursor_varint(&cursor);
    out->missing_bytes = cursor_varint(&cursor);
    struct slice shas = cursor_bytes(&cursor);
    out->state = g_array_new(FALSE, FALSE, sizeof(struct sha256));
    g_array_append_vals(out->state, shas.ptr, (guint)(shas.len / sizeof(struct sha256)));
    uint64_t level = cursor_has_more(&cursor) ? cursor_varint(&cursor) : FORMAT_1;
    return backup_set_format(out, level, err) && value_close(&cursor, "its file", err);
}

bool backup_set_format(struct backup *backup, uint64_t level, struct error *err) {
    if (level > FORMAT_NEWEST)
        return error_set(err, ERR_NEWER_FORMAT,
                         "it has the newer format %" PRIu64
                         ", and this build reads %d: upgrade Talus",
                         level, FORMAT_NEWEST);
    backup->format = MAX(level, FORMAT_OLDEST);
    return true;
}
