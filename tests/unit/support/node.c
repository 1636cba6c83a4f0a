#include "tests/unit/support/node.h"

#include "keys/schema/hlc.h"
#include "raft/membership/membership.h"
#include "raft/membership/upgrade.h"
#include "src/object/bucket.h"
#include "tests/unit/support/chunks.h"

struct test_node node;

static uint64_t read_wall_clock(void) {
    return node.wall_ms;
}

static bool open_layers(bool create) {
    node.peers = peers_new(&(struct hello){.node_id = NODE_ID}, NULL);
    struct storage_settings settings = {
        .cluster = {.folder = node.folder,
                    .peers = node.peers,
                    .origin = create ? ORIGIN_FOUND : ORIGIN_RESUME,
                    .wall_ms = read_wall_clock,
                    .format = {.is_held = node.holds_format}},
        .creates_packs = create,
        .gc = {GRACE_MS, DAY_MS, ORPHAN_GRACE_MS, DAY_MS, .pace_percent = 100},
        .upload_memory_bytes = 64 * MIB,
    };
    if (!storage_open(&node.storage, &settings, &problem))
        return false;
    node.objects = node.storage.objects;
    node.cluster = node.objects.cluster;
    node.chunk_store = node.storage.replicas.chunk_store;
    node.gc = node.storage.gc;
    node.collector = gc_collector(node.gc);
    node.counters = &node.collector->counters;
    cluster_start(node.cluster);
    if (!membership_enter(node.cluster, (struct join_request){.weight = 1}, &problem))
        return false;
    upgrade_advance(node.cluster);
    return true;
}

bool create_bucket(struct slice name) {
    return bucket_create(&node.objects, name, (struct bucket_record){.owner = SLICE(ROOT_USER)},
                         NO_SLICE, &problem);
}

void node_create(void) {
    node.folder = temp_path("node");
    node.wall_ms = START_MS;
    assert_ok(open_layers(true));
    assert_ok(create_bucket(BUCKET));
}

bool node_open(void) {
    return open_layers(false);
}

void node_close(void) {
    ck_assert_uint_eq(budget_used(&node.storage.budget), 0);
    storage_close(&node.storage);
    g_clear_pointer(&node.peers, peers_free);
}

void node_restart(void) {
    node_close();
    assert_ok(node_open());
}

const char *node_path(const char *name) {
    return arena_printf(&scratch, "%s/%s", node.folder, name);
}

void set_wall_clock(uint64_t wall_ms) {
    node.wall_ms = wall_ms;
    force_row(SLICE("tick"), EMPTY_VALUE);
}

void pass_time(uint64_t duration_ms) {
    set_wall_clock(hlc_to_ms(cluster_now(node.cluster)) + duration_ms + 1);
}

void run_pass(enum gc_pass pass) {
    assert_ok(gc_run_pass(node.gc, pass, &problem));
}

/* One round releases, the next releases what pruning left, and the last reclaims that. */
void collect_all(void) {
    for (int round = 0; round < 3; round++) {
        pass_time(ORPHAN_GRACE_MS);
        assert_ok(gc_run(node.gc, &problem));
    }
}

struct gc_status node_status(void) {
    struct gc_status status;
    assert_ok(gc_read_status(node.gc, &status, &problem));
    return status;
}

struct outcome commit(const struct txn *txn) {
    struct outcome outcome;
    assert_ok(cluster_commit(node.cluster, txn, 1, &outcome, &problem));
    return outcome;
}

void force_row(struct slice key, struct slice value) {
    AUTO_TXN txn = {0};
    if (value.ptr)
        txn_set(&txn, key, value);
    else
        txn_delete(&txn, key);
    ck_assert_int_eq(commit(&txn).verdict, TXN_COMMITTED);
}

static struct snapshot *latest(void) {
    return store_latest(cluster_store(node.cluster));
}

struct row read_row(struct slice key) {
    struct row row;
    assert_ok(row_get(latest(), key, &scratch, &row, &problem));
    return row;
}

size_t count_rows(enum family family) {
    g_autoptr(scan_t) scan = rows_scan(latest(), &scratch, family, NO_SLICE);
    struct slice key;
    struct row row;
    size_t count = 0;
    while (row_next(scan, &key, &row))
        count++;
    assert_ok(scan_status(scan, &problem));
    return count;
}

uint64_t read_fence(void) {
    uint64_t fence_ts;
    assert_ok(rows_read_fence(latest(), &fence_ts, &problem));
    return fence_ts;
}

struct count_record read_count(const struct sha256 *sha) {
    struct count_record record;
    assert_ok(count_record_decode(read_row(key_count(&scratch, sha)).value, &record, &problem));
    return record;
}

/* From a SHA-256 in hex to its number of references. */
static GHashTable *tally_references(void) {
    GHashTable *tally = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(scan_t) scan = rows_scan(latest(), &scratch, FAMILY_CHUNKREF, NO_SLICE);
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct run run;
        assert_ok(run_decode(row.value, &run, &problem));
        for (size_t i = 0; i < run.count; i++) {
            char *name = g_strdup(sha256_hex(&run.chunks[i].sha).text);
            size_t seen = GPOINTER_TO_SIZE(g_hash_table_lookup(tally, name));
            g_hash_table_insert(tally, name, GSIZE_TO_POINTER(seen + 1));
        }
    }
    return tally;
}

void assert_counts_match(void) {
    g_autoptr(GHashTable) tally = tally_references();
    g_autoptr(scan_t) scan = rows_scan(latest(), &scratch, FAMILY_COUNT, NO_SLICE);
    size_t live = 0;
    size_t queued = 0;
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct sha256 sha;
        memcpy(sha.bytes, key_scope(FAMILY_COUNT, key).ptr, sizeof sha.bytes);
        uint64_t count = read_count(&sha).count;
        size_t references = GPOINTER_TO_SIZE(g_hash_table_lookup(tally, sha256_hex(&sha).text));
        ck_assert_uint_eq(count, references);
        assert_ok(count == 0 || chunk_is_readable(&sha));
        live += count > 0;
        queued += count == 0;
    }
    ck_assert_uint_eq(live, g_hash_table_size(tally));
    ck_assert_uint_eq(queued, count_rows(FAMILY_QUEUE));
    ck_assert_uint_eq(queued, node_status().queue_depth);
}

void assert_nothing_left(void) {
    for (enum family family = FAMILY_CLEANUP; family <= FAMILY_QUEUE; family++)
        ck_assert_msg(count_rows(family) == 0, "%s has rows", family_prefix(family).ptr);
    struct usage usage;
    assert_ok(bucket_total_usage(&node.objects, &usage, &problem));
    ck_assert_uint_eq(usage.objects, 0);
    ck_assert_uint_eq(usage.bytes, 0);
    ck_assert_uint_eq(usage.versions, 0);
    ck_assert_uint_eq(node_status().queue_depth, 0);
    ck_assert_uint_eq(chunk_store_stats(node.chunk_store).chunks, 0);
    ck_assert_uint_eq(chunk_store_stats(node.chunk_store).stored_bytes, 0);
    ck_assert_uint_eq(pack_disk_bytes(), 0);
}
