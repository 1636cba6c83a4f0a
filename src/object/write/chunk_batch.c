#include "src/object/write/chunk_batch.h"

#include "src/chunk/chunker.h"
#include "src/object/crypto/cipher_payload.h"
#include "src/placement/chunks/small_put_batch.h"
#include "src/placement/extents/stacked_reuse.h"

enum {
    BATCH_BYTES = SLAB_BYTES,
    /* Anchoring may hold a compressed copy of every byte. */
    MEMORY_PER_BYTE = 2,
    MEMORY_PER_SEALED_BYTE = 3,
    BATCH_REFERENCES = 768,
    /* Later bytes of an upload may skip the page cache, where they would only push other data
     * out. */
    CACHED_BYTES = 32 * MIB,
};
G_STATIC_ASSERT((size_t)TIGHT_BATCH_BYTES > CHUNK_MAX);
G_STATIC_ASSERT(BATCH_REFERENCES + BATCH_BYTES / CHUNK_MIN + 2 <= ANCHOR_CHUNKS_MAX);

static size_t memory_per_byte(const struct chunk_batch_plan *plan) {
    return plan->cipher->kind ? MEMORY_PER_SEALED_BYTE : MEMORY_PER_BYTE;
}

static size_t seal_bytes(const struct chunk_batch_plan *plan, uint64_t chunks_max) {
    return plan->cipher->kind ? SEAL_BYTES * MIN(chunks_max, ANCHOR_CHUNKS_MAX) : 0;
}

/* Sets up everything but the lease and the buffer. */
static void prepare(struct chunk_batch *batch, const struct chunk_batch_plan *plan, size_t capacity,
                    size_t seals) {
    batch->cipher = plan->cipher;
    batch->may_reuse = plan->may_reuse;
    batch->capacity = capacity;
    batch->sealed_capacity = plan->cipher->kind ? capacity + seals : 0;
    batch->sealed = g_malloc(batch->sealed_capacity);
    batch->chunks = g_array_new(FALSE, FALSE, sizeof(struct staged_chunk));
}

bool chunk_batch_open(struct chunk_batch *batch, const struct chunk_batch_plan *plan,
                      struct error *err) {
    size_t per_byte = memory_per_byte(plan);
    size_t seals = seal_bytes(plan, plan->expected_bytes);
    size_t needed = seals + per_byte * MIN(plan->expected_bytes, TIGHT_BATCH_BYTES);
    size_t wanted = seals + per_byte * MIN(plan->expected_bytes, BATCH_BYTES);
    if (!budget_lease(plan->budget, needed, wanted, &batch->lease, err))
        return false;
    prepare(batch, plan, MIN((batch->lease.size - seals) / per_byte, RECORD_BATCH_FULL_BYTES),
            seals);
    batch->buffer = slab_take(batch->capacity + 1);
    return true;
}

bool chunk_batch_open_full(struct chunk_batch *batch, const struct chunk_batch_plan *plan,
                           struct spool *spool, uint64_t earlier_bytes, struct error *err) {
    size_t size = spool_size(spool);
    size_t seals = seal_bytes(plan, size / CHUNK_MIN + 1);
    if (!spool_take(spool, seals + memory_per_byte(plan) * size, &batch->buffer, &batch->lease,
                    err))
        return false;
    prepare(batch, plan, size, seals);
    batch->filled = size;
    batch->earlier_bytes = earlier_bytes;
    return true;
}

void chunk_batch_close(struct chunk_batch *batch) {
    g_clear_pointer(&batch->chunks, g_array_unref);
    slab_release(&batch->buffer);
    g_clear_pointer(&batch->sealed, g_free);
    lease_release(&batch->lease);
    *batch = (struct chunk_batch){0};
}

struct slice chunk_batch_write(struct chunk_batch *batch, struct slice bytes) {
    size_t taken = MIN(bytes.len, batch->capacity - batch->filled);
    if (taken)
        memcpy(batch->buffer.bytes + batch->filled, bytes.ptr, taken);
    batch->filled += taken;
    return slice_skip(bytes, taken);
}

