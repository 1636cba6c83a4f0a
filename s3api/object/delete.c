/* delete.c holds the handlers of DeleteObject and DeleteObjects. */
#include "s3api/auth/authorize.h"
#include "s3api/core/body.h"
#include "s3api/core/handlers.h"
#include "s3api/object/object_lock.h"
#include "s3api/xml/xml_write.h"
#include "src/base/log.h"

enum {
    BATCH_KEYS_MAX = 1000
};

/* One deletion: a DeleteObject, or one <Object> of a DeleteObjects. */
struct entry {
    struct request *request;
    struct object_deletion deletion;
    struct slice version_text;
    struct version_id version;
    const struct task *task; /* NULL if the entry was refused, with the reason in `refusal`. */
    struct error refusal;
};

static bool read_exact_conditions(struct slice size, struct slice time, struct conditions *out,
                                  struct error *err) {
    struct since *at = &out->if_modified_at;
    out->has_size = size.len > 0;
    at->given = time.len > 0;
    if (out->has_size && !slice_to_number(size, 10, &out->if_size))
        return error_explain(err, ERR_INVALID_ARGUMENT, "The size to match is not a number.");
    return !at->given || date_parse_http(time, &at->unix_ms) ||
           date_parse_iso(time, &at->unix_ms) ||
           error_explain(err, ERR_INVALID_ARGUMENT, "The time to match is not a date.");
}

static bool check_entry(struct decision *decision G_GNUC_UNUSED,
                        const struct bucket *bucket G_GNUC_UNUSED, const struct head *version,
                        void *context, struct error *err) {
    const struct entry *entry = context;
    return !conditions_test_metadata(&entry->deletion.conditions) ||
           authorize_comparison(entry->request, &entry->deletion.name, version, err);
}

static void begin_entry(struct request *request, struct entry *out) {
    out->request = request;
    out->deletion =
        (struct object_deletion){request->objects, request->name, .check = check_entry,
                                 .context = out, .cause = request_cause(request, EVENT_DELETE)};
}

bool handle_delete_object(struct request *request, struct error *err) {
    struct entry entry;
    begin_entry(request, &entry);
    struct object_deletion *deletion = &entry.deletion;
    deletion->bypasses_governance = object_lock_is_bypassed(request, &request->name);
    if (!request_conditions(request, "", &deletion->conditions, err) ||
        !read_exact_conditions(request_header(request, "x-amz-if-match-size"),
                               request_header(request, "x-amz-if-match-last-modified-time"),
                               &deletion->conditions, err) ||
        !object_delete(deletion, err))
        return false;
    if (deletion->is_marker)
        reply_header(request->exchange, "x-amz-delete-marker", "true");
    if (deletion->is_marker || request->name.version)
        reply_header(
            request->exchange, "x-amz-version-id",
            version_id_text(deletion->is_marker ? deletion->marker : request->version).text);
    return reply_status(request, 204);
}

static bool admit_entry(struct request *request, const struct xml_node *node, struct entry *entry,
                        struct error *err) {
    struct object_deletion *deletion = &entry->deletion;
    struct object_name *name = &deletion->name;
    if (!read_version_id(entry->version_text, &entry->version, &name->version, err))
        return false;
    enum action action = action_on_version(ACTION_DELETE_OBJECT, name->version != NULL);
    deletion->bypasses_governance = object_lock_is_bypassed(request, name);
    deletion->conditions.if_match = xml_value(node, "ETag");
    return authorize_named(request, action, name, err) &&
           read_exact_conditions(xml_value(node, "Size"), xml_value(node, "LastModifiedTime"),
                                 &deletion->conditions, err);
}

static bool read_entry(struct request *request, const struct xml_node *node, struct entry *out,
                       struct error *err) {
    if (!xml_require_shape(node, "Key! VersionId ETag Size LastModifiedTime", err) ||
        !xml_require_leaves(node, err))
        return false;
    /* The key is not trimmed, because blanks are part of it. */
    const struct xml_node *key = xml_find(node->first_child, "Key");
    if (!key->text.len)
        return error_explain(err, ERR_MALFORMED_XML, "A <Key> is empty.");
    begin_entry(request, out);
    out->deletion.name.key = key->text;
    struct slice version_text = xml_value(node, "VersionId");
    out->version_text = version_text.len ? version_text : NO_SLICE;
    /* The reply repeats the key and the version id, so both lengths must be bounded. */
    if (version_text.len > KEY_BYTES_MAX)
        return error_explain(err, ERR_INVALID_ARGUMENT, "Invalid version id specified.");
    return check_key(key->text, err);
}

static bool read_quiet(const struct xml_node *root, bool *out, struct error *err) {
    struct slice text = xml_value(root, "Quiet");
    *out = slice_is_any_case(text, "true") || slice_is(text, "1");
    return *out || !text.len || slice_is_any_case(text, "false") || slice_is(text, "0") ||
           error_explain(err, ERR_MALFORMED_XML, "<Quiet> is true or false.");
}

static void write_entry(const struct request *request, GString *out, const struct entry *entry,
                        bool quiet) {
    bool deleted = entry->task && entry->task->succeeded;
    if (deleted && quiet)
        return;
    const char *element = deleted ? "Deleted" : "Error";
    xml_open(out, element);
    xml_slice(out, "Key", entry->deletion.name.key);
    if (entry->version_text.ptr)
        xml_slice(out, "VersionId", entry->version_text);
    if (deleted && entry->deletion.is_marker) {
        xml_bool(out, "DeleteMarker", true);
        xml_text(out, "DeleteMarkerVersionId", version_id_text(entry->deletion.marker).text);
    }
    if (!deleted) {
        const struct error *err = entry->task ? &entry->task->err : &entry->refusal;
        xml_text(out, "Code", error_name(err));
        xml_text(out, "Message", error_message(err));
        if (entry->task && error_status(err) >= 500)
            log_request_error(request->exchange->id, "delete an object: %s", err->cause);
    }
    xml_close(out, element);
}

bool handle_delete_objects(struct request *request, struct error *err) {
    const struct xml_node *root;
    bool quiet;
    if (!body_parse(request, "Delete", &root, err) ||
        !xml_require_shape(root, "Object* Quiet", err) || !read_quiet(root, &quiet, err))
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
        if (admit_entry(request, node, entry, &entry->refusal)) {
            tasks[task_count].context = &entry->deletion;
            entry->task = &tasks[task_count++];
        }
        entry++;
    }
    object_delete_each(request->objects, tasks, task_count);

    GString *out = reply_xml(request, "DeleteResult");
    for (size_t i = 0; i < count; i++)
        write_entry(request, out, &entries[i], quiet);
    xml_close(out, "DeleteResult");
    return true;
}
