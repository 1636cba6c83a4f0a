#include "src/backup/extents/stack_import.h"

#include "src/base/log.h"
#include "src/base/progress_bar.h"
#include "src/extent/extent_file.h"
#include "src/extent/stack_walk.h"
#include "src/placement/chunks/replica_read.h"
#include "src/repack/extent_draft.h"

/* The import of one bucket's files. */
struct importing {
    const struct stack_import *import;
    struct extent_draft *draft;
    /* The draft's chunks, whose counts name no stack until it commits. */
    GTree *drafted;
};

static void importing_release(struct importing *work) {
    extent_draft_free(work->draft);
    g_tree_unref(work->drafted);
}

static int compare_shas(const void *first, const void *second, void *unused G_GNUC_UNUSED) {
    return sha256_compare(first, second);
}

static bool find_wanted(const struct importing *work, const struct stack *stack,
                        struct chunk_set *out, struct error *err) {
    const struct stack_import *import = work->import;
    *out = (struct chunk_set){0};
    for (size_t position = 0; position < stack->chunk_count; position++) {
        const struct sha256 *sha = &stack->chunks[position].sha;
        struct count_record count;
        if (!rows_read_count(offline_repack_rows(import->target), sha, &count, NULL, err))
            return false;
        if (count.count && !count.home.stack && !g_tree_lookup_node(work->drafted, sha) &&
            !(import->unpacks && chunk_store_holds(import->target->replicas.chunk_store, sha)))
            chunk_set_add(out, position);
    }
    return true;
}

static void note_drafted(struct importing *work, const struct sha256 *sha) {
    g_tree_insert(work->drafted, g_memdup2(sha, sizeof *sha), NULL);
}

static bool matches(const struct stack_chunk *chunk, struct slice bytes) {
    struct sha256 actual = sha256_of(bytes);
    return bytes.len == chunk->size && sha256_equal(&actual, &chunk->sha);
}

/* Returns an absent slice if neither the spares nor the target have the chunk intact. */
static struct slice find_elsewhere(const struct stack_import *import,
                                   const struct stack_chunk *chunk, struct arena *arena) {
    AUTO_CHUNK_READER reader = {0};
    struct slice bytes;
    struct error ignored;
    bool is_found =
        (chunk_store_read(import->spares, &reader.local, &chunk->sha, &bytes, &ignored) &&
         matches(chunk, bytes)) ||
        (offline_repack_has_stacked(import->target, &chunk->sha) &&
         chunk_reader_read_one(&import->target->replicas, &reader, &chunk->sha, &bytes, &ignored) &&
         matches(chunk, bytes));
    return is_found ? arena_copy(arena, bytes) : NO_SLICE;
}

/* Returns the bytes of each chunk by its position, or an absent slice if it is lost. Those that are
 * not wanted are recovered too, since a wanted layer may have them in its prefix. */
static struct slice *recover(const struct stack_import *import, const struct stack_copy *copy,
                             struct arena *arena) {
    const struct stack *stack = copy->stack;
    struct slice *known = arena_new(arena, struct slice, stack->chunk_count);
    AUTO_STACK_DECODER decoder = {stack, copy->bytes, .known = known};
    for (size_t layer = 0; layer < stack->layer_count; layer++) {
        FOR_EACH_CHUNK(position, stack->layers[layer].chunks) {
            const struct stack_chunk *chunk = &stack->chunks[position];
            struct slice bytes;
            struct error ignored;
            bool is_intact =
                stack_decoder_chunk(&decoder, position, &bytes, &ignored) && matches(chunk, bytes);
            known[position] =
                is_intact ? arena_copy(arena, bytes) : find_elsewhere(import, chunk, arena);
        }
    }
    return known;
}

static bool unpack(const struct stack_import *import, const struct old_stack *old,
                   struct error *err) {
    AUTO_ARENA arena = {0};
    const struct slice *known = recover(import, &old->copy, &arena);
    struct chunk chunks[STACK_CHUNKS_MAX];
    size_t count = 0;
    FOR_EACH_CHUNK(position, old->alive) {
        if (known[position].ptr)
            chunks[count++] =
                (struct chunk){old->copy.stack->chunks[position].sha, .bytes = known[position]};
    }
    const struct replicas *target = &import->target->replicas;
    return count == 0 || chunk_store_anchor(target->chunk_store, chunks, count,
                                            cluster_progress(target->cluster).commit_ts, err);
}

