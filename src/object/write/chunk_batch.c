#include "src/object/write/chunk_batch.h"

#include "src/chunk/chunker.h"
#include "src/object/crypto/cipher_payload.h"
#include "src/placement/small_put_batch.h"

enum {
    BATCH_BYTES = SLAB_BYTES,
    /* Anchoring may hold a compressed copy of every byte. */
    MEMORY_PER_BYTE = 2,
    MEMORY_PER_SEALED_BYTE = 3,
    BATCH_REFERENCES = 768,
    CACHED_BYTES = 32 * MIB, /* The rest of a long upload would only push other data out. */
};
G_STATIC_ASSERT((size_t)TIGHT_BATCH_BYTES > CHUNK_MAX);
G_STATIC_ASSERT(BATCH_REFERENCES + BATCH_BYTES / CHUNK_MIN + 2 <= ANCHOR_CHUNKS_MAX);

static size_t memory_per_byte(const struct stage_plan *plan) {
    return plan->cipher->kind ? MEMORY_PER_SEALED_BYTE : MEMORY_PER_BYTE;
}

static size_t seal_bytes(const struct stage_plan *plan, uint64_t chunks_max) {
    return plan->cipher->kind ? SEAL_BYTES * MIN(chunks_max, ANCHOR_CHUNKS_MAX) : 0;
}

/* All but the lease and the buffer. */
static void prepare(struct stage *stage, const struct stage_plan *plan, size_t capacity,
                    size_t seals) {
    stage->cipher = plan->cipher;
    stage->may_reuse = plan->may_reuse;
    stage->capacity = capacity;
    stage->sealed_capacity = plan->cipher->kind ? capacity + seals : 0;
    stage->sealed = g_malloc(stage->sealed_capacity);
    stage->chunks = g_array_new(FALSE, FALSE, sizeof(struct staged_chunk));
}

bool stage_open(struct stage *stage, const struct stage_plan *plan, struct error *err) {
    size_t per_byte = memory_per_byte(plan);
    size_t seals = seal_bytes(plan, plan->expected_bytes);
    size_t needed = seals + per_byte * MIN(plan->expected_bytes, TIGHT_BATCH_BYTES);
    size_t wanted = seals + per_byte * MIN(plan->expected_bytes, BATCH_BYTES);
    if (!budget_lease(plan->budget, needed, wanted, &stage->lease, err))
        return false;
    prepare(stage, plan, MIN((stage->lease.size - seals) / per_byte, PARCEL_FULL_BYTES), seals);
    stage->buffer = slab_take(stage->capacity + 1);
    return true;
}

bool stage_open_full(struct stage *stage, const struct stage_plan *plan, struct spool *spool,
                     uint64_t earlier_bytes, struct error *err) {
    size_t size = spool_size(spool);
    size_t seals = seal_bytes(plan, size / CHUNK_MIN + 1);
    if (!spool_take(spool, seals + memory_per_byte(plan) * size, &stage->buffer, &stage->lease,
                    err))
        return false;
    prepare(stage, plan, size, seals);
    stage->filled = size;
    stage->earlier_bytes = earlier_bytes;
    return true;
}

void stage_close(struct stage *stage) {
    g_clear_pointer(&stage->chunks, g_array_unref);
    slab_release(&stage->buffer);
    g_clear_pointer(&stage->sealed, g_free);
    lease_release(&stage->lease);
    *stage = (struct stage){0};
}

struct slice stage_write(struct stage *stage, struct slice bytes) {
    size_t taken = MIN(bytes.len, stage->capacity - stage->filled);
    if (taken)
        memcpy(stage->buffer.bytes + stage->filled, bytes.ptr, taken);
    stage->filled += taken;
    return slice_skip(bytes, taken);
}

static struct sealed encode(struct stage *stage, struct slice bytes) {
    if (!stage->cipher->kind)
        return (struct sealed){ENCODING_PLAIN, bytes};
    g_assert(stage->sealed_filled + bytes.len + SEAL_BYTES <= stage->sealed_capacity);
    struct sealed sealed =
        cipher_seal(stage->cipher, HOME_CHUNK, bytes, stage->sealed + stage->sealed_filled);
    stage->sealed_filled += sealed.bytes.len;
    return sealed;
}

static struct staged_chunk *chunk_at(const struct stage *stage, size_t position) {
    return &g_array_index(stage->chunks, struct staged_chunk, position);
}

static void add_chunk(struct stage *stage, struct staged_chunk chunk) {
    g_array_append_val(stage->chunks, chunk);
    stage->is_anchored = false;
}

/* Those from `first` on that have bytes, as struct chunk. */
static GArray *list_own_chunks(const struct stage *stage, size_t first) {
    GArray *own = g_array_sized_new(FALSE, FALSE, sizeof(struct chunk), stage->chunks->len);
    for (size_t i = first; i < stage->chunks->len; i++) {
        const struct staged_chunk *staged = chunk_at(stage, i);
        struct chunk chunk = {staged->ref.sha, staged->bytes,
                              .is_bulk = stage->earlier_bytes >= CACHED_BYTES,
                              .is_written_anew = !stage->may_reuse};
        if (chunk.bytes.ptr)
            g_array_append_val(own, chunk);
    }
    return own;
}

