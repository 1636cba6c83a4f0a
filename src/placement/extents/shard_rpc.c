#include "src/placement/extents/shard_rpc.h"

#include "src/base/hash/crc.h"

enum {
    SPARE_BYTES_MIN = 8 * MIB,
};

/* These numbers are sent between nodes. */
enum check_kind {
    CHECK_NOW,
    CHECK_LATER,
};

static bool require_well_formed(const struct cursor *answer, struct error *err) {
    return cursor_done(answer) || error_set(err, ERR_INTERNAL, "a peer's answer is malformed");
}

static bool begin_call(struct replicas *replicas, struct call *call, uint64_t node,
                       enum frame_kind kind, const GString *body, struct error *err) {
    return call_begin(call, cluster_peers(replicas->cluster), node, kind, slice_of_string(body),
                      err);
}

/* The caller's roster may be newer or older than this node's set of drives. */
static bool take_site(struct replicas *replicas, struct cursor *body, struct shard_site *out,
                      struct error *err) {
    *out = shard_site_of(replicas, cursor_fixed(body, 8));
    return out->local ||
           error_set(err, ERR_UNAVAILABLE, "it has no drive " DRIVE_ID_FORMAT, out->drive);
}

/* Repack returns more space than it takes, so it may use half of the reserve. */
static uint64_t find_spare_bytes(const struct replicas *replicas, const struct drive *drive) {
    uint64_t reserve_bytes =
        drive->is_built_in ? replicas->reserve->reserve_bytes : drive_reserve_bytes(drive);
    return MAX(reserve_bytes / 2, SPARE_BYTES_MIN);
}

void shard_rpc_begin_anchor(struct replicas *replicas, struct shard_delivery *delivery,
                            struct shard_site site, const struct extent_label *label,
                            struct slice shard, uint32_t crc) {
    *delivery = (struct shard_delivery){0};
    delivery->has_failed = !shard_site_require(site, &delivery->failure);
    if (delivery->has_failed)
        return;
    if (site.local) {
        extent_store_note_written(replicas->extents, extent_id_of_file(label->id),
                                  label->written_at_ts);
        shard_anchor_begin(&delivery->local, site.local, label, shard,
                           find_spare_bytes(replicas, site.local));
        return;
    }
    g_autoptr(GString) head = g_string_new(NULL);
    codec_put_fixed(head, site.drive, 8);
    extent_label_put(head, label);
    codec_put_fixed(head, crc, 4);
    codec_put_varint(head, shard.len);
    replicas->sent_bytes += shard.len;
    const struct slice pieces[] = {slice_of_string(head), shard};
    delivery->has_failed =
        !call_begin_pieces(&delivery->call, cluster_peers(replicas->cluster), site.node,
                           CALL_ANCHOR_SHARD, pieces, G_N_ELEMENTS(pieces), &delivery->failure);
}

bool shard_rpc_end_anchor(struct shard_delivery *delivery, bool *is_held, struct error *err) {
    if (delivery->local.call)
        return shard_anchor_end(&delivery->local, is_held, err);
    AUTO_CALL call = delivery->call;
    struct cursor answer;
    *is_held = false;
    if (delivery->has_failed)
        *err = delivery->failure;
    if (delivery->has_failed || !call_next(&call, &answer, err))
        return false;
    *is_held = cursor_at_most(&answer, 1);
    return require_well_formed(&answer, err);
}

static bool handle_anchor(void *replicas, struct peer_request *request, struct error *err) {
    struct shard_site site;
    struct extent_label label;
    if (!take_site(replicas, &request->body, &site, err))
        return false;
    request->body.failed |= !extent_label_take(&request->body, &label);
    uint32_t crc = (uint32_t)cursor_fixed(&request->body, 4);
    struct slice shard = cursor_bytes(&request->body);
    if (!peer_request_check(request, err))
        return false;
    if (shard.len && (shard.len != label.shard_size || crc_32c(0, shard) != crc))
        return error_set(err, ERR_INTERNAL, "a shard arrived damaged");
    struct shard_delivery delivery;
    bool is_held;
    shard_rpc_begin_anchor(replicas, &delivery, site, &label, shard, crc);
    if (!shard_rpc_end_anchor(&delivery, &is_held, err))
        return false;
    codec_put_varint(request->answer, is_held);
    return true;
}

