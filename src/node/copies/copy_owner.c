#include "src/node/copies/copy_owner.h"

#include "src/base/hash/crc.h"
#include "src/base/io/file.h"
#include "src/node/copies/copy_files.h"
#include "src/node/folder/root_keys_file.h"

enum {
    FILE_BYTES_MAX = 64 * KIB,
    CHECKSUM_BYTES = sizeof "# crc32c 01234567\n" - 1,
};

static struct slice add_checksum(struct arena *arena, struct slice text) {
    const char *checksum = arena_printf(arena, "# crc32c %08" PRIx32 "\n", crc_32c(0, text));
    return arena_join(arena, text, slice_of(checksum));
}

static bool put(const char *path, struct drive *drive, const char *name, struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice text;
    return file_load(path, &arena, &text, err) &&
           copy_file_put(drive, name, add_checksum(&arena, text), err);
}

bool copy_owner_put_identity(const struct data_folder *folder, struct drive *drive,
                             struct error *err) {
    g_autofree char *path = g_build_filename(folder->path, "identity", NULL);
    return put(path, drive, COPY_IDENTITY, err);
}

bool copy_owner_put_root_keys(const struct data_folder *folder, struct drive *drive,
                              struct error *err) {
    g_autofree char *path = root_keys_file_path(folder->path);
    return g_file_test(path, G_FILE_TEST_EXISTS) ? put(path, drive, COPY_ROOT_KEYS, err)
                                                 : copy_file_remove(drive, COPY_ROOT_KEYS, err);
}

static bool strip_checksum(const struct drive *drive, const char *name, GBytes *file, GBytes **out,
                           struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice whole = slice_of_bytes(file);
    struct slice text = slice_head(whole, whole.len - MIN(whole.len, CHECKSUM_BYTES));
    if (!slice_equal(whole, add_checksum(&arena, text)))
        return error_set(err, ERR_CORRUPT, "%s/%s is damaged", drive->path, name);
    *out = g_bytes_new_from_bytes(file, 0, text.len);
    return true;
}

bool copy_owner_read_identity(struct drive *drive, struct data_folder *out, struct error *err) {
    g_autoptr(GBytes) file = NULL;
    g_autoptr(GBytes) text = NULL;
    return copy_file_require(drive, COPY_IDENTITY, 0, FILE_BYTES_MAX, &file, err) &&
           strip_checksum(drive, COPY_IDENTITY, file, &text, err) &&
           data_folder_decode(out, slice_of_bytes(text), err);
}

bool copy_owner_read_root_keys(struct drive *drive, GBytes **out, struct error *err) {
    g_autoptr(GBytes) file = NULL;
    *out = NULL;
    return copy_file_read(drive, COPY_ROOT_KEYS, 0, FILE_BYTES_MAX, &file, err) &&
           (!file || strip_checksum(drive, COPY_ROOT_KEYS, file, out, err));
}