static void take_names(struct stage *stage, const struct chunk *named) {
    for (; stage->named < stage->chunks->len; stage->named++)
        if (chunk_at(stage, stage->named)->bytes.ptr)
            chunk_at(stage, stage->named)->ref.sha = named++->sha;
}

static void name_chunks(struct stage *stage) {
    g_autoptr(GArray) own = list_own_chunks(stage, stage->named);
    chunks_name((struct chunk *)own->data, own->len);
    take_names(stage, (struct chunk *)own->data);
}

void stage_cut(struct stage *stage, bool at_end) {
    for (;;) {
        struct slice rest = slice_skip(stage_bytes(stage), stage->cut);
        struct slice bytes = slice_head(rest, chunker_cut(rest, at_end));
        if (bytes.len == 0)
            break;
        struct sealed stored = encode(stage, bytes);
        struct chunkref ref = {.size = (uint32_t)bytes.len, stored.encoding};
        add_chunk(stage, (struct staged_chunk){ref, stored.bytes});
        stage->cut += bytes.len;
    }
}

bool stage_cut_full(struct stage *stage, struct error *err) {
    stage_cut(stage, false);
    name_chunks(stage);
    return stage->cut || error_set(err, ERR_INTERNAL, "an attempt got more bytes than it expected");
}

bool stage_reference(struct stage *stage, const struct chunkref *ref) {
    stage_cut(stage, true);
    add_chunk(stage, (struct staged_chunk){.ref = *ref});
    return stage->chunks->len < BATCH_REFERENCES;
}

bool stage_anchor(struct stage *stage, struct copies *copies, struct error *err) {
    if (!copies_require_room(copies, err))
        return false;
    bool joins_convoy = stage->named == 0 && stage->cut && stage->cut <= CONVOY_UPLOAD_BYTES_MAX;
    if (!joins_convoy)
        name_chunks(stage);
    g_autoptr(GArray) own = list_own_chunks(stage, 0);
    struct chunk *chunks = (struct chunk *)own->data;
    stage->is_anchored = joins_convoy
                             ? convoy_anchor(copies, chunks, own->len, &stage->anchorage, err)
                             : spread_anchor(copies, chunks, own->len, &stage->anchorage, err);
    if (joins_convoy)
        take_names(stage, chunks);
    return stage->is_anchored;
}

void stage_declare(const struct stage *stage, struct decision *decision, struct slice attempt_scope,
                   uint64_t offset) {
    const struct anchorage *anchorage = &stage->anchorage;
    struct arena *arena = decision->arena;
    for (size_t first = 0; first < stage->chunks->len; first += RUN_CHUNKS_MAX) {
        struct run run = {.count = MIN(stage->chunks->len - first, RUN_CHUNKS_MAX),
                          .holder_count = anchorage->holder_count};
        memcpy(run.holders, anchorage->holders, sizeof run.holders);
        for (size_t i = 0; i < run.count; i++) {
            const struct staged_chunk *chunk = chunk_at(stage, first + i);
            run.chunks[i] = chunk->ref;
            if (chunk->bytes.ptr)
                txn_add_anchored(decision->txn, &chunk->ref.sha, anchorage->anchor_ts);
            else
                txn_add_copied(decision->txn, &chunk->ref.sha);
        }
        struct slice key =
            key_of(arena, FAMILY_CHUNKREF, scope_offset(arena, attempt_scope, offset));
        txn_check(decision->txn, key, STAMP_ABSENT);
        txn_set(decision->txn, key, run_encode(arena, &run));
        offset += run_size(&run);
    }
}

struct slice stage_inline(const struct stage *stage, struct arena *arena) {
    struct slice bytes = stage_bytes(stage);
    if (!stage->cipher->kind)
        return inline_encode(arena, bytes);
    char *room = arena_alloc(arena, bytes.len + SEAL_BYTES);
    return sealed_inline_encode(arena, cipher_seal(stage->cipher, HOME_INLINE, bytes, room));
}

uint64_t stage_size(const struct stage *stage) {
    uint64_t size = 0;
    for (size_t i = 0; i < stage->chunks->len; i++)
        size += chunk_at(stage, i)->ref.size;
    return size;
}

void stage_restart(struct stage *stage) {
    size_t uncut = stage->filled - stage->cut;
    memmove(stage->buffer.bytes, stage->buffer.bytes + stage->cut, uncut);
    stage->earlier_bytes += stage->cut;
    stage->filled = uncut;
    stage->cut = 0;
    stage->sealed_filled = 0;
    stage->named = 0;
    stage->is_anchored = false;
    g_array_set_size(stage->chunks, 0);
}
