#include "src/projector/replication_queue.h"

#include "keys/records/remote/replication_record.h"

bool replication_queue_take_change(struct projection *projection,
                                   const struct change_record *change, struct error *err) {
    if (!change->fate)
        return true;
    struct slice key =
        task_key(projection->arena, change->bucket_scope, change->key, change->place);
    struct slice value;
    struct task_record old = {.queued_ms = projection->committed_ms};
    if (!projection_get(projection, key, &value, err) ||
        (value.ptr && !task_record_decode(value, &old, err)))
        return false;
    /* An upload that is open at the remote has to be aborted first. */
    if (change->fate == VERSION_REMOVED && !old.uploads.len)
        return !value.ptr || projection_delete(projection, key, err);
    /* The change may have ended the cause of earlier failures. */
    struct task_record task = {old.queued_ms, .uploads = old.uploads};
    return projection_set(projection, key, task_record_encode(projection->arena, &task), err);
}
