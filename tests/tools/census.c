/* census.c: reports on the rows in a stopped node's folder.
 * Usage: census DIR           prints "PREFIX COUNT" for every family that has rows.
 *        census --state DIR   prints these lines, for the torture test to compare:
 *   index N, hash HEX         how far the replicated state has got, and a hash of all its rows
 *   reference SHA             for each reference in a chunkref
 *   count SHA N STACK         for each count record; STACK is 0 for a chunk in packs
 *   stacked N                 how many count records are said to name a stack
 *   stack ID EXTENT ALIVE DEAD   for each stack, with the numbers of chunks that its row gives
 *   extent ID                 for each extent, and then for its stacks and shards, and if it needs
 *                             healing with every drive up:
 *   lists ID STACK, shard ID DRIVE FILE, misplaced ID
 *   waste ID                  for each extent that a rewrite would look at
 *   sketch SHA                for each sketch row, the chunk that it leads to
 *   held SHA                  for each chunk in the local index
 *   stray KEY                 for each row of no family that is not meant to stay
 */
#include <inttypes.h>
#include <stdio.h>

#include "keys/records/backlog_record.h"
#include "keys/records/reference_record.h"
#include "raft/state/rows.h"
#include "src/base/log.h"
#include "src/layout/heal_plan.h"
#include "src/placement/extents/extent_rows.h"
#include "src/store/store.h"

#define ID "%016" PRIx64

static size_t count_rows(struct store *store, struct slice prefix) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = store_snapshot(store);
    g_autoptr(scan_t) scan = scan_open(snapshot, prefix, key_prefix_end(&arena, prefix));
    size_t count = 0;
    struct slice key;
    struct slice value;
    while (scan_next(scan, &key, &value))
        count++;
    struct error err;
    if (!scan_status(scan, &err))
        log_fatal("%s", err.cause);
    return count;
}

static struct store *open_store(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct store *store;
    struct error err;
    if (!store_open(path, (struct store_settings){false, MIB}, &store, &err))
        log_fatal("%s", err.cause);
    return store;
}

static void print_families(struct store *store) {
    for (enum family family = 0; family < FAMILIES; family++) {
        size_t count = count_rows(store, family_prefix(family));
        if (count)
            printf("%s %zu\n", family_prefix(family).ptr, count);
    }
}

static bool starts_with(struct slice key, const char *prefix) {
    return slice_take_prefix(&key, prefix);
}

static struct sha256_text sha_in_key(enum family family, struct slice key) {
    struct sha256 sha;
    if (key_scope(family, key).len != sizeof sha)
        log_fatal("a key of %s holds no SHA-256", family_prefix(family).ptr);
    memcpy(&sha, key_scope(family, key).ptr, sizeof sha);
    return sha256_hex(&sha);
}

static void print_references(struct slice value) {
    struct run run;
    struct error err;
    if (!run_decode(value, &run, &err))
        log_fatal("%s", err.cause);
    for (size_t i = 0; i < run.count; i++)
        printf("reference %s\n", sha256_hex(&run.chunks[i].sha).text);
}

static void print_count(struct slice key, struct slice value) {
    struct count_record record;
    struct error err;
    if (!count_record_decode(value, &record, &err))
        log_fatal("%s", err.cause);
    printf("count %s %" PRIu64 " " ID "\n", sha_in_key(FAMILY_COUNT, key).text, record.count,
           record.home.stack);
}

static void print_stacked(struct slice value) {
    uint64_t count;
    struct error err;
    if (!number_decode(value, &count, &err))
        log_fatal("%s", err.cause);
    printf("stacked %" PRIu64 "\n", count);
}

static void print_stack(uint64_t id, struct slice value) {
    struct stack_record record;
    struct error err;
    if (!stack_record_decode(value, &record, &err))
        log_fatal("%s", err.cause);
    printf("stack " ID " " ID " %u %u\n", id, record.place.extent,
           record.chunks - record.dead_chunks, record.dead_chunks);
}

