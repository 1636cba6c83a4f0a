#include "tests/unit/support/repacking.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "src/base/io/file.h"
#include "src/extent/extent_file.h"
#include "src/placement/extents/extent_read.h"
#include "src/repack/backlog.h"

struct repack_job *repack_job(void) {
    static struct repack_job job = {.replicas = &node.storage.replicas};
    return &job;
}

bool try_stack_backlog(void) {
    return backlog_run_round(repack_job(), (struct backlog_cutoff){.index = UINT64_MAX},
                             &(bool){false}, &problem);
}

void stack_backlog(void) {
    assert_ok(try_stack_backlog());
}

void rewrite(enum rewrite_scope scope) {
    assert_ok(rewrite_wasteful(repack_job(), scope, &problem));
}

void drop_surplus(void) {
    pass_time(1);
    assert_ok(gc_drop_repacked(node.gc, &problem));
}

void sweep(void) {
    run_pass(PASS_RELEASE);
    pass_time(GRACE_MS);
    run_pass(PASS_SWEEP);
}

void repack_all(void) {
    sweep();
    stack_backlog();
    drop_surplus();
    assert_ok(rewrite_damaged(repack_job(), &(bool){false}, &problem));
    rewrite(REWRITE_ALL_DEAD);
    drop_surplus();
}

static struct snapshot *latest(void) {
    return store_latest(cluster_store(node.cluster));
}

static struct chunk_home home_of(const struct sha256 *sha) {
    struct count_record count;
    assert_ok(rows_read_count(latest(), sha, &count, NULL, &problem));
    return count.home;
}

struct stack_row stack_of(struct slice chunk) {
    struct sha256 sha = sha256_of(chunk);
    struct stack_row row = {.id = home_of(&sha).stack};
    assert_ok(!row.id || rows_read_stack(latest(), row.id, &row.record, &problem));
    return row;
}

size_t count_extent_files(void) {
    g_autoptr(GArray) ids = NULL;
    assert_ok(extent_files_list(node_path("packs"), &ids, &problem));
    ck_assert_uint_eq(extent_store_files(node.storage.replicas.extents), ids->len);
    return ids->len;
}

const char *path_of_extent(uint64_t id) {
    return node_path(arena_printf(&scratch, "packs/" EXTENT_ID_FORMAT "." EXTENT_SUFFIX, id));
}

void flip_byte_of_file(const char *path, uint64_t offset) {
    AUTO_FD fd = open(path, O_RDWR | O_CLOEXEC);
    uint8_t byte;
    ck_assert_int_eq(pread(fd, &byte, 1, (off_t)offset), 1);
    byte ^= 0xff;
    ck_assert_int_eq(pwrite(fd, &byte, 1, (off_t)offset), 1);
}

struct tally {
    size_t stacks;
    size_t alive;
    size_t dead;
};

static void check_stack(const struct stack_row *row, struct tally *tally) {
    AUTO_STACK_COPY copy = {0};
    assert_ok(extent_load_stack(&node.storage.replicas, row->record.place, &copy, &problem));
    stack_copy_verify(&copy);
    ck_assert(stack_copy_is_whole(&copy));
    ck_assert_uint_eq(row->record.chunks, copy.stack->chunk_count);
    size_t alive = 0;
    for (size_t position = 0; position < copy.stack->chunk_count; position++) {
        const struct sha256 *sha = &copy.stack->chunks[position].sha;
        alive += home_of(sha).stack == row->id && stack_find(copy.stack, sha) == position;
    }
    ck_assert_uint_eq(row->record.dead_chunks, row->record.chunks - alive);
    tally->stacks++;
    tally->alive += alive;
    tally->dead += row->record.dead_chunks;
}

static void check_extent(const struct extent_row *extent, struct tally *tally) {
    struct extent_label label = extent_label_of(extent->id, &extent->record, 0);
    bool is_intact;
    assert_ok(extent_file_check(node_path("packs"), &label, extent->record.layout.shards[0].crc,
                                &is_intact, &problem));
    ck_assert(is_intact);
    g_autoptr(GArray) stacks = NULL;
    assert_ok(extent_row_list_stacks(latest(), extent, &stacks, &problem));
    uint64_t dead_bytes = extent->record.size;
    for (size_t i = 0; i < stacks->len; i++) {
        const struct stack_row *row = &g_array_index(stacks, struct stack_row, i);
        check_stack(row, tally);
        dead_bytes -= row->record.place.len - stack_record_dead_bytes(&row->record);
    }
    struct counters waste;
    assert_ok(counters_decode(read_row(key_by_id(&scratch, FAMILY_WASTE, extent->id)).value, &waste,
                              &problem));
    ck_assert_uint_eq(waste.fields[WASTE_DEAD_BYTES], dead_bytes);
    ck_assert((waste.fields[WASTE_INVERTED_TS] != 0) == (dead_bytes != 0));
}

static void check_sketch_rows(void) {
    g_autoptr(scan_t) scan = rows_scan(latest(), &scratch, FAMILY_SKETCH, NO_SLICE);
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct sha256 sha;
        assert_ok(sketch_row_decode(row.value, &sha, &problem));
        struct chunk_home home = home_of(&sha);
        bool is_listed = false;
        for (size_t i = 0; i < SKETCH_KEYS; i++)
            is_listed |=
                slice_equal(key, sketch_key(&scratch, home.generation, home.sketch_keys[i]));
        ck_assert_msg(is_listed, "no count record would delete a sketch row");
    }
}

static size_t count_stacked(void) {
    g_autoptr(scan_t) scan = rows_scan(latest(), &scratch, FAMILY_COUNT, NO_SLICE);
    size_t stacked = 0;
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);)
        stacked += count_record_has_stack(row.value);
    return stacked;
}

static struct tally check_all(void) {
    struct tally tally = {0};
    for (struct extent_row extent = {0};;) {
        assert_ok(extent_row_next(latest(), extent.id, &scratch, &extent, &problem));
        if (!extent.id)
            break;
        check_extent(&extent, &tally);
    }
    uint64_t stacked;
    assert_ok(number_decode(read_row(STACKED_CHUNKS_KEY).value, &stacked, &problem));
    ck_assert_uint_eq(tally.stacks, count_rows(FAMILY_STACK));
    ck_assert_uint_eq(tally.alive, count_stacked());
    ck_assert_uint_eq(tally.alive, stacked);
    check_sketch_rows();
    return tally;
}

void assert_stacks_match(void) {
    check_all();
}

void assert_fully_repacked(void) {
    struct tally tally = check_all();
    uint64_t waste;
    assert_ok(rewrite_measure_waste(node.cluster, &waste, &problem));
    ck_assert_uint_eq(waste, 0);
    ck_assert_uint_eq(tally.dead, 0);
    ck_assert_uint_eq(chunk_store_stats(node.chunk_store).chunks,
                      count_rows(FAMILY_COUNT) - tally.alive);
    ck_assert_uint_eq(count_extent_files(), count_rows(FAMILY_EXTENT));
    ck_assert_uint_le(count_rows(FAMILY_WASTE), count_rows(FAMILY_EXTENT));
    ck_assert_uint_eq(count_rows(FAMILY_BACKLOG), 0);
}
