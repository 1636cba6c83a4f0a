#include "tests/unit/support/client.h"

static const struct conditions no_conditions;
struct keyring client_keys;
struct cipher client_cipher;

struct object_name name_of(const char *key) {
    return (struct object_name){.bucket = BUCKET, .key = slice_of(key)};
}

static struct checksum checksum_of(enum checksum_kind kind, struct slice bytes) {
    struct hasher hasher;
    hasher_start(&hasher, kind);
    hasher_update(&hasher, bytes);
    return hasher_finish(&hasher);
}

struct fingerprint fingerprint_of(struct slice bytes) {
    return (struct fingerprint){.md5 = checksum_of(CHECKSUM_MD5, bytes),
                                .checksum = checksum_of(CHECKSUM_CRC32C, bytes)};
}

bool find_bucket(struct slice name, struct bucket *out) {
    return bucket_find(store_latest(cluster_store(node.cluster)), name, &scratch, out, &problem);
}

bool open_put(struct object_name name, const struct conditions *conditions, uint64_t size,
              struct attempt **out) {
    AUTO_READ_VIEW view;
    struct bucket bucket;
    return read_view_open(&view, &node.objects, &problem) &&
           bucket_find(view.snapshot, name.bucket, &scratch, &bucket, &problem) &&
           put_begin(&view, &bucket, name.key, conditions, &client_cipher, size, out, &problem);
}

struct attempt *begin_put(const char *key, struct slice bytes) {
    struct attempt *attempt = NULL;
    assert_ok(open_put(name_of(key), &no_conditions, SIZE_UNKNOWN, &attempt));
    assert_ok(attempt_write(attempt, bytes, &problem));
    return attempt;
}

bool finish_put(struct attempt *attempt, struct slice bytes, struct conditions conditions) {
    struct put request = {&conditions, .fingerprint = fingerprint_of(bytes)};
    bool finished = attempt_finish(attempt, put_publish, &request, &problem);
    attempt_close(attempt);
    return finished;
}

bool try_put(struct object_name name, struct slice bytes, struct conditions conditions) {
    g_autoptr(attempt_t) attempt = NULL;
    return open_put(name, &conditions, bytes.len, &attempt) &&
           attempt_write(attempt, bytes, &problem) &&
           finish_put(g_steal_pointer(&attempt), bytes, conditions);
}

void put(const char *key, struct slice bytes) {
    assert_ok(try_put(name_of(key), bytes, no_conditions));
}

void delete_key(const char *key) {
    struct object_deletion deletion = {&node.objects, .name = name_of(key)};
    assert_ok(object_delete(&deletion, &problem));
}

bool try_copy(const char *source, const char *target) {
    struct bucket bucket;
    struct object_copy copy = {.source = {.name = name_of(source), .keys = &client_keys},
                               .cipher = &client_cipher,
                               .bucket = &bucket,
                               .key = slice_of(target)};
    struct put result;
    return find_bucket(BUCKET, &bucket) &&
           copy_object(&node.objects, &copy, &scratch, &result, &problem);
}

bool open_download(const char *key, struct download *out) {
    struct bucket bucket;
    if (!read_view_open(&out->view, &node.objects, &problem) ||
        !bucket_find(out->view.snapshot, BUCKET, &scratch, &bucket, &problem) ||
        !head_find(out->view.snapshot, &bucket, slice_of(key), &scratch, &out->head, &problem) ||
        !head_require_object(&out->head, NULL, &problem) ||
        !cipher_unlock(&client_keys, &out->head.manifest.attributes.encryption, &out->cipher,
                       &problem))
        return false;
    out->reader = reader_new(&out->view, &out->head, &out->cipher);
    return true;
}

void close_download(struct download *download) {
    reader_close(g_steal_pointer(&download->reader));
    read_view_close(&download->view);
}

bool read_rest(struct reader *reader, struct slice *out) {
    char *bytes = arena_alloc(&scratch, reader_remaining(reader) + 1);
    *out = slice_at(bytes, 0);
    while (reader_remaining(reader)) {
        struct piece piece;
        if (!reader_next(reader, true, &piece, &problem))
            return false;
        memcpy(bytes + out->len, piece.bytes.ptr, piece.bytes.len);
        out->len += piece.bytes.len;
    }
    return true;
}

bool try_get(const char *key, struct slice *out) {
    AUTO_DOWNLOAD download = {0};
    return open_download(key, &download) && read_rest(download.reader, out);
}

void assert_object(const char *key, struct slice bytes) {
    struct slice found;
    assert_ok(try_get(key, &found));
    assert_same_bytes(found, bytes);
}

void assert_no_object(const char *key) {
    struct slice found;
    assert_fails(try_get(key, &found), ERR_NO_SUCH_KEY);
}

struct upload_name create_upload(const char *key) {
    struct upload_name name = {.object = name_of(key)};
    struct upload_record record = {.checksum_kind = CHECKSUM_CRC32C};
    assert_ok(upload_create(&node.objects, name.object, record, &name.id, &problem));
    return name;
}

static bool find_upload(const struct upload_name *name, struct upload *out) {
    struct bucket bucket;
    return find_bucket(name->object.bucket, &bucket) &&
           upload_find(store_latest(cluster_store(node.cluster)), &bucket, name->object.key,
                       name->id, &scratch, out, &problem);
}

bool try_copy_part(const struct copy_source *source, const struct upload_name *name,
                   uint16_t number, struct part_record *out) {
    struct upload upload;
    return find_upload(name, &upload) && copy_part(&node.objects, source, &upload, name->object.key,
                                                   number, &no_cipher, out, &problem);
}

struct attempt *begin_part(const struct upload_name *name, uint16_t number, struct slice bytes) {
    struct upload upload;
    struct attempt *attempt;
    assert_ok(find_upload(name, &upload));
    assert_ok(part_begin(&node.objects, &upload, name->object.key, number, &no_cipher, SIZE_UNKNOWN,
                         &attempt, &problem));
    assert_ok(attempt_write(attempt, bytes, &problem));
    return attempt;
}

bool finish_part(struct attempt *attempt, struct slice bytes) {
    struct part_record record = {.fingerprint = fingerprint_of(bytes)};
    bool finished = attempt_finish(attempt, part_publish, &record, &problem);
    attempt_close(attempt);
    return finished;
}

struct chosen_part choose_part(uint16_t number, struct slice bytes) {
    struct fingerprint fingerprint = fingerprint_of(bytes);
    struct etag etag = etag_of(&fingerprint);
    return (struct chosen_part){number, .etag = arena_copy(&scratch, slice_of(etag.text))};
}

struct chosen_part put_part(const struct upload_name *name, uint16_t number, struct slice bytes) {
    assert_ok(finish_part(begin_part(name, number, bytes), bytes));
    return choose_part(number, bytes);
}

bool try_complete(struct upload_name name, const struct chosen_part *parts, size_t count) {
    struct completion completion = {&node.objects, name, .parts = parts, .part_count = count,
                                    .size = SIZE_UNKNOWN};
    return upload_complete(&completion, &problem);
}
