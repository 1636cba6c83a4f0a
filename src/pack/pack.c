#include "src/pack/pack.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "src/base/io/file.h"

enum {
    NAME_DIGITS = 8,
    DIRECT_BYTES_MIN = 512 * KIB, /* Large enough that padding to whole blocks wastes little. */
};
G_STATIC_ASSERT((size_t)DIRECT_BYTES_MIN >= SLAB_ALIGNED_MIN);

char *pack_path(const char *folder, uint32_t pack) {
    return g_strdup_printf("%s/%08x.pack", folder, pack);
}

bool pack_list(const char *folder, GArray **out, struct error *err) {
    return folder_list_numbered(folder, NAME_DIGITS, "pack", out, err);
}

bool pack_create(const char *folder, uint32_t pack, int *fd, struct error *err) {
    g_autofree char *path = pack_path(folder, pack);
    *fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (*fd < 0)
        return error_errno(err, "create %s", path);
    folder_sync(folder);
    return true;
}

/* Fails also on a file system that has no O_DIRECT, or needs larger blocks for it. */
static bool write_directly(int fd, struct slice bytes, uint32_t offset) {
    struct disk_wait wait;
    disk_wait_begin(&wait);
    struct error ignored;
    bool written = fcntl(fd, F_SETFL, O_DIRECT) == 0 && file_write_at(fd, bytes, offset, &ignored);
    fcntl(fd, F_SETFL, 0);
    disk_wait_end(&wait);
    return written;
}

bool pack_write(int fd, uint32_t pack, uint32_t *offset, struct record_batch *batch,
                struct error *err) {
    bool is_direct = batch->skips_cache && batch->len >= DIRECT_BYTES_MIN;
    struct slice bytes = record_batch_place(batch, pack, offset, is_direct);
    uint32_t start = batch->records[0].pack_range.offset;
    return (is_direct && write_directly(fd, bytes, start)) ||
           file_write_at(fd, bytes, start, err) || error_wrap(err, "a pack");
}

static void close_pack(struct pack_reader *reader) {
    if (reader->pack)
        close(reader->fd);
    reader->pack = 0;
}

void pack_reader_trim(struct pack_reader *reader) {
    g_clear_pointer(&reader->buffer, g_free);
    reader->buffer_size = 0;
}

void pack_reader_release(struct pack_reader *reader) {
    close_pack(reader);
    g_free(reader->buffer);
    *reader = (struct pack_reader){0};
}

static bool open_pack(struct pack_reader *reader, const char *folder, uint32_t pack,
                      struct error *err) {
    if (reader->pack == pack)
        return true;
    close_pack(reader);
    g_autofree char *path = pack_path(folder, pack);
    reader->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (reader->fd < 0 && errno == ENOENT)
        return error_set(err, ERR_CORRUPT, "%s is missing", path);
    if (reader->fd < 0)
        return error_errno(err, "open %s", path);
    reader->pack = pack;
    return true;
}

static char *find_payload_buffer(struct pack_reader *reader, size_t size) {
    if (reader->target && reader->target_size == size)
        return reader->target;
    if (reader->buffer_size < size) {
        g_free(reader->buffer);
        reader->buffer = g_malloc(size);
        reader->buffer_size = size;
    }
    return reader->buffer;
}

/* *got is short only where the file ends. */
static bool read_pieces(int fd, const struct iovec pieces[2], uint32_t offset, size_t *got,
                        struct error *err) {
    ssize_t first = preadv(fd, pieces, 2, offset);
    if (first < 0)
        return error_errno(err, "read");
    *got = (size_t)first;
    if (*got < pieces[0].iov_len)
        return true;
    size_t filled = *got - pieces[0].iov_len;
    size_t more;
    if (!file_read_at(fd, (char *)pieces[1].iov_base + filled, pieces[1].iov_len - filled,
                      offset + *got, &more, err))
        return false;
    *got += more;
    return true;
}

bool pack_read(struct pack_reader *reader, const char *folder, struct pack_range range,
               const struct sha256 *sha, struct record *out, struct error *err) {
    if (!open_pack(reader, folder, range.pack, err))
        return false;
    char header[RECORD_HEADER_SIZE];
    size_t payload_size = range.length - MIN(range.length, sizeof header);
    char *payload = find_payload_buffer(reader, payload_size);
    const struct iovec pieces[] = {{header, sizeof header}, {payload, payload_size}};
    size_t got;
    if (!read_pieces(reader->fd, pieces, range.offset, &got, err)) {
        /* A bad sector is damage like any other: the chunk can be written again. */
        err->code = ERR_CORRUPT;
        return error_wrap(err, "pack %08x", range.pack);
    }
    if (got != range.length ||
        !record_parse_apart(slice_at(header, sizeof header), slice_at(payload, payload_size),
                            range.pack, range.offset, out) ||
        out->kind == RECORD_RESTAMP || !sha256_equal(&out->sha, sha))
        return error_set(err, ERR_CORRUPT, "the record at %u of pack %08x is damaged", range.offset,
                         range.pack);
    return true;
}