static void print_extent(struct store *store, uint64_t id, struct slice value) {
    AUTO_ARENA arena = {0};
    struct roster *roster = arena_new(&arena, struct roster, 1);
    struct extent_record record;
    struct row row;
    struct error err;
    if (!extent_record_decode(value, &record, &err) ||
        !row_get(store_latest(store), ROSTER_KEY, &arena, &row, &err) ||
        !roster_decode(row, roster, &err))
        log_fatal("%s", err.cause);
    printf("extent " ID "\n", id);
    for (struct cursor stacks = {.rest = record.stack_ids}; stacks.rest.len;)
        printf("lists " ID " " ID "\n", id, cursor_fixed(&stacks, 8));
    for (size_t i = 0; i < record.layout.count; i++)
        printf("shard " ID " " ID " " ID "\n", id, record.layout.shards[i].drive,
               id + shard_index_at(&record.layout, i));
    struct node_report reports[MEMBERS_MAX];
    for (size_t i = 0; i < roster->count; i++)
        reports[i] = (struct node_report){.is_up = true};
    g_autofree struct topology *topology = topology_new(roster, reports);
    if (heal_plan_next(topology, id, &record.layout).action != HEAL_NOTHING)
        printf("misplaced " ID "\n", id);
}

static void print_sketch(struct slice value) {
    struct sha256 sha;
    struct error err;
    if (!sketch_row_decode(value, &sha, &err))
        log_fatal("%s", err.cause);
    printf("sketch %s\n", sha256_hex(&sha).text);
}

static void print_stray(struct slice key) {
    printf("stray ");
    for (size_t i = 0; i < key.len; i++)
        putchar(g_ascii_isgraph(key.ptr[i]) ? key.ptr[i] : '.');
    putchar('\n');
}

static void print_replicated_row(struct store *store, struct slice key, struct slice value) {
    enum family family = family_of(key);
    if (family == FAMILY_CHUNKREF)
        print_references(value);
    else if (family == FAMILY_COUNT)
        print_count(key, value);
    else if (family == FAMILY_STACK)
        print_stack(key_id(family, key), value);
    else if (family == FAMILY_EXTENT)
        print_extent(store, key_id(family, key), value);
    else if (family == FAMILY_WASTE)
        printf("waste " ID "\n", key_id(family, key));
    else if (family == FAMILY_SKETCH)
        print_sketch(value);
    else if (slice_equal(key, STACKED_CHUNKS_KEY))
        print_stacked(value);
    else if (family == FAMILIES && !slice_equal(value, EMPTY_VALUE) &&
             !starts_with(key, "!cluster|") && !slice_equal(key, BACKFILL_KEY))
        print_stray(key);
}

static void hash_with_length(struct hasher *hasher, struct slice bytes) {
    hasher_update(hasher, slice_at(&bytes.len, sizeof bytes.len));
    hasher_update(hasher, bytes);
}

static void print_replicated_state(struct store *store) {
    struct progress progress;
    struct error err;
    if (!progress_read(store_latest(store), &progress, &err))
        log_fatal("%s", err.cause);
    printf("index %" PRIu64 "\n", progress.index);

    struct hasher hasher;
    hasher_start(&hasher, CHECKSUM_SHA256);
    g_autoptr(scan_t) scan = scan_open(store_latest(store), SLICE(""), SLICE("\xff"));
    struct slice key;
    struct slice stored;
    while (scan_next(scan, &key, &stored)) {
        if (starts_with(key, "!local|"))
            continue;
        hash_with_length(&hasher, key);
        hash_with_length(&hasher, stored);
        if (starts_with(key, "!raft|"))
            continue;
        if (stored.len < sizeof(uint64_t))
            log_fatal("a row has no versionstamp");
        print_replicated_row(store, key, slice_head(stored, stored.len - sizeof(uint64_t)));
    }
    if (!scan_status(scan, &err))
        log_fatal("%s", err.cause);
    struct sha256 hash;
    memcpy(&hash, hasher_finish(&hasher).bytes, sizeof hash);
    printf("hash %s\n", sha256_hex(&hash).text);
}

static void print_held_chunks(struct store *store) {
    AUTO_ARENA arena = {0};
    struct slice prefix = family_prefix(FAMILY_CHUNK_INDEX);
    g_autoptr(scan_t) scan = scan_open(store_latest(store), prefix, key_prefix_end(&arena, prefix));
    struct slice key;
    struct slice value;
    while (scan_next(scan, &key, &value))
        printf("held %s\n", sha_in_key(FAMILY_CHUNK_INDEX, key).text);
    struct error err;
    if (!scan_status(scan, &err))
        log_fatal("%s", err.cause);
}

int main(int argc, char **argv) {
    bool wants_state = argc == 3 && g_str_equal(argv[1], "--state");
    if (argc != 2 && !wants_state)
        log_fatal("usage: census [--state] DIR");
    struct store *meta = open_store(argv[argc - 1], "meta");
    struct store *index = open_store(argv[argc - 1], "index");
    if (wants_state) {
        print_replicated_state(meta);
        print_held_chunks(index);
    } else {
        print_families(meta);
        print_families(index);
    }
    store_close(meta);
    store_close(index);
    return 0;
}
