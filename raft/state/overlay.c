#include "raft/state/overlay.h"

#include "src/base/log.h"

struct cell {
    struct slice key;
    struct row stored; /* Valid once `loaded`. A plain put needs no read. */
    bool loaded;
    struct row changed; /* Valid while `dirty`. */
    bool dirty;
    size_t seen_len; /* See overlay_delete. */
};

struct undo {
    struct cell *cell;
    struct row changed;
    bool dirty;
};

struct overlay {
    struct store *store;
    struct arena arena;
    GTree *cells;
    GArray *undos;
    bool has_doubt;
};

struct overlay *overlay_new(struct store *store) {
    struct overlay *overlay = g_new0(struct overlay, 1);
    overlay->store = store;
    overlay->cells = g_tree_new(slice_compare_at);
    overlay->undos = g_array_new(FALSE, FALSE, sizeof(struct undo));
    return overlay;
}

void overlay_free(struct overlay *overlay) {
    g_array_unref(overlay->undos);
    g_tree_unref(overlay->cells);
    arena_release(&overlay->arena);
    g_free(overlay);
}

struct arena *overlay_arena(struct overlay *overlay) {
    return &overlay->arena;
}

static struct cell *find_cell(struct overlay *overlay, struct slice key) {
    struct cell *cell = g_tree_lookup(overlay->cells, &key);
    if (!cell) {
        cell = arena_new(&overlay->arena, struct cell, 1);
        cell->key = arena_copy(&overlay->arena, key);
        g_tree_insert(overlay->cells, &cell->key, cell);
    }
    return cell;
}

static struct row stored_row(struct overlay *overlay, struct cell *cell) {
    struct error err;
    if (!cell->loaded &&
        !row_get(store_latest(overlay->store), cell->key, &overlay->arena, &cell->stored, &err))
        log_fatal("apply a transaction: %s", err.cause);
    cell->loaded = true;
    return cell->stored;
}

struct row overlay_get(struct overlay *overlay, struct slice key) {
    struct cell *cell = find_cell(overlay, key);
    return cell->dirty ? cell->changed : stored_row(overlay, cell);
}

static void change_cell(struct overlay *overlay, struct cell *cell, struct row row) {
    struct undo undo = {cell, cell->changed, cell->dirty};
    g_array_append_val(overlay->undos, undo);
    cell->changed = row;
    cell->dirty = true;
}

void overlay_put(struct overlay *overlay, struct slice key, struct row row) {
    change_cell(overlay, find_cell(overlay, key), row);
}

void overlay_delete(struct overlay *overlay, struct slice key, size_t seen_len) {
    struct cell *cell = find_cell(overlay, key);
    cell->seen_len = seen_len;
    change_cell(overlay, cell, (struct row){NO_SLICE, VERSIONSTAMP_ABSENT});
}

void overlay_keep(struct overlay *overlay) {
    g_array_set_size(overlay->undos, 0);
}

void overlay_undo(struct overlay *overlay) {
    for (size_t i = overlay->undos->len; i > 0; i--) {
        struct undo undo = g_array_index(overlay->undos, struct undo, i - 1);
        undo.cell->changed = undo.changed;
        undo.cell->dirty = undo.dirty;
    }
    overlay_keep(overlay);
}

void overlay_note_doubt(struct overlay *overlay) {
    overlay->has_doubt = true;
}

bool overlay_has_doubt(const struct overlay *overlay) {
    return overlay->has_doubt;
}

static void write_cell(struct overlay *overlay, struct cell *cell, struct batch *batch,
                       struct progress *progress) {
    bool exists = cell->changed.value.ptr != NULL;
    if (exists)
        batch_put(batch, cell->key, row_encode(&overlay->arena, cell->changed));
    else if (cell->seen_len)
        batch_delete(batch, cell->key, cell->seen_len);
    else if (stored_row(overlay, cell).value.ptr)
        batch_delete(batch, cell->key, cell->stored.value.len);
    if (slice_starts_with(cell->key, family_prefix(FAMILY_QUEUE))) {
        progress->queue_depth += exists;
        progress->queue_depth -= stored_row(overlay, cell).value.ptr != NULL;
    }
}

void overlay_write(struct overlay *overlay, struct batch *batch, struct progress *progress) {
    for (GTreeNode *node = g_tree_node_first(overlay->cells); node; node = g_tree_node_next(node)) {
        struct cell *cell = g_tree_node_value(node);
        if (cell->dirty)
            write_cell(overlay, cell, batch, progress);
    }
}

void overlay_announce(struct overlay *overlay, struct row_watcher watcher) {
    for (GTreeNode *node = g_tree_node_first(overlay->cells); node; node = g_tree_node_next(node)) {
        const struct cell *cell = g_tree_node_value(node);
        if (cell->dirty)
            watcher.changed(watcher.context, cell->key, cell->changed);
    }
}
