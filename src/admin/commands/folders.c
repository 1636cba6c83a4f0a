/* folders.c serves `talus admin du`, which reports the size of a folder in a bucket. */
#include "src/projector/folders.h"

#include <inttypes.h>

#include "src/admin/handlers.h"
#include "src/admin/reports/fields.h"

static void add_summary(json_t *out, const struct folder_entry *entry) {
    const struct folder_summary *summary = &entry->summary;
    set_number(out, "objects", summary->objects);
    set_number(out, "bytes", summary->bytes);
    json_t *digest = entry->has_digest ? json_sprintf("%016" PRIx64 "%016" PRIx64,
                                                      summary->digest[0], summary->digest[1])
                                       : json_null();
    json_object_set_new(out, "digest", digest);
}

static json_t *describe(const struct folder_query *query, const struct folder_report *report) {
    json_t *out = json_pack("{so ss%}", "bucket", json_text(query->bucket), "prefix",
                            query->path.ptr, query->path.len);
    add_summary(out, &report->total);
    if (report->missing_changes)
        set_number(out, "missing_changes", report->missing_changes);
    json_t *children = json_array();
    for (size_t i = 0; i < report->child_count; i++) {
        json_t *child = json_pack("{so}", "name", json_text(report->children[i].name));
        add_summary(child, &report->children[i]);
        json_array_append_new(children, child);
    }
    json_object_set_new(out, "folders", children);
    json_object_set_new(out, "more_folders", json_boolean(report->has_more_children));
    return out;
}

bool admin_du(const struct admin_call *call, struct error *err) {
    struct http_request *http = &call->exchange->request;
    if (!slice_is_utf8(call->name))
        return error_explain(err, ERR_INVALID_ARGUMENT, "A folder's name is UTF-8 text.");
    struct folder_query query = {.path = call->name, .first_child = http_query(http, "from")};
    if (query.path.ptr[query.path.len - 1] != '/')
        query.path = arena_join(&http->arena, query.path, SLICE("/"));
    query.bucket = slice_split(&query.path, '/');
    struct folder_report report;
    return folders_report(call->node->objects, &query, &http->arena, &report, err) &&
           call_reply(call, describe(&query, &report));
}
