#include "src/admin/reports/disk_report.h"

#include "keys/schema/hlc.h"
#include "src/admin/reports/fields.h"

static json_t *describe_grace_end(const struct node_parts *node, uint64_t queued_ts) {
    return json_date(queued_ts ? hlc_to_ms(queued_ts) + gc_collector(node->gc)->grace_ms : 0);
}

json_t *disk_report(const struct node_parts *node) {
    struct disk_usage usage;
    struct error err;
    if (!disk_usage_measure(node->disk_usage_cache, node->objects->replicas, &usage, &err)) {
        g_autofree char *reason = g_utf8_make_valid(err.cause, -1);
        return json_pack("{ss}", "error", reason);
    }
    json_t *parts = json_object();
    for (size_t part = 0; part < DISK_PARTS; part++) {
        g_autofree char *name = g_strconcat(disk_part_names[part], "_bytes", NULL);
        set_number(parts, name, usage.part_bytes[part]);
    }
    const struct chunk_usage *chunks = &usage.chunk_usage;
    json_t *disk =
        json_pack("{sI so}", "total_bytes", (json_int_t)usage.total_bytes, "parts", parts);
    json_object_set_new(disk, "grace_ends_from", describe_grace_end(node, chunks->first_queued_ts));
    json_object_set_new(disk, "grace_ends_by", describe_grace_end(node, chunks->last_queued_ts));
    set_number(disk, "saved_by_deduplication_bytes", chunks->savings.deduplication_bytes);
    set_number(disk, "saved_by_similarity_bytes", chunks->savings.similarity_bytes);
    set_number(disk, "saved_by_compression_bytes", chunks->savings.compression_bytes);
    json_object_set_new(disk, "sampled", json_boolean(chunks->is_sampled));
    json_object_set_new(disk, "chunks_sorted", json_date(usage.chunks_measured_at_ms));
    return disk;
}
