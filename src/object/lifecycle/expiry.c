#include "src/object/lifecycle/expiry.h"

#include "src/object/lifecycle/expiry_removal.h"

/* Moves *position on, and keeps its key in the arena. */
static bool run_page(const struct expiry *expiry, const struct bucket *bucket, struct arena *arena,
                     struct lifecycle_position *position, struct error *err) {
    AUTO_EXPIRY_PAGE page = {0};
    if (!expiry_require_running(expiry, err) ||
        !expiry_page_read(expiry->objects, bucket, position, expiry->page_rows, &page, err) ||
        !expiry_remove(expiry, &page, err) ||
        !lifecycle_save_position(expiry->objects, &page.bucket, &page.end, err))
        return false;
    arena_release(arena);
    *position = page.end;
    position->key = arena_copy(arena, page.end.key);
    return true;
}

static bool find_start(const struct objects *objects, const struct bucket *bucket,
                       struct arena *arena, struct lifecycle_position *out, struct error *err) {
    g_autoptr(snapshot_t) snapshot = NULL;
    return cluster_read(objects->cluster, &snapshot, err) &&
           lifecycle_read_position(snapshot, bucket, arena, out, err);
}

bool expiry_run(const struct expiry *expiry, const struct bucket *bucket, struct error *err) {
    AUTO_ARENA arena = {0};
    struct lifecycle_position position;
    if (!find_start(expiry->objects, bucket, &arena, &position, err))
        return false;
    while (position.stage != STAGE_DONE)
        if (!run_page(expiry, bucket, &arena, &position, err))
            return err->code == ERR_NO_SUCH_BUCKET;
    return true;
}