static struct sealed encode(struct chunk_batch *batch, struct slice bytes) {
    if (!batch->cipher->kind)
        return (struct sealed){ENCODING_PLAIN, bytes};
    g_assert(batch->sealed_filled + bytes.len + SEAL_BYTES <= batch->sealed_capacity);
    struct sealed sealed =
        cipher_seal(batch->cipher, HOME_CHUNK, bytes, batch->sealed + batch->sealed_filled);
    batch->sealed_filled += sealed.bytes.len;
    return sealed;
}

static struct staged_chunk *chunk_at(const struct chunk_batch *batch, size_t position) {
    return &g_array_index(batch->chunks, struct staged_chunk, position);
}

static void add_chunk(struct chunk_batch *batch, struct staged_chunk chunk) {
    g_array_append_val(batch->chunks, chunk);
    batch->is_anchored = false;
}

/* Returns an array of struct chunk: the chunks from `first` on whose bytes the batch holds. */
static GArray *list_own_chunks(const struct chunk_batch *batch, size_t first) {
    GArray *own = g_array_sized_new(FALSE, FALSE, sizeof(struct chunk), batch->chunks->len);
    for (size_t i = first; i < batch->chunks->len; i++) {
        const struct staged_chunk *staged = chunk_at(batch, i);
        struct chunk chunk = {staged->ref.sha, staged->bytes,
                              .is_bulk = batch->earlier_bytes >= CACHED_BYTES,
                              .is_written_anew = !batch->may_reuse};
        if (chunk.bytes.ptr)
            g_array_append_val(own, chunk);
    }
    return own;
}

static void copy_hashes(struct chunk_batch *batch, const struct chunk *hashed) {
    for (; batch->hashed < batch->chunks->len; batch->hashed++)
        if (chunk_at(batch, batch->hashed)->bytes.ptr)
            chunk_at(batch, batch->hashed)->ref.sha = hashed++->sha;
}

static void hash_chunks(struct chunk_batch *batch) {
    g_autoptr(GArray) own = list_own_chunks(batch, batch->hashed);
    chunks_hash((struct chunk *)own->data, own->len);
    copy_hashes(batch, (struct chunk *)own->data);
}

void chunk_batch_cut(struct chunk_batch *batch, bool at_end) {
    for (;;) {
        struct slice rest = slice_skip(chunk_batch_bytes(batch), batch->cut);
        struct slice bytes = slice_head(rest, chunker_cut(rest, at_end));
        if (bytes.len == 0)
            break;
        struct sealed stored = encode(batch, bytes);
        struct chunkref ref = {.size = (uint32_t)bytes.len, stored.encoding};
        add_chunk(batch, (struct staged_chunk){ref, .bytes = stored.bytes});
        batch->cut += bytes.len;
    }
}

bool chunk_batch_cut_full(struct chunk_batch *batch, struct error *err) {
    chunk_batch_cut(batch, false);
    hash_chunks(batch);
    return batch->cut || error_set(err, ERR_INTERNAL, "an attempt got more bytes than it expected");
}

bool chunk_batch_reference(struct chunk_batch *batch, const struct chunkref *ref) {
    chunk_batch_cut(batch, true);
    add_chunk(batch, (struct staged_chunk){.ref = *ref});
    return batch->chunks->len < BATCH_REFERENCES;
}

/* Removes from `own` the chunks that lie in intact stacks. */
static void leave_out_stacked(struct chunk_batch *batch, struct replicas *replicas, GArray *own) {
    struct chunk *chunks = (struct chunk *)own->data;
    g_autofree bool *is_reused = g_new(bool, own->len);
    stacked_reuse_find(replicas, chunks, own->len, is_reused);
    guint kept = 0;
    for (size_t i = 0, position = 0; i < batch->chunks->len; i++) {
        if (!chunk_at(batch, i)->bytes.ptr)
            continue;
        chunk_at(batch, i)->is_stacked = is_reused[position];
        if (!is_reused[position])
            chunks[kept++] = chunks[position];
        position++;
    }
    g_array_set_size(own, kept);
}

