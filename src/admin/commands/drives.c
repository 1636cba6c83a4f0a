/* drives.c serves the commands that list the store's drives, and add, replace and remove this
 * node's. */
#include "raft/membership/upgrade.h"
#include "src/admin/handlers.h"
#include "src/admin/reports/drive_listing.h"
#include "src/admin/reports/drive_report.h"
#include "src/admin/reports/fields.h"
#include "src/base/clock.h"
#include "src/base/text.h"

enum {
    DRAIN_PATIENCE_MS = SECOND_MS,
    DRAIN_POLL_MS = 20,
};

typedef bool drive_command_fn(struct drive_set *set, const char *path, struct error *err);

bool admin_list_drives(const struct admin_call *call, struct error *err G_GNUC_UNUSED) {
    return call_reply(call, drive_report_list(call->node));
}

/* A relative path is refused, since the operator's working directory is not the node's. */
static bool check_path(const struct replicas *replicas, const char *typed, const char *path,
                       struct error *err) {
    g_autofree char *data = g_canonicalize_filename(replicas->reserve->folder, NULL);
    if (!g_path_is_absolute(typed))
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "Name the drive by its whole path on the node, from the first /.");
    if (g_str_equal(path, data))
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "%s is the data folder. Name a folder beside it.", path);
    return !strchr(path, ',') ||
           error_explain(err, ERR_INVALID_ARGUMENT,
                         "A drive's path has no comma, since --drive could not name it.");
}

/* The set is enabled here too, since the node may not yet have noticed that the format has risen.
 * Sets *out to the drive at the path, or to NULL if it has left the set already. */
static bool run_command(const struct admin_call *call, const char *verb, drive_command_fn *command,
                        struct drive **out, struct error *err) {
    const struct replicas *replicas = call->node->objects->replicas;
    const char *typed;
    if (!call_unpack(call, err, "{ss}", "path", &typed))
        return false;
    g_autofree char *path = g_canonicalize_filename(typed, "/");
    bool is_done = check_path(replicas, typed, path, err) &&
                   upgrade_require(replicas->cluster, FORMAT_2, "Changing a node's drives", err);
    if (is_done && !drive_set_is_enabled(replicas->drives))
        drive_set_enable(replicas->drives);
    is_done = is_done && command(replicas->drives, path, err);
    *out = drive_set_find_path(replicas->drives, path);
    return call_log(call, is_done, err, "%s the drive %s", verb, typed);
}

/* A drive that has left the set has no known path. */
static json_t *describe(const struct admin_call *call, struct drive *drive) {
    if (!drive)
        return json_pack("{ss}", "state", "removed");
    AUTO_ARENA arena = {0};
    struct drive_entry entry = drive_listing_describe(call->node->objects->replicas, drive, &arena);
    return json_pack("{so so ss}", "id", json_id(entry.id), "path", json_path(entry.path), "state",
                     drive_state_names[entry.state]);
}

static bool enlist(const struct admin_call *call, const char *verb, drive_command_fn *command,
                   struct error *err) {
    struct drive *drive;
    return run_command(call, verb, command, &drive, err) && call_reply(call, describe(call, drive));
}

bool admin_add_drive(const struct admin_call *call, struct error *err) {
    return enlist(call, "add", drive_set_add, err);
}

bool admin_replace_drive(const struct admin_call *call, struct error *err) {
    return enlist(call, "replace", drive_set_replace, err);
}

/* Returns the likeliest reason if the drain should make no progress, or NULL. */
static const char *find_obstacle(const struct replicas *replicas, const struct drive *drive,
                                 const struct repair_status *repair) {
    AUTO_ROSTER roster = cluster_roster(replicas->cluster);
    g_autofree struct topology *topology = replicas_topology(replicas, roster);
    struct consensus_status status;
    cluster_read_status(replicas->cluster, &status);
    bool is_any_away = false;
    bool is_any_full = false;
    for (const struct topology_drive *other = topology->drives;
         other < topology->drives + topology->count; other++) {
        bool is_needed = other->id != drive->id && !other->is_draining;
        is_any_away |= is_needed && !other->is_up;
        is_any_full |= is_needed && other->is_full;
    }
    if (!status.leader_id)
        return "too few nodes are up";
    if (repair->census.unreadable || repair->unrecoverable)
        return "some data cannot be read: bring back the drives that are away, or upload again or "
               "delete what 'talus admin damage' names";
    if (repair->census.roster_version == roster->versionstamp && drive->shard_files &&
        !(repair->census.named_drives & DRIVE_BIT(drive)))
        return "its shards have moved, and a running download or backup may keep the old files: "
               "see 'talus admin gc status'";
    if (is_any_away)
        return "other drives are away: bring them back, replace them or remove them";
    return is_any_full ? "other drives are full: add a drive, or delete something" : NULL;
}

/* What a drive that is away held is rebuilt from the others, so only the census can count it. */
static json_t *describe_drain(const struct admin_call *call, struct drive *drive) {
    const struct replicas *replicas = call->node->objects->replicas;
    json_t *answer = describe(call, drive);
    if (!drive || drive->role == DRIVE_ACTIVE)
        return answer;
    struct repair_status repair = repair_status(call->node->repair);
    uint64_t shard_bytes = drive_is_sound(drive) ? drive->shard_bytes : repair.census.needed_bytes;
    json_object_set_new(answer, "state", json_string("draining"));
    set_number(answer, "left_bytes",
               shard_bytes + chunk_store_drive_bytes(replicas->chunk_store, drive));
    json_object_set_new(answer, "obstacle",
                        json_pack("s?", find_obstacle(replicas, drive, &repair)));
    return answer;
}

bool admin_remove_drive(const struct admin_call *call, struct error *err) {
    struct drive *drive;
    return run_command(call, "remove", drive_set_drain, &drive, err) &&
           call_reply(call, describe_drain(call, drive));
}

/* A drain can take hours, so this waits a second at most, and then reports how far it is. */
bool admin_await_drain(const struct admin_call *call, struct error *err) {
    const struct drive_set *drives = call->node->objects->replicas->drives;
    uint64_t id;
    if (!slice_to_number(call->name, 16, &id))
        return error_explain(err, ERR_INVALID_ARGUMENT, "A drive's id has 16 hex digits.");
    /* A stopping node would skip the wait below, and the client would then poll without a pause. */
    if (call->service->draining)
        return error_explain(err, ERR_NOT_READY, "The node is shutting down.");
    uint64_t deadline_ms = clock_monotonic_ms() + DRAIN_PATIENCE_MS;
    struct drive *drive;
    while ((drive = drive_set_find(drives, id)) && drive->role == DRIVE_DRAINING &&
           !call->service->draining && clock_monotonic_ms() < deadline_ms)
        clock_sleep(DRAIN_POLL_MS);
    return call_reply(call, describe_drain(call, drive));
}
