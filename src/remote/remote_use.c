#include "src/remote/remote_use.h"

#include "raft/state/rows.h"

static bool read_state(struct snapshot *snapshot, struct slice value, struct arena *arena,
                       struct remote_use *use, struct error *err) {
    struct bucket bucket;
    if (!bucket_find(snapshot, use->bucket, arena, &bucket, err))
        return err->code == ERR_NO_SUCH_BUCKET;
    return !slice_equal(bucket.scope, use->bucket_scope) ||
           replication_state_decode(arena_copy(arena, value), &use->state, err);
}

bool remote_list_uses(struct snapshot *snapshot, struct arena *arena, GArray *out,
                      struct error *err) {
    g_autoptr(scan_t) scan = rows_scan(snapshot, arena, FAMILY_REPLICATION, NO_SLICE);
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct replication_name name;
        if (!replication_key_parse(arena, arena_copy(arena, key), &name, err))
            return false;
        struct remote_use use = {name.bucket, .bucket_scope = name.bucket_scope};
        if (name.kind == REPLICATION_STATE && !read_state(snapshot, row.value, arena, &use, err))
            return false;
        g_array_append_val(out, use);
        scan_seek(scan,
                  key_prefix_end(arena, key_of(arena, FAMILY_REPLICATION, name.bucket_scope)));
    }
    return scan_status(scan, err);
}
