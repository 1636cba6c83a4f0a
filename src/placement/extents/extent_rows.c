#include "src/placement/extents/extent_rows.h"

#include "src/layout/protection.h"

bool extent_locate(struct snapshot *snapshot, const struct sha256 *sha, struct stack_record *out,
                   struct error *err) {
    struct count_record count;
    *out = (struct stack_record){0};
    return rows_read_count(snapshot, sha, &count, NULL, err) &&
           (!count.home.stack || rows_read_stack(snapshot, count.home.stack, out, err));
}

bool extent_row_get(struct snapshot *snapshot, uint64_t id, struct arena *arena,
                    struct extent_row *out, struct error *err) {
    struct row row;
    if (!row_get(snapshot, key_by_id(arena, FAMILY_EXTENT, id), arena, &row, err))
        return false;
    *out = (struct extent_row){.id = row.value.ptr ? id : 0};
    return !row.value.ptr || extent_record_decode(row.value, &out->record, err);
}

bool extent_row_next(struct snapshot *snapshot, uint64_t after, struct arena *arena,
                     struct extent_row *out, struct error *err) {
    g_autoptr(scan_t) scan =
        scan_open(snapshot, key_after(arena, key_by_id(arena, FAMILY_EXTENT, after)),
                  key_prefix_end(arena, family_prefix(FAMILY_EXTENT)));
    struct slice key;
    struct row row;
    *out = (struct extent_row){0};
    if (!row_next(scan, &key, &row))
        return scan_status(scan, err);
    out->id = key_id(FAMILY_EXTENT, key);
    return extent_record_decode(arena_copy(arena, row.value), &out->record, err);
}

bool extent_row_next_now(const struct replicas *replicas, uint64_t after, struct arena *arena,
                         struct extent_row *out, struct error *err) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(replicas->cluster);
    while (!extent_row_next(snapshot, after, arena, out, err)) {
        if (!out->id)
            return false;
        after = out->id;
    }
    return true;
}

bool extent_row_list_stacks(struct snapshot *snapshot, const struct extent_row *extent,
                            GArray **out, struct error *err) {
    *out = g_array_new(FALSE, FALSE, sizeof(struct stack_row));
    for (struct cursor ids = {.rest = extent->record.stack_ids}; cursor_has_more(&ids);) {
        AUTO_ARENA arena = {0};
        struct stack_row stack = {.id = cursor_fixed(&ids, 8)};
        struct row row;
        if (!row_get(snapshot, key_by_id(&arena, FAMILY_STACK, stack.id), &arena, &row, err) ||
            (row.value.ptr && !stack_record_decode(row.value, &stack.record, err)))
            return false;
        if (stack.record.place.extent == extent->id)
            g_array_append_val(*out, stack);
    }
    return true;
}

uint64_t extent_row_count_chunks(struct snapshot *snapshot, const struct extent_row *extent) {
    g_autoptr(GArray) stacks = NULL;
    struct error ignored;
    uint64_t chunks = 0;
    if (!extent_row_list_stacks(snapshot, extent, &stacks, &ignored))
        return 1;
    for (size_t i = 0; i < stacks->len; i++) {
        const struct stack_record *stack = &g_array_index(stacks, struct stack_row, i).record;
        chunks += stack->chunks - stack->dead_chunks;
    }
    return MAX(chunks, 1);
}

bool extent_is_own(const struct replicas *replicas, const struct roster *roster, uint64_t id) {
    struct sha256 name = {0};
    struct ranking ranking;
    codec_store(name.bytes, id, sizeof id);
    placement_rank(roster, &name, &ranking);
    member_mask own = replicas_own_bit(replicas, roster);
    return own && ranking_first(&ranking, 1, replicas_find_down(replicas, roster)) == own;
}

bool extent_is_protected(struct replicas *replicas, const struct extent_row *extent) {
    AUTO_ROSTER roster = cluster_roster(replicas->cluster);
    g_autofree struct topology *topology = replicas_topology(replicas, roster);
    struct protection have = protection_of(topology, &extent->record.layout);
    return have.drives >= protection_promised(topology).drives &&
           protection_covers(have, protection_reachable(topology)) &&
           !extent_store_is_suspect(replicas->extents, extent->id);
}
