#include "src/node/member_progress.h"

#include "keys/schema/value.h"
#include "src/base/io/file.h"

static char *marks_path(const struct member_progress *marks) {
    return g_build_filename(marks->folder->path, "members", NULL);
}

/* The file holds the cluster's id, and then each member's id and mark. */
static void load(struct member_progress *marks) {
    g_autofree char *path = marks_path(marks);
    AUTO_ARENA arena = {0};
    struct slice content;
    struct error ignored;
    if (!file_load(path, &arena, &content, &ignored))
        return;
    struct cursor cursor = value_open(content);
    if (cursor_varint(&cursor) != marks->folder->cluster_id)
        return;
    size_t count = 0;
    for (; count < MEMBERS_MAX && cursor_has_more(&cursor); count++) {
        marks->list[count].id = cursor_varint(&cursor);
        marks->list[count].mark.starts = cursor_varint(&cursor);
        marks->list[count].mark.log_index = cursor_varint(&cursor);
    }
    marks->count = cursor_done(&cursor) ? count : 0;
}

static struct progress_mark stored_mark(const struct member_progress *marks, uint64_t id) {
    for (size_t i = 0; i < marks->count; i++)
        if (marks->list[i].id == id)
            return marks->list[i].mark;
    return (struct progress_mark){0};
}

static struct progress_mark current_mark(const struct member_progress *marks, uint64_t id) {
    struct progress_mark stored = stored_mark(marks, id);
    struct peer_status status = peers_status(cluster_peers(marks->cluster), id);
    return (struct progress_mark){MAX(stored.starts, status.gauges[GAUGE_STARTS]),
                                  MAX(stored.log_index, status.gauges[GAUGE_APPLIED_INDEX])};
}

static bool handle_mark(void *context, struct peer_request *request, struct error *err) {
    struct member_progress *marks = context;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&marks->lock);
    struct progress_mark mark = current_mark(marks, request->from);
    codec_put_varint(request->answer, mark.starts);
    codec_put_varint(request->answer, mark.log_index);
    return peer_request_check(request, err);
}

void member_progress_open(struct member_progress *marks, const struct data_folder *folder,
                          struct cluster *cluster) {
    marks->folder = folder;
    marks->cluster = cluster;
    load(marks);
    peers_handle(cluster_peers(cluster), CALL_PROGRESS, handle_mark, marks);
}

/* Returns the file's new content, or an absent slice if the file is current. */
static struct slice update(struct member_progress *marks, struct arena *arena) {
    AUTO_ROSTER roster = cluster_roster(marks->cluster);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&marks->lock);
    struct member_progress before = *marks;
    GString *value = value_begin();
    codec_put_varint(value, marks->folder->cluster_id);
    marks->count = 0;
    for (size_t i = 0; i < roster->count; i++) {
        uint64_t id = roster->members[i].id;
        if (id == marks->folder->node_id)
            continue;
        struct progress_mark old = stored_mark(&before, id);
        struct progress_mark mark = current_mark(&before, id);
        marks->is_unsaved |= mark.starts > old.starts || mark.log_index > old.log_index;
        marks->list[marks->count].id = id;
        marks->list[marks->count++].mark = mark;
        codec_put_varint(value, id);
        codec_put_varint(value, mark.starts);
        codec_put_varint(value, mark.log_index);
    }
    struct slice content = arena_take(arena, value);
    return marks->is_unsaved ? content : NO_SLICE;
}

bool member_progress_save(struct member_progress *marks, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autofree char *path = marks_path(marks);
    struct slice content = update(marks, &arena);
    if (content.ptr && !file_replace(path, content, err))
        return false;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&marks->lock);
    marks->is_unsaved = false;
    return true;
}

bool member_progress_ask(struct peers *peers, const char *address, uint64_t *node_id,
                         struct progress_mark *out, struct error *err) {
    AUTO_ARENA arena = {0};
    struct cursor answer = {0};
    if (!peers_ask_progress(peers, address, &arena, node_id, &answer.rest, err))
        return false;
    out->starts = cursor_varint(&answer);
    out->log_index = cursor_varint(&answer);
    return true;
}
