/* overrides.c changes behaviour of LevelDB for which it has no option. The Makefile links LevelDB's
 * static library with --wrap for each replaced function, and fails the build if the library no
 * longer calls one of them. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "src/base/hash/crc.h"
#include "src/base/io/file.h"
#include "src/store/store_internal.h"

uint32_t extend_crc(uint32_t crc, const char *bytes,
                    size_t len) __asm__("__wrap__ZN7leveldb6crc32c6ExtendEjPKcm");
bool charge_seek(void *version, const void *stats) __asm__(
    "__wrap__ZN7leveldb7Version11UpdateStatsERKNS0_8GetStatsE");

void sample_read(void *db, struct slice key) __asm__(
    "__wrap__ZN7leveldb6DBImpl16RecordReadSampleENS_5SliceE");
void real_sample_read(void *db, struct slice key) __asm__(
    "__real__ZN7leveldb6DBImpl16RecordReadSampleENS_5SliceE");
void limit_mapped_tables(int count) __asm__(
    "_ZN7leveldb18EnvPosixTestHelper20SetReadOnlyMMapLimitEi");

int open_file(const char *path, int flags, mode_t mode) __asm__("__wrap_open");
int real_open(const char *path, int flags, mode_t mode) __asm__("__real_open");

/* Keeps LevelDB from mapping tables: a bad sector in a mapped table would be a SIGBUS, where pread
 * gives an error. Each table then holds a file descriptor, up to a fifth of the process's limit,
 * and any further tables are opened for each read. This must run before LevelDB's first use. If a
 * release of LevelDB renames the function, the link fails. */
__attribute__((constructor)) static void read_tables_with_pread(void) {
    limit_mapped_tables(0);
}

/* Replaces open. LevelDB's recovery reuses the number of a table that a crash left unfinished. In a
 * read-only mirror (readonly_mirror.h), that name is a link into the real data folder, which must
 * not be written through. */
int open_file(const char *path, int flags, mode_t mode) {
    if (flags & O_TRUNC && g_str_has_suffix(path, ".ldb") &&
        g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        unlink(path);
    int fd = real_open(path, flags, mode);
    /* LevelDB syncs the folder only after it has written the table's number to the MANIFEST. A
     * power cut in between could keep that edit and lose the table's name. */
    if (fd >= 0 && flags & O_CREAT && g_str_has_suffix(path, ".ldb")) {
        g_autofree char *folder = g_path_get_dirname(path);
        folder_sync(folder);
    }
    /* Report a missing table as damage. Given ENOENT, LevelDB would answer "not found" for the
     * table's rows. */
    if (fd < 0 && errno == ENOENT && (flags & O_ACCMODE) == O_RDONLY &&
        g_str_has_suffix(path, ".ldb"))
        errno = ENODATA;
    return fd;
}

/* Replaces crc32c::Extend, because Debian's build does not use the processor's CRC instruction. */
uint32_t extend_crc(uint32_t crc, const char *bytes, size_t len) {
    return crc_32c(crc, slice_at(bytes, len));
}

/* Replaces Version::UpdateStats, which asks for a compaction of a table that many lookups have
 * passed through. It counts even the lookups that the Bloom filter turned away. With hashes for
 * keys, every lookup passes through tables in that way, so the whole database would be rewritten
 * without end. */
bool charge_seek(void *version G_GNUC_UNUSED, const void *stats G_GNUC_UNUSED) {
    return false;
}

/* Wraps DBImpl::RecordReadSample, which an iterator calls for about each MiB that it passes, live
 * or dead. Nothing else tells how many deleted rows a scan has stepped over. A leveldb::Slice has
 * the layout of a struct slice, and the key ends in 8 bytes of LevelDB's own. */
void sample_read(void *db, struct slice key) {
    scan_note_sample(slice_head(key, key.len - MIN(key.len, sizeof(uint64_t))));
    real_sample_read(db, key);
}