void shard_rpc_begin_fetch(struct replicas *replicas, struct shard_fetch *fetch,
                           struct shard_site site, uint64_t file) {
    fetch->replicas = replicas;
    fetch->call = (struct call){0};
    fetch->has_failed = !shard_site_require(site, &fetch->failure);
    if (fetch->has_failed)
        return;
    if (site.local) {
        drive_read_begin(&fetch->read, site.local, extent_file_name(file).text);
        return;
    }
    g_autoptr(GString) body = g_string_new(NULL);
    codec_put_fixed(body, site.drive, 8);
    codec_put_fixed(body, file, 8);
    for (size_t i = 0; i < fetch->read.count; i++) {
        codec_put_varint(body, fetch->read.ranges[i].offset);
        codec_put_varint(body, fetch->read.ranges[i].len);
    }
    fetch->has_failed =
        !begin_call(replicas, &fetch->call, site.node, CALL_READ_SHARD, body, &fetch->failure);
}

/* The answer is the ranges and then whether they are whole. An empty one means that the drive lacks
 * the file. */
bool shard_rpc_end_fetch(struct shard_fetch *fetch, struct error *err) {
    AUTO_CALL call = fetch->call;
    struct cursor answer;
    if (fetch->has_failed) {
        *err = fetch->failure;
        return false;
    }
    if (!call.connection)
        return drive_read_end(&fetch->read, err);
    if (!call_next(&call, &answer, err))
        return false;
    if (answer.rest.len == 0)
        return error_set(err, ERR_CORRUPT, "node " ID_FORMAT " lacks a shard", call.id);
    fetch->replicas->fetched_bytes += answer.rest.len - 1;
    for (size_t i = 0; i < fetch->read.count; i++)
        cursor_copy(&answer, fetch->read.ranges[i].out, fetch->read.ranges[i].len);
    fetch->read.is_whole = cursor_at_most(&answer, 1);
    return require_well_formed(&answer, err);
}

static bool handle_read(void *replicas, struct peer_request *request, struct error *err) {
    struct shard_site site;
    if (!take_site(replicas, &request->body, &site, err))
        return false;
    uint64_t file = cursor_fixed(&request->body, 8);
    struct drive_read read = {0};
    size_t len = 0;
    for (; read.count < DRIVE_RANGES_MAX && cursor_has_more(&request->body); read.count++) {
        read.ranges[read.count].offset =
            cursor_at_most(&request->body, 2 * (uint64_t)EXTENT_BYTES_MAX);
        len += read.ranges[read.count].len = cursor_at_most(&request->body, SHARD_READ_BYTES_MAX);
    }
    if (!peer_request_check(request, err))
        return false;
    char *next = g_string_set_size(request->answer, len)->str;
    for (size_t i = 0; i < read.count; next += read.ranges[i++].len)
        read.ranges[i].out = next;
    drive_read_begin(&read, site.local, extent_file_name(file).text);
    if (!drive_read_end(&read, err)) {
        g_string_truncate(request->answer, 0);
        return err->code == ERR_CORRUPT;
    }
    codec_put_varint(request->answer, read.is_whole);
    return true;
}

static void suspect_here(struct replicas *replicas, uint64_t extent) {
    replicas->repair_requests += extent_store_suspect(replicas->extents, extent);
}

static bool check_blocks(struct drive *drive, const struct extent_label *label, uint32_t offset,
                         uint32_t len, bool *is_intact, struct error *err) {
    size_t first = offset / SHARD_BLOCK_BYTES;
    size_t count = shard_block_count(offset + len) - first;
    size_t start = first * SHARD_BLOCK_BYTES;
    size_t size = MIN(count * SHARD_BLOCK_BYTES, label->shard_size - start);
    g_autofree char *buffer = g_malloc(size + count * BLOCK_CRC_BYTES);
    struct drive_read read = {
        {{LABEL_BYTES + start, buffer, size},
         {shard_crc_offset(label->shard_size, first), buffer + size, count * BLOCK_CRC_BYTES}},
        .count = 2};
    drive_read_begin(&read, drive, extent_file_name(label->id).text);
    *is_intact = drive_read_end(&read, err);
    if (!*is_intact)
        return err->code == ERR_CORRUPT;
    for (size_t i = 0; i < count; i++)
        *is_intact &=
            shard_block_is_intact(label->id, first, slice_at(buffer, size), buffer + size, i);
    return true;
}

static GString *begin_check(struct shard_site site, enum check_kind kind) {
    GString *body = g_string_new(NULL);
    codec_put_fixed(body, site.drive, 8);
    codec_put_varint(body, kind);
    return body;
}

static bool send_check(struct replicas *replicas, struct shard_site site, const GString *body) {
    AUTO_CALL call = {0};
    struct cursor answer;
    struct error ignored;
    return shard_site_require(site, &ignored) &&
           begin_call(replicas, &call, site.node, CALL_CHECK_SHARD, body, &ignored) &&
           call_next(&call, &answer, &ignored) && cursor_at_most(&answer, 1);
}