bool chunk_batch_distrust_stacks(struct chunk_batch *batch) {
    bool has_stacked = false;
    for (size_t i = 0; i < batch->chunks->len; i++) {
        has_stacked |= chunk_at(batch, i)->is_stacked;
        chunk_at(batch, i)->is_stacked = false;
    }
    batch->anchors_all |= has_stacked;
    return has_stacked;
}

bool chunk_batch_anchor(struct chunk_batch *batch, struct replicas *replicas, struct error *err) {
    if (!replicas_require_room(replicas, err))
        return false;
    bool is_small_put = batch->hashed == 0 && batch->cut && batch->cut <= SMALL_PUT_BYTES_MAX &&
                        !(batch->may_reuse && batch->earlier_bytes);
    if (!is_small_put)
        hash_chunks(batch);
    g_autoptr(GArray) own = list_own_chunks(batch, 0);
    if (!is_small_put && batch->may_reuse && !batch->anchors_all)
        leave_out_stacked(batch, replicas, own);
    struct chunk *chunks = (struct chunk *)own->data;
    batch->is_anchored =
        is_small_put ? small_put_anchor(replicas, chunks, own->len, &batch->anchor_result, err)
                     : replica_write_anchor(replicas, chunks, own->len, &batch->anchor_result, err);
    if (is_small_put)
        copy_hashes(batch, chunks);
    return batch->is_anchored;
}

void chunk_batch_declare(const struct chunk_batch *batch, struct decision *decision,
                         struct slice attempt_scope, uint64_t offset) {
    const struct anchor_result *anchor_result = &batch->anchor_result;
    struct arena *arena = decision->arena;
    for (size_t first = 0; first < batch->chunks->len; first += RUN_CHUNKS_MAX) {
        struct run run = {.count = MIN(batch->chunks->len - first, RUN_CHUNKS_MAX),
                          .holder_count = anchor_result->holder_count};
        memcpy(run.holders, anchor_result->holders, sizeof run.holders);
        for (size_t i = 0; i < run.count; i++) {
            const struct staged_chunk *chunk = chunk_at(batch, first + i);
            run.chunks[i] = chunk->ref;
            if (chunk->bytes.ptr && !chunk->is_stacked)
                txn_add_anchored(decision->txn, &chunk->ref.sha, anchor_result->anchor_ts);
            else
                txn_add_copied(decision->txn, &chunk->ref.sha);
        }
        struct slice key =
            key_of(arena, FAMILY_CHUNKREF, scope_offset(arena, attempt_scope, offset));
        txn_check(decision->txn, key, VERSIONSTAMP_ABSENT);
        txn_set(decision->txn, key, run_encode(arena, &run));
        offset += run_size(&run);
    }
}

struct slice chunk_batch_inline(const struct chunk_batch *batch, struct arena *arena) {
    struct slice bytes = chunk_batch_bytes(batch);
    if (!batch->cipher->kind)
        return inline_encode(arena, bytes);
    char *room = arena_alloc(arena, bytes.len + SEAL_BYTES);
    return sealed_inline_encode(arena, cipher_seal(batch->cipher, HOME_INLINE, bytes, room));
}

uint64_t chunk_batch_size(const struct chunk_batch *batch) {
    uint64_t size = 0;
    for (size_t i = 0; i < batch->chunks->len; i++)
        size += chunk_at(batch, i)->ref.size;
    return size;
}

void chunk_batch_restart(struct chunk_batch *batch) {
    size_t uncut = batch->filled - batch->cut;
    memmove(batch->buffer.bytes, batch->buffer.bytes + batch->cut, uncut);
    batch->earlier_bytes += batch->cut;
    batch->filled = uncut;
    batch->cut = 0;
    batch->sealed_filled = 0;
    batch->hashed = 0;
    batch->is_anchored = false;
    g_array_set_size(batch->chunks, 0);
}
