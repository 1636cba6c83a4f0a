#include "src/node/node.h"

#include "raft/membership/membership.h"
#include "raft/membership/upgrade.h"
#include "src/admin/reports/drive_listing.h"
#include "src/backup/origin.h"
#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/drive/drive_probe.h"
#include "src/node/admission.h"
#include "src/node/copies/folder_drives.h"
#include "src/node/first_buckets.h"
#include "src/node/folder/log_watermark.h"
#include "src/node/folder/root_keys_file.h"
#include "src/node/old_copy.h"
#include "src/object/audited.h"
#include "src/replication/replicator.h"
#include "src/sealing/sealer.h"

enum {
    MEMBERSHIP_INTERVAL_MS = 50,
    READY_POLL_MS = 20,
    /* How long readiness waits for the first repair pass. A member that returns with little to
     * fetch is thus ready only once it has all its copies. */
    FIRST_REPAIR_PATIENCE_MS = 3 * SECOND_MS,
};

/* Lets peers notice that their root keys differ. 16 bits are enough to catch a mistake, and too few
 * to test guesses against. */
static uint64_t hash_keys(const struct credentials *keys) {
    g_autofree char *text = g_strjoin("\n", keys->access_key, keys->secret_key, NULL);
    struct sha256 hash = sha256_of(slice_of(text));
    return 1 + cursor_fixed(&(struct cursor){.rest = sha256_slice(&hash)}, 2);
}

static bool open_peers(struct node *node, struct error *err) {
    const struct peer_settings *settings = &node->settings->peers;
    struct hello own = {
        .format = FORMAT_OLDEST, .node_id = node->folder->node_id, .newest_format = FORMAT_NEWEST};
    if (settings->listen) {
        if (!listener_open(settings->listen, &node->peer_listener, err))
            return false;
        const char *address =
            settings->advertise ? settings->advertise : node->peer_listener.address;
        g_strlcpy(own.address, address, sizeof own.address);
        log_info("node " ID_FORMAT " listens for peers at %s", own.node_id, own.address);
    }
    node->peers = peers_new(&own, settings->secret);
    peers_add_old_secret(node->peers, settings->old_secret);
    peers_set_gauge(node->peers, GAUGE_ROOT_KEYS, hash_keys(&node->settings->root));
    return true;
}

/* Makes the first writes to the folder. Nothing is written earlier, so a start that finds no port
 * or no cluster leaves no files. */
static bool begin_folder(struct node *node, struct error *err) {
    const struct node_settings *settings = node->settings;
    struct data_folder *folder = node->folder;
    /* The ballast is dealt with first, since all that follows needs room on the disk. */
    return reserve_make_room(folder->path, settings->disk_reserve_bytes, err) &&
           (!settings->has_new_root_keys ||
            root_keys_file_save(folder->path, &settings->root, err)) &&
           (folder->state != FOLDER_CREATING ||
            data_folder_set_state(folder, FOLDER_CREATING, err));
}

/* A read-only node is for a rescue, so it serves an old copy too. */
static bool check_against_drives(const struct node *node, struct error *err) {
    const struct node_settings *settings = node->settings;
    if (node->folder->state != FOLDER_READY ||
        folder_drives_require_current(node->folder, &settings->drives.given, !settings->read_only,
                                      err))
        return true;
    if (settings->read_only)
        log_error("%s", err->cause);
    return settings->read_only;
}

static bool open_drives(struct node *node, struct error *err) {
    const struct data_folder *folder = node->folder;
    struct drive_set_settings settings = {
        .folder = folder->path,
        .given = node->settings->drives.given,
        .node_id = folder->node_id,
        .lineage = folder->lineage,
        .reserve_bytes = node->settings->disk_reserve_bytes,
        .read_only = node->settings->read_only,
    };
    if (!drive_set_open(node->drives, &settings, err))
        return false;
    if (folder->format >= FORMAT_2)
        drive_set_enable(node->drives);
    drive_probe_start(node->drives);
    return true;
}

static bool open_storage(struct node *node, struct error *err) {
    const struct node_settings *settings = node->settings;
    struct data_folder *folder = node->folder;
    bool is_new = folder->state == FOLDER_CREATING || folder->state == FOLDER_REJOINING;
    g_autofree char *packs = folder_part_path(folder->path, FOLDER_PART_PACKS);
    node->drives = drive_set_new(packs, folder->node_id);
    struct storage_settings storage = {
        .cluster = {.folder = folder->path,
                    .peers = node->peers,
                    .origin = ORIGIN_RESUME,
                    .wall_ms = clock_wall_ms,
                    .retention_bytes = settings->peers.retention_bytes,
                    .read_only = settings->read_only},
        .drives = node->drives,
        .creates_packs = folder->state == FOLDER_CREATING,
        .gc = settings->gc,
        .upload_memory_bytes = settings->upload_memory_bytes,
        .master_key = settings->master_key,
        .old_master_key = settings->old_master_key,
    };
    if (!settings->read_only)
        storage.cluster.format = data_folder_format(folder);
    storage.cluster.format.is_held = settings->holds_format;
    if (is_new && !admission_choose_cluster(folder, node->peers, node->peer_listener.fd,
                                            &settings->peers, &storage.cluster.origin, err))
        return false;
    peers_set_cluster(node->peers, folder->cluster_id, folder->lineage);
    node->housekeeping = (struct housekeeping){
        .folder = folder, .storage = &node->storage, .reserve_bytes = settings->disk_reserve_bytes};
    if (is_new)
        folder->lacks_share = storage.cluster.origin == ORIGIN_JOIN;
    return begin_folder(node, err) && check_against_drives(node, err) && open_drives(node, err) &&
           log_watermark_read(folder, &storage.cluster.watermark_index, err) &&
           storage_open(&node->storage, &storage, err) &&
           (!is_new || data_folder_set_state(folder, FOLDER_READY, err));
}

