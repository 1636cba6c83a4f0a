#include "src/pack/lost_records.h"

#include <errno.h>
#include <sys/stat.h>

#include "src/base/log.h"
#include "src/pack/pack.h"

static bool set_mark(struct index *index, const struct sha256 *sha, struct pack_range range,
                     bool is_damaged, bool *has_changed, struct error *err) {
    struct index_edit *edit = index_edit_begin(index);
    struct indexed_chunk *row = index_edit_row(edit, sha, err);
    bool has_row = row != NULL;
    *has_changed =
        has_row && pack_range_equal(row->pack_range, range) && row->is_damaged != is_damaged;
    if (!*has_changed) {
        index_edit_abort(edit);
        return has_row;
    }
    row->is_damaged = is_damaged;
    index_edit_commit(edit);
    return true;
}

bool lost_records_mark(struct index *index, const struct sha256 *sha, struct pack_range range,
                       bool *is_new, struct error *err) {
    return set_mark(index, sha, range, true, is_new, err);
}

bool lost_records_unmark(struct index *index, const struct sha256 *sha, struct pack_range range,
                         struct error *err) {
    bool has_changed;
    return set_mark(index, sha, range, false, &has_changed, err);
}

static bool check_pack(struct index *index, const char *folder, uint32_t pack, struct error *err) {
    g_autofree char *path = pack_path(folder, pack);
    struct stat status = {0};
    uint64_t seen_bytes;
    if (stat(path, &status) != 0 && errno != ENOENT)
        return error_errno(err, "measure %s", path);
    if (!index_seen_bytes(index, pack, &seen_bytes, err))
        return false;
    if ((uint64_t)status.st_size >= seen_bytes)
        return true;
    AUTO_PACK_RANGE_WALK walk = {0};
    pack_range_walk_open(&walk, index, pack, 0);
    size_t lost = 0;
    struct pack_range range;
    for (struct sha256 sha; pack_range_walk_next(&walk, &range, &sha);) {
        bool is_lost = (off_t)range.offset + range.length > status.st_size;
        bool is_new;
        if (is_lost && !lost_records_mark(index, &sha, range, &is_new, err))
            return false;
        lost += is_lost;
    }
    if (lost)
        log_error("%s is missing or cut short: this node lacks %zu of its chunks", path, lost);
    return pack_range_walk_status(&walk, err);
}

bool lost_records_find(struct mirror_table *table, struct error *err) {
    g_autoptr(GArray) packs = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    if (!index_list_packs(table->index, packs, err))
        return false;
    for (size_t i = 0; i < packs->len; i++) {
        uint32_t pack = g_array_index(packs, uint32_t, i);
        /* A pack without a row of mirrors was written to the built-in drive. */
        if (!mirror_table_get(table, pack).pack)
            mirror_table_add(
                table, pack,
                (struct mirror_masks){BUILT_IN_BIT, BUILT_IN_BIT, .whole = BUILT_IN_BIT});
        if (mirror_table_get(table, pack).on.present == BUILT_IN_BIT &&
            !check_pack(table->index, drive_set_built_in(table->drives)->packs, pack, err))
            return false;
    }
    return true;
}
