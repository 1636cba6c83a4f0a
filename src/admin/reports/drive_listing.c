#include "src/admin/reports/drive_listing.h"

#include "src/base/clock.h"
#include "src/peer/call.h"

const char *const drive_state_names[DRIVE_STATES] = {
    "ok", "full", "draining", "failed", "hung", "missing", "out", "waiting", "down",
};

static enum drive_state find_state(const struct replicas *replicas, const struct drive *drive) {
    static const enum drive_state by_health[DRIVE_HEALTHS] = {
        [HEALTH_FAILED] = DRIVE_STATE_FAILED,
        [HEALTH_HUNG] = DRIVE_STATE_HUNG,
        [HEALTH_MISSING] = DRIVE_STATE_MISSING,
    };
    AUTO_ROSTER roster = cluster_roster(replicas->cluster);
    const struct roster_drive *listed = roster_find_drive(roster, drive->id);
    enum drive_health health = drive->health;
    if (health != HEALTH_OK)
        return listed && (listed->is_out || listed->is_draining) ? DRIVE_STATE_OUT
                                                                 : by_health[health];
    if (drive->role != DRIVE_ACTIVE)
        return drive->role == DRIVE_WAITING ? DRIVE_STATE_WAITING : DRIVE_STATE_DRAINING;
    struct error ignored;
    bool is_full =
        drive->is_built_in ? !disk_reserve_require(replicas->reserve, &ignored) : drive->is_full;
    return is_full ? DRIVE_STATE_FULL : DRIVE_STATE_OK;
}

struct drive_entry drive_listing_describe(const struct replicas *replicas, struct drive *drive,
                                          struct arena *arena) {
    struct drive_trouble trouble = drive_trouble(drive);
    struct disk_space space = {drive->free_bytes, drive->total_bytes};
    struct error ignored;
    if (drive->is_built_in && !disk_measure(drive->packs, &space, &ignored))
        space = (struct disk_space){0};
    g_autofree char *path = g_canonicalize_filename(drive->path, NULL);
    return (struct drive_entry){
        .id = drive->id,
        .state = find_state(replicas, drive),
        .path = arena_printf(arena, "%s", path),
        .size_bytes = space.total_bytes,
        .free_bytes = space.free_bytes,
        .reserve_bytes =
            drive->is_built_in ? replicas->reserve->reserve_bytes : drive_reserve_bytes(drive),
        .held_bytes = chunk_store_drive_bytes(replicas->chunk_store, drive) + drive->shard_bytes,
        .errors = drive->errors,
        .away_ms = trouble.duration_ms,
        .cause = arena_printf(arena, "%s", trouble.cause),
    };
}

void drive_listing_of_own(const struct replicas *replicas, struct arena *arena,
                          struct drive_listing *out) {
    out->count = 0;
    FOR_EACH_DRIVE(drive, replicas->drives) {
        struct drive_entry entry = drive_listing_describe(replicas, drive, arena);
        if (!drive->is_built_in || entry.state != DRIVE_STATE_DRAINING || entry.held_bytes)
            out->entries[out->count++] = entry;
    }
}

/* The request is empty. The answer has, for each drive, its numbers as varints, and then its path
 * and its cause as byte strings. */
static bool handle_call(void *replicas, struct peer_request *request, struct error *err) {
    if (!peer_request_check(request, err))
        return false;
    AUTO_ARENA arena = {0};
    struct drive_listing listing;
    drive_listing_of_own(replicas, &arena, &listing);
    for (size_t i = 0; i < listing.count; i++) {
        const struct drive_entry *entry = &listing.entries[i];
        const uint64_t numbers[] = {entry->id,         entry->state,         entry->size_bytes,
                                    entry->free_bytes, entry->reserve_bytes, entry->held_bytes,
                                    entry->errors,     entry->away_ms};
        for (size_t j = 0; j < G_N_ELEMENTS(numbers); j++)
            codec_put_varint(request->answer, numbers[j]);
        codec_put_bytes(request->answer, slice_of(entry->path));
        codec_put_bytes(request->answer, slice_of(entry->cause));
    }
    return true;
}

void drive_listing_serve(struct replicas *replicas, bool asks_for_layout) {
    struct peers *peers = cluster_peers(replicas->cluster);
    peers_handle(peers, CALL_LIST_DRIVES, handle_call, replicas);
    peers_set_gauge(peers, GAUGE_ASKS_FOR_LAYOUT,
                    asks_for_layout || drive_set_has_drives(replicas->drives));
}

static const char *take_text(struct cursor *cursor, struct arena *arena) {
    struct slice text = cursor_bytes(cursor);
    return text.len ? arena_copy(arena, text).ptr : "";
}

static bool ask(struct peers *peers, uint64_t id, struct arena *arena, struct drive_listing *out) {
    AUTO_CALL call = {0};
    struct cursor answer;
    struct error ignored;
    if (!call_begin(&call, peers, id, CALL_LIST_DRIVES, SLICE(""), &ignored) ||
        !call_next(&call, &answer, &ignored))
        return false;
    for (out->count = 0; cursor_has_more(&answer) && out->count < DRIVE_SLOTS; out->count++) {
        struct drive_entry *entry = &out->entries[out->count];
        entry->id = cursor_varint(&answer);
        entry->state = (enum drive_state)cursor_at_most(&answer, DRIVE_STATES - 1);
        entry->size_bytes = cursor_varint(&answer);
        entry->free_bytes = cursor_varint(&answer);
        entry->reserve_bytes = cursor_varint(&answer);
        entry->held_bytes = cursor_varint(&answer);
        entry->errors = cursor_varint(&answer);
        entry->away_ms = cursor_varint(&answer);
        entry->path = take_text(&answer, arena);
        entry->cause = take_text(&answer, arena);
    }
    return cursor_done(&answer);
}

/* Below format 2 a node that is up cannot be asked, and has only its data folder in use. */
static struct drive_entry recall(const struct topology_drive *drive, const struct peer_status *peer,
                                 bool was_asked) {
    struct drive_entry entry = {drive->id, .size_bytes = drive->weight * MIB, .cause = ""};
    if (peer->is_up && !was_asked) {
        entry.state = drive->is_full ? DRIVE_STATE_FULL : DRIVE_STATE_OK;
        return entry;
    }
    entry.state = drive->is_out ? DRIVE_STATE_OUT : DRIVE_STATE_DOWN;
    entry.cause = "its node does not answer";
    if (!peer->is_up && peer->changes)
        entry.away_ms = MAX(clock_monotonic_ms() - peer->since_ms, 1);
    return entry;
}

void drive_listing_of_member(const struct replicas *replicas, const struct roster *roster,
                             const struct member *member, struct arena *arena,
                             struct drive_listing *out) {
    struct peers *peers = cluster_peers(replicas->cluster);
    if (member->id == cluster_node_id(replicas->cluster)) {
        drive_listing_of_own(replicas, arena, out);
        return;
    }
    bool may_ask = cluster_format(replicas->cluster) >= FORMAT_2;
    if (may_ask && ask(peers, member->id, arena, out))
        return;
    struct peer_status peer = peers_status(peers, member->id);
    g_autofree struct topology *topology = replicas_topology(replicas, roster);
    bool has_drives = roster_has_drives(roster, member->id);
    out->count = 0;
    for (size_t i = 0; i < topology->count && out->count < DRIVE_SLOTS; i++) {
        const struct topology_drive *drive = &topology->drives[i];
        if (drive->node == member->id && (drive->id != member->id || !has_drives))
            out->entries[out->count++] = recall(drive, &peer, may_ask);
    }
}