/* Compresses anew what can be recovered. */
static bool rebuild(struct importing *work, const struct old_stack *old, struct error *err) {
    AUTO_ARENA arena = {0};
    const struct stack *stack = old->copy.stack;
    const struct slice *known = recover(work->import, &old->copy, &arena);
    struct stack_addition additions[STACK_CHUNKS_MAX];
    struct stack_change change = {.additions = additions};
    bool starts_batch = false;
    for (size_t position = 0; position < stack->chunk_count; position++) {
        const struct stack_chunk *chunk = &stack->chunks[position];
        starts_batch |= chunk->starts_batch;
        if (!chunk_set_has(old->alive, position) || !known[position].ptr)
            continue;
        additions[change.addition_count++] =
            (struct stack_addition){chunk->sha, known[position], .starts_batch = starts_batch};
        note_drafted(work, &chunk->sha);
        starts_batch = false;
    }
    return change.addition_count == 0 || extent_draft_add(work->draft, &change, err);
}

/* The layers that lose no chunk are copied as they are. */
static bool copy_if_intact(struct importing *work, const struct old_stack *old) {
    const struct stack_copy *copy = &old->copy;
    struct error ignored;
    if (!stack_copy_is_whole(copy) ||
        !chunk_set_equal(stack_verified_chunks(copy->stack, copy->bytes, old->alive), old->alive) ||
        !extent_draft_add(work->draft, &(struct stack_change){.old = old}, &ignored))
        return false;
    FOR_EACH_CHUNK(position, old->alive) {
        note_drafted(work, &copy->stack->chunks[position].sha);
    }
    return true;
}

static bool import_stack(struct importing *work, int fd, const struct stack *stack,
                         struct stack_place place, struct error *err) {
    AUTO_OLD_STACK old = {0};
    if (!find_wanted(work, stack, &old.alive, err))
        return false;
    if (chunk_set_count(old.alive) == 0)
        return true;
    old.copy.stack = stack_ref(stack);
    old.copy.buffer = g_malloc(place.len);
    extent_file_read(fd, place.offset, old.copy.buffer, place.len);
    old.copy.bytes = slice_at(old.copy.buffer, place.len);
    old.copy.intact = stack_intact_chunks(stack, old.copy.bytes);
    if (work->import->unpacks)
        return unpack(work->import, &old, err);
    if (!copy_if_intact(work, &old) && !rebuild(work, &old, err))
        return false;
    if (!extent_draft_is_full(work->draft))
        return true;
    g_tree_remove_all(work->drafted);
    return extent_draft_commit(work->draft, err);
}

static bool import_file(struct importing *work, uint64_t id, struct error *err) {
    AUTO_STACK_WALK walk = {0};
    if (!stack_walk_open_file(&walk, work->import->source, id, err)) {
        log_error("%s", err->cause);
        return true;
    }
    for (;;) {
        struct stack_place place;
        g_autoptr(chunk_stack_t) stack = stack_walk_next(&walk, &place);
        if (!stack)
            return true;
        if (!import_stack(work, walk.fd, stack, place, err))
            return false;
    }
}

/* Imports the files of one bucket from *next on, and advances *next past them. */
static bool import_bucket(const struct stack_import *import, const GArray *labels, size_t *next,
                          struct error *err) {
    const struct extent_label *list = (struct extent_label *)labels->data;
    uint64_t generation = list[*next].generation;
    struct repack_job *job = &import->target->job;
    AUTO(importing_release)
    struct importing work = {import,
                             extent_draft_new(job->replicas, generation, &job->written_bytes),
                             g_tree_new_full(compare_shas, NULL, g_free, NULL)};
    for (; *next < labels->len && list[*next].generation == generation; (*next)++) {
        progress_bar_show(import->task, *next, labels->len);
        if (!import_file(&work, list[*next].id, err))
            return false;
    }
    return extent_draft_commit(work.draft, err);
}

bool stack_import_run(const struct stack_import *import, const GArray *labels, struct error *err) {
    for (size_t next = 0; next < labels->len;)
        if (!import_bucket(import, labels, &next, err))
            return false;
    return true;
}
