#include "tests/unit/support/chunks.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/io/file.h"

struct chunk chunk_of(struct slice bytes) {
    return (struct chunk){sha256_of(bytes), .bytes = bytes};
}

struct chunk some_chunk(uint32_t variety) {
    return chunk_of(noise(variety, ONE_CHUNK));
}

struct chunk *anchor_many(size_t count, size_t len) {
    struct chunk *chunks = arena_new(&scratch, struct chunk, count);
    for (size_t i = 0; i < count; i++)
        chunks[i] = chunk_of(noise((uint32_t)i, len));
    for (size_t first = 0; first < count; first += ANCHOR_CHUNKS_MAX)
        assert_ok(chunk_store_anchor(node.chunk_store, chunks + first,
                                     MIN(count - first, ANCHOR_CHUNKS_MAX),
                                     cluster_now(node.cluster), &problem));
    return chunks;
}

void anchor_at(struct chunk chunk, uint64_t stamp_ts) {
    assert_ok(chunk_store_anchor(node.chunk_store, &chunk, 1, stamp_ts, &problem));
}

uint64_t anchor(struct chunk chunk) {
    uint64_t now_ts = cluster_now(node.cluster);
    anchor_at(chunk, now_ts);
    return now_ts;
}

enum verdict add_anchored(struct chunk chunk, uint64_t anchor_ts) {
    AUTO_TXN txn = {0};
    txn_add_anchored(&txn, &chunk.sha, anchor_ts);
    return commit(&txn).verdict;
}

enum verdict add_copied(struct chunk chunk) {
    AUTO_TXN txn = {0};
    txn_add_copied(&txn, &chunk.sha);
    return commit(&txn).verdict;
}

enum verdict remove_reference(struct chunk chunk) {
    AUTO_TXN txn = {0};
    txn_remove_reference(&txn, &chunk.sha);
    return commit(&txn).verdict;
}

struct queue_entry queue_chunk(struct chunk chunk) {
    ck_assert_int_eq(add_anchored(chunk, anchor(chunk)), TXN_COMMITTED);
    ck_assert_int_eq(remove_reference(chunk), TXN_COMMITTED);
    return (struct queue_entry){read_count(&chunk.sha).queued_ts, chunk.sha};
}

static bool always(size_t position G_GNUC_UNUSED,
                   const struct indexed_chunk *indexed_chunk G_GNUC_UNUSED,
                   void *context G_GNUC_UNUSED) {
    return true;
}

void force_unlink(struct chunk chunk) {
    assert_ok(chunk_store_unlink(node.chunk_store, &chunk.sha, 1, always, NULL, &problem));
}

void clean_packs(void) {
    assert_ok(chunk_store_clean(node.chunk_store, &node.collector->stopping, &problem));
}

static bool copy_row(size_t position G_GNUC_UNUSED, const struct indexed_chunk *indexed_chunk,
                     void *context) {
    *(struct indexed_chunk *)context = *indexed_chunk;
    return false;
}

struct indexed_chunk find_blob(struct chunk chunk) {
    struct indexed_chunk indexed_chunk = {0};
    assert_ok(
        chunk_store_unlink(node.chunk_store, &chunk.sha, 1, copy_row, &indexed_chunk, &problem));
    return indexed_chunk;
}

bool is_held(struct chunk chunk) {
    return find_blob(chunk).pack_range.length > 0;
}

bool chunk_is_readable(const struct sha256 *sha) {
    AUTO(stored_chunk_reader_release) struct stored_chunk_reader reader = {0};
    struct slice bytes;
    if (!chunk_store_read(node.chunk_store, &reader, sha, &bytes, &problem) || !bytes.ptr)
        return false;
    struct sha256 found = sha256_of(bytes);
    ck_assert(sha256_equal(&found, sha));
    return true;
}

const char *path_of_pack(uint32_t pack) {
    g_autofree char *path = pack_path(node_path("packs"), pack);
    return arena_printf(&scratch, "%s", path);
}

void damage_record(struct chunk chunk, size_t offset) {
    struct pack_range pack_range = find_blob(chunk).pack_range;
    ck_assert_uint_lt(offset, pack_range.length);
    AUTO_FD fd = open(path_of_pack(pack_range.pack), O_RDWR | O_CLOEXEC);
    off_t place = (off_t)(pack_range.offset + offset);
    uint8_t byte;
    ck_assert_int_eq(pread(fd, &byte, 1, place), 1);
    byte ^= 0xff;
    ck_assert_int_eq(pwrite(fd, &byte, 1, place), 1);
}

uint64_t pack_disk_bytes(void) {
    g_autoptr(GArray) packs = NULL;
    assert_ok(pack_list(node_path("packs"), &packs, &problem));
    uint64_t bytes = 0;
    for (size_t i = 0; i < packs->len; i++) {
        struct stat status;
        uint32_t pack = (uint32_t)g_array_index(packs, uint64_t, i);
        ck_assert_int_eq(stat(path_of_pack(pack), &status), 0);
        bytes += (uint64_t)status.st_blocks * 512;
    }
    return bytes;
}

void lose_index(void) {
    node_close();
    tree_remove(node_path("index"));
    assert_ok(node_open());
}
