/* backup.c serves what `talus admin backup` needs of a node: a hold, the metadata, and chunks. The
 * node keeps no session between these requests. The file also serves `talus admin resume`, which
 * ends the pause that follows a restore. */
#include "gc/pins/hold.h"
#include "raft/state/rows.h"
#include "src/admin/handlers.h"
#include "src/admin/reports/fields.h"
#include "src/backup/chunk_transfer.h"
#include "src/base/log.h"
#include "src/base/text.h"
#include "src/object/pause.h"
#include "src/placement/chunks/replica_read.h"

enum {
    STATE_BLOCK_BYTES = 128 * KIB
};

/* Lists the fingerprints of the data folders of this node, and of the members that it has heard
 * from since its start. See src/backup/origin.h. */
static json_t *list_folders(struct cluster *cluster, const char *own_folder) {
    AUTO_ROSTER roster = cluster_roster(cluster);
    json_t *folders = json_array();
    for (size_t i = 0; i < roster->count; i++) {
        uint64_t id = roster->members[i].id;
        /* A read-only node sets no gauge, so its own fingerprint is computed here. */
        uint64_t fingerprint =
            id == cluster_node_id(cluster)
                ? origin_fingerprint(own_folder)
                : peers_status(cluster_peers(cluster), id).gauges[GAUGE_FOLDER_FINGERPRINT];
        if (fingerprint)
            json_array_append_new(folders, json_id(fingerprint));
    }
    return folders;
}

static json_t *describe_hold(const struct admin_call *call, uint64_t id) {
    const struct objects *objects = call->node->objects;
    const struct hello *own = peers_own_hello(cluster_peers(objects->cluster));
    g_autofree char *folder = g_canonicalize_filename(objects->replicas->reserve->folder, NULL);
    g_autofree char *source = g_strjoin(":", g_get_host_name(), folder, NULL);
    return json_pack("{so so so so so sb}", "id", json_id(id), "lineage", json_id(own->lineage),
                     "cluster_id", json_id(own->cluster_id), "folders",
                     list_folders(objects->cluster, objects->replicas->reserve->folder), "source",
                     json_path(source), "read_only", call->service->read_only);
}

static bool change_hold(const struct admin_call *call, bool keeps, struct error *err) {
    struct cluster *cluster = call->node->objects->cluster;
    const char *text;
    uint64_t id;
    if (!call_unpack(call, err, "{ss}", "id", &text))
        return false;
    if (!slice_to_number(slice_of(text), 16, &id) || id == 0)
        return error_explain(err, ERR_INVALID_ARGUMENT, "A hold's id is up to 16 hex digits.");
    /* A read-only node collects nothing, so it needs no hold. */
    bool is_done = call->service->read_only || (keeps ? hold_keep : hold_release)(cluster, id, err);
    return call_log(call, is_done, err, "%s collection for the backup %s",
                    keeps ? "hold" : "stop holding", text) &&
           call_reply(call, describe_hold(call, id));
}

bool admin_keep_hold(const struct admin_call *call, struct error *err) {
    return change_hold(call, true, err);
}

bool admin_release_hold(const struct admin_call *call, struct error *err) {
    return change_hold(call, false, err);
}

static bool stream_state(struct exchange *exchange, char *out, size_t room, size_t *len) {
    struct admin_state *state = exchange->state;
    struct error err;
    if (state_writer_fill(state->writer, out, room, len, &err))
        return true;
    log_request_error(exchange->id, "the copy of the metadata is cut short: %s", err.cause);
    return false;
}

/* Refuses a backup command that is too old for the store's format level. It would label the
 * metadata with its own format, and its restore would then misread the backup. */
static bool require_readable_format(const struct admin_call *call, struct snapshot *snapshot,
                                    struct error *err) {
    struct slice text = http_query(&call->exchange->request, "format");
    uint64_t readable = FORMAT_OLDEST;
    if (text.ptr && !slice_to_number(text, 10, &readable))
        return error_explain(err, ERR_INVALID_ARGUMENT, "format is a number.");
    AUTO_ARENA arena = {0};
    struct row row;
    uint64_t level;
    if (!row_get(snapshot, FORMAT_KEY, &arena, &row, err) || !number_decode(row.value, &level, err))
        return false;
    return level <= readable ||
           error_explain(err, ERR_INVALID_ARGUMENT,
                         "The store has format %" PRIu64 ", and this command reads %" PRIu64
                         ": upgrade the talus that takes the backups.",
                         level, readable);
}

bool admin_send_state(const struct admin_call *call, struct error *err) {
    g_autoptr(snapshot_t) snapshot = NULL;
    bool is_read = cluster_read(call->node->objects->cluster, &snapshot, err) &&
                   require_readable_format(call, snapshot, err);
    if (!call_log(call, is_read, err, "begin a copy of the metadata"))
        return false;
    struct exchange *exchange = call->exchange;
    struct admin_state *state = exchange->state;
    state->writer = state_writer_new(g_steal_pointer(&snapshot));
    exchange->reply.stream = stream_state;
    exchange->reply.stream_bytes = LENGTH_UNKNOWN;
    exchange->reply.block_bytes = STATE_BLOCK_BYTES;
    return admin_reply_text(exchange, "application/octet-stream", "");
}

/* Leaves a chunk without bytes if no node can supply it. */
static void load_chunks(struct replicas *replicas, struct chunk *chunks, size_t count,
                        struct arena *arena) {
    G_STATIC_ASSERT((int)TRANSFER_CHUNKS_MAX <= RUN_CHUNKS_MAX);
    struct run run = {.count = count};
    for (size_t i = 0; i < count; i++)
        run.chunks[i].sha = chunks[i].sha;
    AUTO_CHUNK_READER reader = {0};
    for (size_t i = 0; i < count; i++) {
        struct slice bytes;
        struct error ignored;
        if (chunk_reader_read(replicas, &reader, &run, i, count, &bytes, &ignored))
            chunks[i].bytes = arena_copy(arena, bytes);
    }
}

/* Answers with each chunk's length and bytes. A chunk that no node can supply is sent empty. */
bool admin_send_chunks(const struct admin_call *call, struct error *err) {
    AUTO_ARENA arena = {0};
    const char *text;
    struct cursor shas = {0};
    if (!call_unpack(call, err, "{ss}", "sha256s", &text))
        return false;
    if (!base64_decode(&arena, slice_of(text), &shas.rest) ||
        shas.rest.len % sizeof(struct sha256) ||
        shas.rest.len > TRANSFER_CHUNKS_MAX * sizeof(struct sha256))
        return error_explain(err, ERR_INVALID_ARGUMENT, "sha256s is up to %d of them, in base64.",
                             TRANSFER_CHUNKS_MAX);
    struct chunk chunks[TRANSFER_CHUNKS_MAX] = {0};
    size_t count = 0;
    for (; shas.rest.len; count++)
        cursor_copy(&shas, chunks[count].sha.bytes, sizeof(struct sha256));
    load_chunks(call->node->objects->replicas, chunks, count, &arena);
    for (size_t i = 0; i < count; i++)
        codec_put_bytes(call->exchange->reply.body, chunks[i].bytes);
    return admin_reply_text(call->exchange, "application/octet-stream", "");
}

bool admin_resume(const struct admin_call *call, struct error *err) {
    bool was_paused = false;
    bool is_done = pause_end(call->node->objects, &was_paused, err);
    return call_log(call, is_done, err, "resume lifecycle rules, webhooks and expiry") &&
           call_reply(call, json_pack("{sb}", "was_paused", was_paused));
}