static bool start_writing(struct node *node, struct error *err) {
    struct cluster *cluster = node->storage.objects.cluster;
    if (!admission_check(cluster, &node->settings->peers, err))
        return false;
    peers_set_gauge(node->peers, GAUGE_FOLDER_FINGERPRINT, origin_fingerprint(node->folder->path));
    member_progress_open(&node->housekeeping.marks, node->folder, cluster);
    node->drive_upkeep =
        (struct drive_upkeep){&node->storage.replicas, &node->settings->drives,
                              .capacity_bytes = node->settings->peers.capacity_bytes};
    drive_upkeep_start_gauges(&node->drive_upkeep);
    bool has_peers = node->settings->peers.listen != NULL;
    peers_set_withdrawn(node->peers, true);
    if (has_peers)
        peers_listen(node->peers, node->peer_listener.fd);
    if (has_peers && !old_copy_check(node->folder, &node->settings->peers, cluster, err))
        return false;
    node->meta_copies = meta_copies_open(cluster, node->drives, node->folder, node->scrub);
    housekeeping_start(&node->housekeeping);
    cluster_start(cluster);
    meta_copies_start(node->meta_copies);
    peers_set_withdrawn(node->peers, false);
    if (has_peers)
        node->membership_worker =
            worker_start("membership", MEMBERSHIP_INTERVAL_MS, membership_reconcile, cluster);
    return true;
}

bool node_start(struct node *node, const struct node_settings *settings, struct data_folder *folder,
                struct error *err) {
    node->settings = settings;
    node->folder = folder;
    struct storage *storage = &node->storage;
    struct front_ends *ends = &node->front_ends;
    /* The listeners come before the stores, so that a long recovery does not look like a hang. */
    if (!open_peers(node, err) || !front_ends_start(ends, settings, &storage->objects, err) ||
        !open_storage(node, err))
        return false;
    /* A job that forgets to name its actor still leaves its entries in the audit trail. */
    static const struct actor unnamed = {.operation = {"Internal", sizeof "Internal" - 1}};
    storage->objects.actor = &unnamed;
    node->repair = repair_new(&storage->replicas, settings->peers.repair);
    node->scrub = scrub_new(&storage->replicas, settings->scrub);
    node->repack = repack_new(
        &storage->replicas, storage->gc,
        (struct repack_settings){settings->gc.repack_after_ms, settings->gc.pace_percent});
    drive_listing_serve(&storage->replicas, *settings->drives.zone || settings->drives.parity);
    node->savings = savings_gauge_start(&storage->replicas);
    node->projectors = projectors_new(&storage->objects);
    node->replicator = replicator_new(&storage->objects, (unsigned)settings->gc.pace_percent);
    node->importer = importer_new(&storage->objects);
    node->timeline = timeline_start(ends->request_metrics, storage->objects.cluster);
    node->lifecycle = lifecycle_new(&storage->objects, LIFECYCLE_PAGE_ROWS);
    if (!settings->read_only && !start_writing(node, err))
        return false;
    /* A rescue must not fail for the sake of a figure. */
    if (settings->read_only && !housekeeping_update_gauges(storage, err))
        log_warning("%s", err->cause);
    node->parts = (struct node_parts){
        .objects = &storage->objects,
        .gc = storage->gc,
        .repair = node->repair,
        .request_metrics = ends->request_metrics,
        .kv = &ends->kv,
        .lifecycle = node->lifecycle,
        .scrub = node->scrub,
        .repack = node->repack,
        .importer = node->importer,
        .savings = node->savings,
        .projectors = node->projectors,
        .replicator = node->replicator,
        .disk_usage_cache = &node->disk_usage_cache,
        .timeline = node->timeline,
        .certificate = settings->certificate,
    };
    ends->admin.node = &node->parts;
    /* With --buckets, the front ends open later: a client must not write to such a bucket before it
     * is known to be root's. With drives they wait too, until those take the writes. */
    if (settings->read_only || (!settings->first_buckets && !drive_set_has_drives(node->drives) &&
                                admission_is_member(storage->objects.cluster)))
        front_ends_open(ends);
    return true;
}

/* Returns false if the node is told to stop or is removed, so that the caller stops waiting. */
static bool sleep_unless_stopping(const struct node *node, const atomic_bool *stop) {
    clock_sleep(READY_POLL_MS);
    return !*stop && !peers_was_removed(node->peers);
}

