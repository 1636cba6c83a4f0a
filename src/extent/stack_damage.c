#include "src/extent/stack_damage.h"

#include "keys/schema/key.h"
#include "src/base/hash/crc.h"
#include "src/base/io/file.h"
#include "src/base/log.h"
#include "src/extent/extent_file.h"
#include "src/extent/stack_decoder.h"

#include <inttypes.h>

#define MARK_PREFIX SLICE("!local|damaged|")
/* The offset under which damage is marked that may lie anywhere in the file. */
#define WHOLE_FILE UINT32_MAX

void stack_copy_release(struct stack_copy *copy) {
    g_free(copy->buffer);
    stack_unref(copy->stack);
    *copy = (struct stack_copy){0};
}

void stack_copy_take(struct stack_copy *copy, struct stack_place place, char *buffer) {
    stack_copy_release(copy);
    copy->buffer = buffer;
    copy->bytes = slice_at(buffer, place.len);
    copy->stack = stack_parse(copy->bytes, place.extent, place.offset);
    if (copy->stack)
        copy->intact = stack_intact_chunks(copy->stack, copy->bytes);
}

bool stack_copy_is_whole(const struct stack_copy *copy) {
    return copy->stack && chunk_set_count(copy->intact) == copy->stack->chunk_count;
}

static struct slice extent_prefix(struct arena *arena, uint64_t id) {
    char number[sizeof id];
    codec_store(number, id, sizeof number);
    return arena_join(arena, MARK_PREFIX, slice_at(number, sizeof number));
}

static struct slice mark_key(struct arena *arena, struct stack_place place) {
    char offset[sizeof place.offset];
    codec_store(offset, place.offset, sizeof offset);
    return arena_join(arena, extent_prefix(arena, place.extent), slice_at(offset, sizeof offset));
}

/* Returns an absent slice if there is no mark, or it cannot be read. */
static struct slice read_mark(struct extent_store *store, struct stack_place place,
                              struct arena *arena) {
    struct slice value;
    struct error ignored;
    return snapshot_get(store_latest(store->marks), mark_key(arena, place), arena, &value, &ignored)
               ? value
               : NO_SLICE;
}

/* An absent value clears the mark. */
static void write_mark(struct extent_store *store, struct stack_place place, struct slice value) {
    AUTO_ARENA arena = {0};
    struct slice old = read_mark(store, place, &arena);
    if (slice_equal(old, value))
        return;
    g_autoptr(batch_t) batch = batch_new();
    if (value.ptr)
        batch_put(batch, mark_key(&arena, place), value);
    else
        batch_delete(batch, mark_key(&arena, place), old.len);
    store_write(store->marks, batch);
    if (old.ptr)
        return;
    store->damaged_stacks++;
    log_error("this node's copy of extent " EXTENT_ID_FORMAT " is damaged", place.extent);
}

static void mark_copy(struct extent_store *store, struct stack_place place,
                      const struct stack_copy *copy) {
    g_autoptr(GString) value = value_begin();
    FOR_EACH_CHUNK(position, copy->intact) {
        slice_append(value, sha256_slice(&copy->stack->chunks[position].sha));
    }
    write_mark(store, place, stack_copy_is_whole(copy) ? NO_SLICE : slice_of_string(value));
}

bool stack_damage_check(struct extent_store *store, struct stack_place place,
                        enum stack_check check, struct stack_copy *out, struct error *err) {
    AUTO_FD fd = -1;
    if (!extent_file_open(store, place.extent, &fd, err))
        return false;
    char *buffer = g_malloc(place.len);
    extent_file_read(fd, place.offset, buffer, place.len);
    stack_copy_take(out, place, buffer);
    if (check == CHECK_THOROUGHLY && out->stack) {
        out->intact = stack_verified_chunks(out->stack, out->bytes, out->intact);
        /* Otherwise a scrub would push the data that clients read out of the page cache. */
        extent_file_drop_cache(fd, place.offset, place.len);
    }
    mark_copy(store, place, out);
    return true;
}

bool stack_damage_check_extent(struct extent_store *store, uint64_t id,
                               const struct extent_record *record) {
    AUTO_FD fd = -1;
    struct error ignored;
    if (!extent_file_open(store, id, &fd, &ignored))
        return false;
    g_autofree char *buffer = g_malloc(MIB);
    uint32_t crc = 0;
    extent_file_drop_cache(fd, 0, record->size);
    for (uint32_t at = 0; at < record->size; at += MIB) {
        size_t len = MIN(record->size - at, MIB);
        extent_file_read(fd, at, buffer, len);
        crc = crc_32c(crc, slice_at(buffer, len));
    }
    bool is_intact = crc == record->crc && extent_file_size(store, id) == record->size &&
                     extent_file_read_label(fd, id, &(struct extent_label){0});
    write_mark(store, (struct stack_place){id, .offset = WHOLE_FILE},
               is_intact ? NO_SLICE : EMPTY_VALUE);
    return is_intact;
}

struct stack_health stack_damage_lookup(struct extent_store *store, struct stack_place place,
                                        struct arena *arena) {
    AUTO_STACK_COPY copy = {0};
    struct error ignored;
    if (extent_file_size(store, place.extent) < (uint64_t)place.offset + place.len &&
        !stack_damage_check(store, place, CHECK_CRCS, &copy, &ignored))
        return (struct stack_health){0};
    struct slice mark = read_mark(store, place, arena);
    return (struct stack_health){!mark.ptr, value_open(mark).rest};
}

bool stack_health_has(struct stack_health health, const struct sha256 *sha) {
    for (struct slice rest = health.intact_shas; rest.len; rest = slice_skip(rest, sizeof *sha))
        if (slice_starts_with(rest, sha256_slice(sha)))
            return true;
    return health.is_whole;
}

static struct scan *scan_marks(struct extent_store *store, uint64_t id, struct arena *arena) {
    struct slice prefix = extent_prefix(arena, id);
    return scan_open(store_latest(store->marks), prefix, key_prefix_end(arena, prefix));
}

bool stack_damage_is_unknown(struct extent_store *store, uint64_t id,
                             const struct extent_record *record) {
    AUTO_ARENA arena = {0};
    g_autoptr(scan_t) scan = scan_marks(store, id, &arena);
    struct slice key;
    struct slice value;
    return extent_file_size(store, id) == record->size && !scan_next(scan, &key, &value);
}

bool stack_damage_forget(struct extent_store *store, uint64_t id, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(scan_t) scan = scan_marks(store, id, &arena);
    g_autoptr(batch_t) batch = batch_new();
    size_t count = 0;
    for (struct slice key, value; scan_next(scan, &key, &value); count++)
        batch_delete(batch, key, value.len);
    if (count)
        store_write(store->marks, batch);
    return scan_status(scan, err);
}
