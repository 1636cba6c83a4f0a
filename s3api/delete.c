#include "s3api/body.h"
#include "s3api/handlers.h"
#include "s3api/xml_write.h"
#include "src/base/log.h"

enum {
    BATCH_KEYS_MAX = 1000
};

bool handle_delete_object(struct request *request, struct error *err) {
    struct object_deletion deletion = {.name = request->name};
    return request_conditions(request, "", &deletion.conditions, err) &&
           object_delete(request->objects, deletion, err) && reply_status(request, 204);
}

/* One <Object> of a batch. */
struct entry {
    struct object_deletion deletion;
    struct slice version_id;
    const struct task *task; /* NULL if it was refused. */
    struct error refusal;
};

static bool check_entry(const struct xml_node *node, const struct entry *entry, struct error *err) {
    if (xml_value(node, "Size").len || xml_value(node, "LastModifiedTime").len)
        return error_explain(err, ERR_NOT_IMPLEMENTED, "Only ETag is supported as a condition.");
    return check_version_id(entry->version_id, err);
}

static bool read_entry(const struct request *request, const struct xml_node *node,
                       struct entry *out, struct error *err) {
    /* Not trimmed: blanks are part of a key. */
    const struct xml_node *key = xml_find(node->first_child, "Key");
    if (!key || !key->text.len || xml_count(node, "Key") > 1)
        return error_explain(err, ERR_MALFORMED_XML, "Each <Object> needs one <Key>.");
    out->deletion.name = (struct object_name){request->name.bucket, key->text};
    out->deletion.conditions.if_match = xml_value(node, "ETag");
    struct slice version_id = xml_value(node, "VersionId");
    out->version_id = version_id.len ? version_id : NO_SLICE;
    /* The reply repeats both, so neither may be of any length. */
    if (version_id.len > KEY_BYTES_MAX)
        return check_version_id(version_id, err);
    return check_key(key->text, err);
}

static void write_entry(const struct request *request, GString *out, const struct entry *entry,
                        bool quiet) {
    bool deleted = entry->task && entry->task->succeeded;
    if (deleted && quiet)
        return;
    const char *element = deleted ? "Deleted" : "Error";
    xml_open(out, element);
    xml_slice(out, "Key", entry->deletion.name.key);
    if (entry->version_id.ptr)
        xml_slice(out, "VersionId", entry->version_id);
    if (!deleted) {
        const struct error *err = entry->task ? &entry->task->err : &entry->refusal;
        xml_text(out, "Code", error_name(err));
        xml_text(out, "Message", error_message(err));
        if (entry->task && error_status(err) >= 500)
            log_error("request %s: delete an object: %s", request->exchange->id, err->cause);
    }
    xml_close(out, element);
}

bool handle_delete_objects(struct request *request, struct error *err) {
    struct bucket bucket;
    const struct xml_node *root;
    if (!bucket_read(request->objects, request->name.bucket, request->arena, &bucket, err) ||
        !body_parse(request, "Delete", &root, err))
        return false;
    size_t count = xml_count(root, "Object");
    if (count < 1 || count > BATCH_KEYS_MAX)
        return error_explain(err, ERR_MALFORMED_XML, "A batch deletes 1 to %d objects.",
                             BATCH_KEYS_MAX);
    struct entry *entries = arena_new(request->arena, struct entry, count);
    struct task *tasks = arena_new(request->arena, struct task, count);
    size_t task_count = 0;
    struct entry *entry = entries;
    xml_for_each(node, root, "Object") {
        if (!read_entry(request, node, entry, err))
            return false;
        if (check_entry(node, entry, &entry->refusal)) {
            tasks[task_count].context = &entry->deletion;
            entry->task = &tasks[task_count++];
        }
        entry++;
    }
    object_delete_each(request->objects, tasks, task_count);

    struct slice quiet = xml_value(root, "Quiet");
    GString *out = reply_xml(request, "DeleteResult");
    for (size_t i = 0; i < count; i++)
        write_entry(request, out, &entries[i],
                    slice_is_any_case(quiet, "true") || slice_is(quiet, "1"));
    xml_close(out, "DeleteResult");
    return true;
}
