#include "src/backup/origin.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "src/backup/checked_file.h"
#include "src/base/hash/checksum.h"
#include "src/peer/protocol.h"

#define UNKNOWN_NAME "unknown"

struct slice origin_encode(struct arena *arena, const struct origin *origin) {
    GString *out = value_begin();
    codec_put_fixed(out, origin->id, sizeof origin->id);
    codec_put_fixed(out, origin->lineage, sizeof origin->lineage);
    codec_put_fixed(out, origin->cluster_id, sizeof origin->cluster_id);
    codec_put_varint(out, origin->applied_index);
    codec_put_varint(out, origin->folder_count);
    for (size_t i = 0; i < origin->folder_count; i++)
        codec_put_fixed(out, origin->folders[i], sizeof origin->folders[i]);
    codec_put_bytes(out, slice_of(origin->source));
    codec_put_varint(out, origin->taken_ms);
    return checked_file_end(arena, out);
}

bool origin_decode(struct slice value, struct origin *out, struct error *err) {
    struct cursor cursor = checked_file_open(value);
    out->id = cursor_fixed(&cursor, sizeof out->id);
    out->lineage = cursor_fixed(&cursor, sizeof out->lineage);
    out->cluster_id = cursor_fixed(&cursor, sizeof out->cluster_id);
    out->applied_index = cursor_varint(&cursor);
    out->folder_count = cursor_at_most(&cursor, MEMBERS_MAX);
    for (size_t i = 0; i < out->folder_count; i++)
        out->folders[i] = cursor_fixed(&cursor, sizeof out->folders[i]);
    cursor_text(&cursor, out->source, sizeof out->source);
    out->taken_ms = cursor_varint(&cursor);
    return value_close(&cursor, "a backup's origin", err);
}

static bool share_a_folder(const struct origin *one, const struct origin *other) {
    for (size_t i = 0; i < one->folder_count; i++)
        for (size_t j = 0; j < other->folder_count; j++)
            if (one->folders[i] == other->folders[j])
                return true;
    return false;
}

bool origin_continues(const struct origin *earlier, const struct origin *later) {
    return earlier->cluster_id == later->cluster_id &&
           earlier->applied_index <= later->applied_index && share_a_folder(earlier, later);
}

uint64_t origin_fingerprint(const char *data_folder) {
    /* packs/ stands for the folder, since a rebuild may replace the other stores of the same
     * node. */
    g_autofree char *packs = g_build_filename(data_folder, "packs", NULL);
    g_autofree char *path = realpath(packs, NULL);
    struct statx status;
    if (!path || statx(AT_FDCWD, path, 0, STATX_INO | STATX_BTIME, &status) != 0)
        return 0;
    /* The birth time reveals a copy, since no program can set it. The device's number is left out,
     * since a reboot may change it. */
    g_autoptr(GString) identity = g_string_new(path);
    codec_put_varint(identity, status.stx_ino);
    if (status.stx_mask & STATX_BTIME) {
        codec_put_varint(identity, (uint64_t)status.stx_btime.tv_sec);
        codec_put_varint(identity, status.stx_btime.tv_nsec);
    }
    struct sha256 hash = sha256_of(slice_of_string(identity));
    return cursor_fixed(&(struct cursor){.rest = sha256_slice(&hash)}, sizeof(uint64_t)) | 1;
}

struct origin_name origin_name(uint64_t id) {
    struct origin_name name = {UNKNOWN_NAME};
    if (id != ORIGIN_UNKNOWN)
        g_snprintf(name.text, sizeof name.text, ID_FORMAT, id);
    return name;
}

bool origin_parse_name(struct slice text, uint64_t *id) {
    *id = ORIGIN_UNKNOWN;
    return slice_is(text, UNKNOWN_NAME) || (slice_to_number(text, 16, id) && *id != ORIGIN_UNKNOWN);
}