static bool has_first_copies(struct node *node, uint64_t deadline_ms) {
    AUTO_ROSTER roster = cluster_roster(node->storage.objects.cluster);
    return roster->count == 1 || repair_status(node->repair).passes > 0 ||
           clock_monotonic_ms() >= deadline_ms;
}

/* Waits until the members hold their chunks. Readiness tells a rolling restart that it may take the
 * next node, and that node's disk may turn out empty too. Returns false if the node is told to stop
 * or is removed. */
static bool await_share(struct node *node, const atomic_bool *stop) {
    struct wait_log log = {0};
    struct error err;
    while (!admission_require_shares(node->storage.objects.cluster, &err)) {
        wait_log_note(&log, &err);
        if (!sleep_unless_stopping(node, stop))
            return false;
    }
    if (!data_folder_note_share(node->folder, &err))
        log_error("%s", err.cause);
    return true;
}

static void start_serving(struct node *node, const atomic_bool *stop) {
    drive_upkeep_start(&node->drive_upkeep);
    meta_copies_update(node->meta_copies);
    front_ends_open(&node->front_ends);
    gc_start(node->storage.gc);
    repair_start(node->repair);
    scrub_start(node->scrub);
    repack_start(node->repack);
    projectors_start(node->projectors);
    node->sealer = sealer_start(&node->storage.objects, node->storage.gc,
                                (unsigned)node->settings->gc.pace_percent);
    replicator_start(node->replicator);
    importer_start(node->importer);
    lifecycle_start(node->lifecycle, node->settings->lifecycle_interval_ms);
    uint64_t deadline_ms = clock_monotonic_ms() + FIRST_REPAIR_PATIENCE_MS;
    while (!admission_is_role_settled(node->storage.objects.cluster) ||
           !has_first_copies(node, deadline_ms))
        if (!sleep_unless_stopping(node, stop))
            return;
    node->front_ends.admin.is_ready = !node->folder->lacks_share || await_share(node, stop);
}

static bool enter_cluster(struct node *node, struct error *err) {
    struct cluster *cluster = node->storage.objects.cluster;
    /* A start that is refused must leave the format level, and so the way back to a release. */
    if (!admission_enter(cluster, &node->settings->peers, node->folder->path, err) ||
        !first_buckets_require_roots(cluster, node->settings->first_buckets, err))
        return false;
    /* A single node has no membership worker to raise the format level, and must reach its final
     * level before it is ready. The audit trail then has the first buckets too. */
    upgrade_advance(cluster);
    return first_buckets_create(&node->storage.objects, node->settings->first_buckets, err) &&
           drive_upkeep_publish(&node->drive_upkeep, err);
}

bool node_get_ready(struct node *node, const atomic_bool *stop, struct error *err) {
    node->front_ends.admin.is_ready = node->settings->read_only;
    if (node->settings->read_only)
        return true;
    struct wait_log log = {0};
    while (!enter_cluster(node, err)) {
        if (!sleep_unless_stopping(node, stop))
            return true;
        if (admission_is_final(err))
            return false;
        wait_log_note(&log, err);
    }
    start_serving(node, stop);
    return true;
}

static void stop_front_ends(struct node *node, struct consensus *consensus) {
    if (consensus)
        consensus_hand_over(consensus);
    front_ends_stop(&node->front_ends);
    /* The node may have been elected again while the requests ended. */
    if (consensus)
        consensus_hand_over(consensus);
}

void node_stop(struct node *node) {
    struct storage *storage = &node->storage;
    struct consensus *consensus =
        node->front_ends.admin.node ? cluster_consensus(storage->objects.cluster) : NULL;
    node->front_ends.admin.draining = true;
    if (node->front_ends.admin.node) {
        peers_set_gauge(node->peers, GAUGE_IS_STOPPING, true);
        gc_interrupt(storage->gc);
        repack_interrupt(node->repack);
        importer_interrupt(node->importer);
        lifecycle_interrupt(node->lifecycle);
        projectors_interrupt(node->projectors);
        replicator_interrupt(node->replicator);
        waiters_interrupt(cluster_waiters(storage->objects.cluster));
    }
    stop_front_ends(node, consensus);
    if (consensus)
        consensus_interrupt(consensus);
    peers_stop(node->peers);
    worker_stop(node->membership_worker);
    sealer_stop(node->sealer);
    drive_upkeep_stop(&node->drive_upkeep);
    meta_copies_stop(node->meta_copies);
    importer_free(node->importer);
    lifecycle_free(node->lifecycle);
    repair_free(node->repair);
    scrub_free(node->scrub);
    repack_free(node->repack);
    savings_gauge_stop(node->savings);
    projectors_free(node->projectors);
    replicator_free(node->replicator);
    timeline_stop(node->timeline);
    housekeeping_stop(&node->housekeeping);
    storage_close(storage);
    meta_copies_free(node->meta_copies);
    drive_set_free(node->drives);
    peers_free(node->peers);
    g_clear_pointer(&node->front_ends.request_metrics, request_metrics_free);
}
