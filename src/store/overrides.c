/* What LevelDB does, and has no option for. The Makefile links its static library with
 * --wrap for each function. It also fails the build if the library no longer calls one of them. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "src/base/hash/crc.h"

uint32_t extend_crc(uint32_t crc, const char *bytes,
                    size_t len) __asm__("__wrap__ZN7leveldb6crc32c6ExtendEjPKcm");
bool charge_seek(void *version, const void *stats) __asm__(
    "__wrap__ZN7leveldb7Version11UpdateStatsERKNS0_8GetStatsE");

void limit_mapped_tables(int count) __asm__(
    "_ZN7leveldb18EnvPosixTestHelper20SetReadOnlyMMapLimitEi");

int open_file(const char *path, int flags, mode_t mode) __asm__("__wrap_open");
int real_open(const char *path, int flags, mode_t mode) __asm__("__real_open");

/* A bad sector in a mapped table would be a SIGBUS, where pread gives an error. Tables then hold a
 * file each, up to a fifth of the process's limit; any others are opened for each read. This must
 * come before LevelDB's first use. Should a release rename it, the link fails. */
__attribute__((constructor)) static void read_tables_with_pread(void) {
    limit_mapped_tables(0);
}

/* A recovery reuses the number of a table that a crash left unfinished. In a shadow that name is a
 * link into the real folder, which must not be written through. */
int open_file(const char *path, int flags, mode_t mode) {
    if (flags & O_TRUNC && g_str_has_suffix(path, ".ldb") &&
        g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        unlink(path);
    int fd = real_open(path, flags, mode);
    /* LevelDB would answer "not found" for the rows of a table that has vanished. */
    if (fd < 0 && errno == ENOENT && (flags & O_ACCMODE) == O_RDONLY &&
        g_str_has_suffix(path, ".ldb"))
        errno = ENODATA;
    return fd;
}

/* crc32c::Extend. Debian's build does without the processor's instruction. */
uint32_t extend_crc(uint32_t crc, const char *bytes, size_t len) {
    return crc_32c(crc, slice_at(bytes, len));
}

/* Version::UpdateStats, which says whether to compact a table that lookups have passed through. It
 * counts even those that the Bloom filter turned away. With hashes for keys all do, and so the
 * whole database would be rewritten without end. */
bool charge_seek(void *version G_GNUC_UNUSED, const void *stats G_GNUC_UNUSED) {
    return false;
}