bool shard_rpc_is_intact(struct replicas *replicas, struct shard_site site,
                         const struct extent_label *label, uint32_t crc, uint32_t offset,
                         uint32_t len) {
    if (!site.local) {
        g_autoptr(GString) body = begin_check(site, CHECK_NOW);
        extent_label_put(body, label);
        codec_put_fixed(body, crc, 4);
        codec_put_varint(body, offset);
        codec_put_varint(body, len);
        return send_check(replicas, site, body);
    }
    bool is_intact;
    struct error ignored;
    if (!(len ? check_blocks(site.local, label, offset, len, &is_intact, &ignored)
              : shard_job_check(site.local, label, crc, &is_intact, &ignored)))
        return false;
    if (!is_intact)
        suspect_here(replicas, extent_id_of_file(label->id));
    return is_intact && drive_is_sound(site.local);
}

void shard_rpc_report(struct replicas *replicas, struct shard_site site, uint64_t extent) {
    suspect_here(replicas, extent);
    if (site.local)
        return;
    g_autoptr(GString) body = begin_check(site, CHECK_LATER);
    codec_put_fixed(body, extent, 8);
    send_check(replicas, site, body);
}

static bool handle_check(void *replicas, struct peer_request *request, struct error *err) {
    struct shard_site site;
    struct cursor *body = &request->body;
    if (!take_site(replicas, body, &site, err))
        return false;
    if (cursor_at_most(body, CHECK_LATER) == CHECK_LATER) {
        suspect_here(replicas, cursor_fixed(body, 8));
        return peer_request_check(request, err);
    }
    struct extent_label label;
    body->failed |= !extent_label_take(body, &label);
    uint32_t crc = (uint32_t)cursor_fixed(body, 4);
    uint32_t offset = (uint32_t)cursor_at_most(body, label.shard_size);
    uint32_t len = (uint32_t)cursor_at_most(body, label.shard_size - MIN(offset, label.shard_size));
    if (!peer_request_check(request, err))
        return false;
    codec_put_varint(request->answer,
                     shard_rpc_is_intact(replicas, site, &label, crc, offset, len));
    return true;
}

static bool find_here(struct replicas *replicas, uint64_t extent, GArray *out) {
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(struct local_shard));
    struct error ignored;
    bool has_searched_all = shard_job_find(replicas->drives, extent, files, &ignored);
    bool is_suspect = extent_store_is_suspect(replicas->extents, extent);
    for (size_t i = 0; i < files->len; i++) {
        const struct local_shard *file = &g_array_index(files, struct local_shard, i);
        struct found_shard found = {file->drive->id, file->id - extent,
                                    file->info.is_complete && !is_suspect};
        g_array_append_val(out, found);
    }
    return has_searched_all;
}

bool shard_rpc_find(struct replicas *replicas, uint64_t node, uint64_t extent, GArray *out) {
    if (node == cluster_node_id(replicas->cluster))
        return find_here(replicas, extent, out);
    g_autoptr(GString) body = g_string_new(NULL);
    codec_put_fixed(body, extent, 8);
    AUTO_CALL call = {0};
    struct cursor answer;
    struct error ignored;
    if (!begin_call(replicas, &call, node, CALL_FIND_SHARDS, body, &ignored) ||
        !call_next(&call, &answer, &ignored))
        return false;
    bool has_searched_all = cursor_at_most(&answer, 1);
    while (cursor_has_more(&answer)) {
        struct found_shard found = {.drive = cursor_fixed(&answer, 8)};
        found.index = cursor_at_most(&answer, SHARDS_MAX - 1);
        found.seems_whole = cursor_at_most(&answer, 1);
        if (!answer.failed)
            g_array_append_val(out, found);
    }
    return has_searched_all && cursor_done(&answer);
}

static bool handle_find(void *replicas, struct peer_request *request, struct error *err) {
    uint64_t extent = extent_id_of_file(cursor_fixed(&request->body, 8));
    if (!peer_request_check(request, err))
        return false;
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(struct found_shard));
    codec_put_varint(request->answer, find_here(replicas, extent, files));
    for (size_t i = 0; i < files->len; i++) {
        const struct found_shard *found = &g_array_index(files, struct found_shard, i);
        codec_put_fixed(request->answer, found->drive, 8);
        codec_put_varint(request->answer, found->index);
        codec_put_varint(request->answer, found->seems_whole);
    }
    return true;
}

void shard_rpc_serve(struct replicas *replicas) {
    struct peers *peers = cluster_peers(replicas->cluster);
    peers_handle(peers, CALL_ANCHOR_SHARD, handle_anchor, replicas);
    peers_handle(peers, CALL_READ_SHARD, handle_read, replicas);
    peers_handle(peers, CALL_CHECK_SHARD, handle_check, replicas);
    peers_handle(peers, CALL_FIND_SHARDS, handle_find, replicas);
}
