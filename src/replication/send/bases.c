#include "src/replication/send/bases.h"

#include "raft/state/rows.h"

/* The chunks of a stretch are looked for from one stretch before it to one after it. */
#define STRETCH_BYTES (1 * GIB)

enum {
    FEATURED_BYTES_MIN = 8 * KIB,
    HINTS_PER_FEATURE = 8,
    BASE_CHUNKS_MAX = 128 * 1024,
};

typedef void chunk_visitor(const struct chunkref *chunk, uint64_t offset, void *context);

/* Reads references, and the bytes only of a chunk that the range cuts. */
static bool visit_chunks(const struct read_view *view, const struct head *version,
                         struct byte_range range, chunk_visitor *visit, void *context,
                         struct error *err) {
    AUTO_KEYRING keys = {.vault = view->objects->vault};
    AUTO_CIPHER cipher = {0};
    if (!cipher_unlock(&keys, &version->manifest.attributes.encryption, &cipher, err))
        return false;
    g_autoptr(reader_t) reader = reader_new(view, version, &cipher);
    reader_seek(reader, range);
    struct piece piece;
    for (uint64_t offset = range.start; reader_remaining(reader); offset += piece.len) {
        if (!reader_next(reader, false, &piece, err))
            return false;
        if (piece.whole_chunk)
            visit(piece.whole_chunk, offset, context);
    }
    return true;
}

struct lowest {
    size_t count;
    uint64_t hashes[FEATURES_MAX + 1]; /* In ascending order. */
};

static void keep_if_low(const struct chunkref *chunk, uint64_t offset G_GNUC_UNUSED,
                        void *context) {
    struct lowest *lowest = context;
    uint64_t hash = feature_of(sha256_slice(&chunk->sha));
    size_t at = 0;
    while (at < lowest->count && lowest->hashes[at] < hash)
        at++;
    if (at < lowest->count && lowest->hashes[at] == hash)
        return;
    memmove(lowest->hashes + at + 1, lowest->hashes + at, (lowest->count - at) * sizeof hash);
    lowest->hashes[at] = hash;
    lowest->count = MIN(lowest->count + 1, FEATURES_MAX);
}

bool bases_compute_features(const struct read_view *view, const struct head *version,
                            struct arena *arena, struct slice *out, struct error *err) {
    const struct manifest *manifest = &version->manifest;
    *out = manifest->features;
    if (out->len || manifest->size < FEATURED_BYTES_MIN ||
        manifest->attributes.encryption.kind == ENCRYPTION_CUSTOMER)
        return true;
    struct lowest lowest = {0};
    if (!visit_chunks(view, version, (struct byte_range){0, manifest->size}, keep_if_low, &lowest,
                      err))
        return false;
    GString *features = g_string_new(NULL);
    for (size_t i = 0; i < lowest.count; i++)
        codec_put_fixed(features, lowest.hashes[i], FEATURE_BYTES);
    *out = arena_take(arena, features);
    return true;
}

void bases_release(struct bases *bases) {
    g_clear_pointer(&bases->chunks, g_array_unref);
    *bases = (struct bases){0};
}

/* Returns whether the candidate is now among the bases. A replica has probably come from the
 * destination, which is asked in any case. */
static bool consider(const struct delivery *delivery, struct base candidate, struct bases *bases) {
    const struct attributes *own = &delivery->version->manifest.attributes;
    const struct manifest *other = head_manifest(&candidate.head);
    if (!other || other->size < FEATURED_BYTES_MIN ||
        slice_equal(candidate.head.key, delivery->version->key) ||
        !slice_equal(other->attributes.owner, own->owner) ||
        other->attributes.encryption.kind != own->encryption.kind)
        return false;
    if (other->provenance != PROVENANCE_REPLICA &&
        !receipts_find(other->receipts, delivery_destination(delivery)->id).destination)
        return false;
    for (size_t i = 0; i < bases->count; i++)
        if (slice_equal(bases->list[i].head.key, candidate.head.key))
            return true;
    if (bases->count < REPLICA_BASES_MAX)
        bases->list[bases->count++] = candidate;
    return true;
}

