#include "src/pack/pack.h"

#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

#include "src/base/io/file.h"
#include "src/drive/drive_read.h"

enum {
    NAME_DIGITS = 8
};

char *pack_name(uint32_t pack) {
    return g_strdup_printf("%08x.pack", pack);
}

char *pack_path(const char *folder, uint32_t pack) {
    return g_strdup_printf("%s/%08x.pack", folder, pack);
}

bool pack_list(const char *folder, GArray **out, struct error *err) {
    return folder_list_numbered(folder, NAME_DIGITS, "pack", out, err);
}

static void close_pack(struct pack_reader *reader) {
    open_file_drop(&reader->file);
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
    g_autofree char *name = pack_name(pack);
    reader->file = open_file_get(folder, name, true);
    if (!reader->file && errno == ENOENT)
        return error_set(err, ERR_CORRUPT, "%s/%s is missing", folder, name);
    if (!reader->file)
        return error_errno(err, "open %s/%s", folder, name);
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

static bool parse(struct slice header, struct slice payload, struct pack_range range,
                  const struct sha256 *sha, struct record *out) {
    return record_parse_apart(header, payload, range.pack, range.offset, out) &&
           out->kind != RECORD_RESTAMP && sha256_equal(&out->sha, sha);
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
    if (!read_pieces(open_file_fd(reader->file), pieces, range.offset, &got, err)) {
        /* A bad sector is damage like any other: the chunk can be written again. */
        err->code = ERR_CORRUPT;
        return error_wrap(err, "pack %08x", range.pack);
    }
    if (got != range.length ||
        !parse(slice_at(header, sizeof header), slice_at(payload, payload_size), range, sha, out))
        return error_set(err, ERR_CORRUPT, "the record at %u of pack %08x is damaged", range.offset,
                         range.pack);
    return true;
}

bool pack_read_on(struct pack_reader *reader, struct drive *drive, bool skips_cache,
                  struct pack_range range, const struct sha256 *sha, struct record *out,
                  struct error *err) {
    char header[RECORD_HEADER_SIZE];
    size_t payload_size = range.length - MIN(range.length, sizeof header);
    char *payload = find_payload_buffer(reader, payload_size);
    struct drive_read read = {
        .ranges = {{range.offset, header, sizeof header},
                   {range.offset + sizeof header, payload, payload_size}},
        .count = 2,
        .skips_cache = skips_cache,
    };
    g_autofree char *name = pack_name(range.pack);
    drive_read_begin(&read, drive, name);
    if (!drive_read_end(&read, err))
        return false;
    return (read.is_whole && parse(slice_at(header, sizeof header), slice_at(payload, payload_size),
                                   range, sha, out)) ||
           error_set(err, ERR_CORRUPT, "the record at %u of %s/%s is damaged", range.offset,
                     drive->packs, name);
}
