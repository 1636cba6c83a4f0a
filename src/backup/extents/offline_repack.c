#include "src/backup/extents/offline_repack.h"

#include "raft/state/rows.h"

static struct roster *describe_drives(const struct offline_repack_settings *settings) {
    struct roster *roster = g_new0(struct roster, 1);
    roster->copies = settings->parity + 1;
    roster->members[roster->count++] =
        (struct member){settings->node_id, MEMBER_ACTIVE, .weight = 1};
    FOR_EACH_DRIVE(drive, settings->drives) {
        if (!drive->is_built_in)
            roster->drives[roster->drive_count++] = (struct roster_drive){
                drive->id, settings->node_id, MAX(drive->total_bytes / MIB, 1),
                .slot = (uint8_t)drive->slot};
    }
    return roster;
}

bool offline_repack_open(struct offline_repack *repack,
                         const struct offline_repack_settings *settings, struct error *err) {
    struct replicas *replicas = &repack->replicas;
    repack->peers = peers_new(&(struct hello){.node_id = settings->node_id}, NULL);
    repack->job.replicas = replicas;
    replicas->chunk_store = settings->chunk_store;
    replicas->reserve = &repack->reserve;
    if (settings->drives)
        replicas->offline_roster = repack->roster = describe_drives(settings);
    else
        repack->own_drives = drive_set_new(settings->extent_folder, settings->node_id);
    replicas->drives = settings->drives ? settings->drives : repack->own_drives;
    struct cluster_settings cluster = {settings->folder, repack->peers, .is_unlogged = true};
    return cluster_open(&cluster, &replicas->cluster, err) &&
           extent_store_open(replicas->drives, &replicas->extents, err);
}

void offline_repack_close(struct offline_repack *repack) {
    g_clear_pointer(&repack->replicas.extents, extent_store_close);
    g_clear_pointer(&repack->replicas.cluster, cluster_close);
    g_clear_pointer(&repack->own_drives, drive_set_free);
    g_clear_pointer(&repack->roster, g_free);
    g_clear_pointer(&repack->peers, peers_free);
}

const char *offline_repack_folder(const struct offline_repack *repack) {
    return drive_set_built_in(repack->replicas.drives)->packs;
}

struct snapshot *offline_repack_rows(const struct offline_repack *repack) {
    return store_latest(cluster_store(repack->replicas.cluster));
}

bool offline_repack_commit(const struct offline_repack *repack, const struct txn *txn,
                           struct error *err) {
    struct outcome outcome;
    return !txn->writes || (cluster_commit(repack->replicas.cluster, txn, 1, &outcome, err) &&
                            outcome_require(&outcome, err));
}

bool offline_repack_has_stacked(const struct offline_repack *repack, const struct sha256 *sha) {
    struct count_record count;
    struct error ignored;
    return rows_read_count(offline_repack_rows(repack), sha, &count, NULL, &ignored) &&
           count.home.stack;
}