static bool follow_hints(const struct delivery *delivery, uint64_t feature, struct bases *bases,
                         struct error *err) {
    struct arena *arena = delivery->arena;
    struct snapshot *snapshot = delivery->view->snapshot;
    struct slice prefix = hint_prefix(arena, delivery->name->bucket->scope, feature);
    g_autoptr(scan_t) scan = scan_open(snapshot, prefix, key_prefix_end(arena, prefix));
    struct slice key;
    struct row row;
    for (size_t count = 0; count < HINTS_PER_FEATURE && row_next(scan, &key, &row); count++) {
        struct replication_name hint;
        struct base candidate;
        if (!replication_key_parse(arena, key, &hint, err) ||
            !hint_decode(arena_copy(arena, row.value), &candidate.key, err) ||
            !head_find_place(snapshot, delivery->name->bucket, candidate.key, hint.place, arena,
                             &candidate.head, err))
            return false;
        if (consider(delivery, candidate, bases))
            break;
    }
    return scan_status(scan, err);
}

bool bases_find(const struct delivery *delivery, struct bases *out, struct error *err) {
    if (!delivery->features.len)
        return true;
    struct base previous = {.key = delivery->name->key};
    if (!head_find_older(delivery->view->snapshot, delivery->version->scope, delivery->name->place,
                         delivery->arena, &previous.head, err))
        return false;
    consider(delivery, previous, out);
    for (size_t i = 0; i < features_count(delivery->features); i++)
        if (!follow_hints(delivery, feature_at(delivery->features, i), out, err))
            return false;
    return true;
}

struct indexer {
    GArray *chunks;
    uint32_t base;
};

static void add_chunk(const struct chunkref *chunk, uint64_t offset, void *context) {
    const struct indexer *indexer = context;
    struct base_chunk entry = {feature_of(sha256_slice(&chunk->sha)), offset, chunk->size,
                               indexer->base};
    if (indexer->chunks->len < BASE_CHUNKS_MAX)
        g_array_append_val(indexer->chunks, entry);
}

static int compare_hashes(const void *a, const void *b) {
    uint64_t first = ((const struct base_chunk *)a)->hash;
    uint64_t second = ((const struct base_chunk *)b)->hash;
    return (first > second) - (first < second);
}

static bool index_stretch(const struct delivery *delivery, uint64_t position, struct error *err) {
    struct bases *bases = delivery->bases;
    if (!bases->chunks)
        bases->chunks = g_array_new(FALSE, FALSE, sizeof(struct base_chunk));
    g_array_set_size(bases->chunks, 0);
    bases->stretch_end = position + STRETCH_BYTES;
    for (uint32_t i = 0; i < bases->count; i++) {
        const struct head *base = &bases->list[i].head;
        uint64_t end = MIN(bases->stretch_end + STRETCH_BYTES, base->manifest.size);
        uint64_t len = MIN(end, 3 * STRETCH_BYTES);
        struct error failure;
        /* A base that is damaged here must not keep a sound version from being sent. */
        if (!visit_chunks(delivery->view, base, (struct byte_range){end - len, len}, add_chunk,
                          &(struct indexer){bases->chunks, i}, &failure) &&
            failure.code != ERR_CORRUPT) {
            *err = failure;
            return false;
        }
    }
    g_array_sort(bases->chunks, compare_hashes);
    return true;
}

bool bases_locate(const struct delivery *delivery, const struct chunkref *chunk, uint64_t position,
                  const struct base_chunk **out, struct error *err) {
    struct bases *bases = delivery->bases;
    *out = NULL;
    if (position >= bases->stretch_end && !index_stretch(delivery, position, err))
        return false;
    struct base_chunk wanted = {.hash = feature_of(sha256_slice(&chunk->sha))};
    guint at;
    if (g_array_binary_search(bases->chunks, &wanted, compare_hashes, &at) &&
        g_array_index(bases->chunks, struct base_chunk, at).size == chunk->size)
        *out = &g_array_index(bases->chunks, struct base_chunk, at);
    return true;
}
