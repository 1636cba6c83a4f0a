#include "tests/unit/support/nodes.h"

#include "raft/membership/membership.h"
#include "src/object/bucket.h"

enum {
    NODES_MAX = 4
};

static struct running_node {
    const char *folder;
    struct endpoint endpoint;
    struct storage storage;
} nodes[NODES_MAX];

static uint64_t id_of(size_t position) {
    return position + 1;
}

static struct cluster *cluster_of(size_t position) {
    return nodes[position].storage.objects.cluster;
}

static uint64_t read_wall_clock(void) {
    return node.wall_ms;
}

static void start_node(size_t position) {
    struct running_node *started = &nodes[position];
    started->folder = temp_path(arena_printf(&scratch, "node-%zu", position));
    started->endpoint = endpoint_open(hello_of(id_of(position)), WIRE_SECRET);
    struct storage_settings settings = {
        .cluster = {.folder = started->folder,
                    .peers = started->endpoint.peers,
                    .origin = position == 0 ? ORIGIN_FOUND : ORIGIN_JOIN,
                    .wall_ms = read_wall_clock,
                    .retention_bytes = 64 * MIB},
        .creates_packs = true,
        .gc = {GRACE_MS, DAY_MS, ORPHAN_GRACE_MS, DAY_MS, .pace_percent = 100},
        .upload_memory_bytes = 64 * MIB,
    };
    assert_ok(storage_open(&started->storage, &settings, &problem));
    cluster_start(cluster_of(position));
    endpoint_listen(&started->endpoint);
}

static bool voter_role_as_standby(uint64_t id) {
    struct consensus_status status;
    cluster_read_status(cluster_of(0), &status);
    return consensus_set_voter_role(cluster_consensus(cluster_of(0)), status.term, id,
                                    VOTER_ROLE_STANDBY);
}

static void join(size_t position) {
    struct cluster *cluster = cluster_of(position);
    eventually(membership_ask_to_join(cluster, nodes[0].endpoint.listener.address, 1, &problem));
    eventually(voter_role_as_standby(id_of(position)));
    eventually(membership_enter(cluster, (struct join_request){.weight = 1}, &problem));
}

void nodes_create(size_t count, size_t copies) {
    ck_assert_uint_le(count, NODES_MAX);
    node.wall_ms = START_MS;
    start_node(0);
    use_node(0);
    struct join_request founding = {.weight = 1, .copies = copies};
    assert_ok(membership_enter(node.cluster, founding, &problem));
    assert_ok(create_bucket(BUCKET));
    for (size_t i = 1; i < count; i++) {
        start_node(i);
        join(i);
    }
    nodes_catch_up();
    for (size_t i = 0; i < count; i++)
        for (size_t other = 0; other < count; other++)
            eventually(peers_is_up(nodes[i].endpoint.peers, id_of(other)));
}

static void close_node(size_t position) {
    storage_close(&nodes[position].storage);
    endpoint_close(&nodes[position].endpoint);
}

void nodes_close(void) {
    for (size_t i = 0; i < NODES_MAX; i++)
        close_node(i);
}

void use_node(size_t position) {
    struct storage *storage = &nodes[position].storage;
    node.folder = nodes[position].folder;
    node.peers = storage->peers;
    node.objects = storage->objects;
    node.cluster = storage->objects.cluster;
    node.chunk_store = storage->replicas.chunk_store;
    node.gc = storage->gc;
    node.collector = gc_collector(storage->gc);
    node.counters = &node.collector->counters;
}

struct replicas *replicas_of(size_t position) {
    return &nodes[position].storage.replicas;
}

bool node_holds(size_t position, struct chunk chunk) {
    AUTO(stored_chunk_reader_release) struct stored_chunk_reader reader = {0};
    struct slice bytes;
    return chunk_store_read(replicas_of(position)->chunk_store, &reader, &chunk.sha, &bytes,
                            &problem) &&
           slice_equal(bytes, chunk.bytes);
}

void stop_node(size_t position) {
    close_node(position);
    for (size_t i = 0; i < NODES_MAX; i++)
        if (cluster_of(i))
            eventually(!peers_is_up(nodes[i].endpoint.peers, id_of(position)));
}

void fill_disk_of(size_t position) {
    nodes[position].storage.reserve.reserve_bytes = UINT64_MAX / 2;
}

static uint64_t roster_version_of(size_t position) {
    AUTO_ROSTER roster = cluster_roster(cluster_of(position));
    return roster->versionstamp;
}

void nodes_catch_up(void) {
    uint64_t index;
    assert_ok(cluster_catch_up(cluster_of(0), &index, &problem));
    index = MAX(index, cluster_progress(cluster_of(0)).index);
    for (size_t i = 1; i < NODES_MAX; i++) {
        if (!cluster_of(i))
            continue;
        eventually(cluster_progress(cluster_of(i)).index >= index);
        eventually(roster_version_of(i) == roster_version_of(0));
    }
}

struct roster *read_roster(void) {
    AUTO_ROSTER roster = cluster_roster(cluster_of(0));
    struct roster *copy = arena_new(&scratch, struct roster, 1);
    *copy = *roster;
    return copy;
}

void write_roster(const struct roster *roster) {
    use_node(0);
    force_row(ROSTER_KEY, roster_encode(&scratch, roster));
    nodes_catch_up();
}
