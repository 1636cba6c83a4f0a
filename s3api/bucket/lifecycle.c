#include "s3api/bucket/lifecycle.h"

#include "s3api/bucket/lifecycle_xml.h"
#include "s3api/core/handlers.h"
#include "s3api/xml/xml_write.h"
#include "src/base/date.h"
#include "src/base/text.h"
#include "src/object/bucket_settings.h"
#include "src/object/lifecycle/expiry_subject.h"
#include "src/object/lifecycle/lifecycle_rows.h"

#define MINIMUM_HEADER "x-amz-transition-default-minimum-object-size"
#define YEAR_10000_MS ((uint64_t)253402300800000)

static const char *const minimum_names[] = {
    [MINIMUM_128K] = "all_storage_classes_128K",
    [MINIMUM_BY_CLASS] = "varies_by_storage_class",
};

static bool read_rules(struct request *request, struct arena *arena, struct lifecycle_rules *out,
                       struct error *err) {
    if (request->view.snapshot)
        return lifecycle_read_rules(request->view.snapshot, &request->bucket, arena, out, err);
    /* This node has already applied the request's write, so its local snapshot is new enough. */
    g_autoptr(snapshot_t) snapshot = cluster_peek(request->objects->cluster);
    struct bucket bucket;
    return bucket_find(snapshot, request->bucket.name, arena, &bucket, err) &&
           bucket.record.generation == request->bucket.record.generation &&
           lifecycle_read_rules(snapshot, &bucket, arena, out, err);
}

/* Returns false if no rule will ever remove the subject. out->rule_id is URL-encoded, as the
 * headers carry it. */
static bool find_due(struct request *request, const struct lifecycle_subject *subject,
                     struct lifecycle_due *out) {
    AUTO_ARENA arena = {0};
    struct lifecycle_rules rules;
    struct error ignored;
    if (!(request->bucket.record.documents & 1U << DOCUMENT_LIFECYCLE) ||
        !read_rules(request, &arena, &rules, &ignored))
        return false;
    *out = lifecycle_due(&rules, subject);
    GString *id = g_string_new(NULL);
    uri_append_escaped(id, out->rule_id, NULL);
    out->rule_id = arena_take(request->arena, id);
    return out->at_ms != DUE_NEVER;
}

void lifecycle_reply_expiry(struct request *request, const struct manifest *manifest) {
    struct lifecycle_subject subject = expiry_subject_of_latest(request->name.key, manifest);
    struct lifecycle_due due;
    if (find_due(request, &subject, &due))
        reply_header(request->exchange, "x-amz-expiration",
                     arena_printf(request->arena, "expiry-date=\"%s\", rule-id=\"%s\"",
                                  date_http(due.at_ms).text, due.rule_id.ptr));
}

void lifecycle_reply_abort(struct request *request, uint64_t initiated_ms) {
    struct lifecycle_subject subject = {SUBJECT_UPLOAD, request->name.key,
                                        .since_ms = initiated_ms};
    struct lifecycle_due due;
    /* Clients parse this date, and many fail on a year of five digits. */
    if (!find_due(request, &subject, &due) || due.at_ms >= YEAR_10000_MS)
        return;
    reply_header(request->exchange, "x-amz-abort-date", date_http(due.at_ms).text);
    reply_header(request->exchange, "x-amz-abort-rule-id", due.rule_id.ptr);
}

bool handle_get_lifecycle(struct request *request, struct error *err) {
    struct lifecycle_rules rules;
    if (!lifecycle_read_rules(request->view.snapshot, &request->bucket, request->arena, &rules,
                              err))
        return false;
    if (!rules.count)
        return error_code(err, ERR_NO_SUCH_LIFECYCLE);
    reply_header(request->exchange, MINIMUM_HEADER, minimum_names[rules.transition_minimum]);
    GString *out = reply_xml(request, "LifecycleConfiguration");
    lifecycle_xml_write(out, &rules);
    xml_close(out, "LifecycleConfiguration");
    return true;
}

static bool read_minimum(const struct request *request, enum transition_minimum *out,
                         struct error *err) {
    struct slice text = request_header(request, MINIMUM_HEADER);
    *out = slice_is(text, minimum_names[MINIMUM_BY_CLASS]) ? MINIMUM_BY_CLASS : MINIMUM_128K;
    return !text.ptr || slice_is(text, minimum_names[*out]) ||
           error_explain(err, ERR_INVALID_ARGUMENT, MINIMUM_HEADER " is %s or %s.",
                         minimum_names[MINIMUM_128K], minimum_names[MINIMUM_BY_CLASS]);
}

bool handle_put_lifecycle(struct request *request, struct error *err) {
    struct lifecycle_rules rules;
    if (!lifecycle_xml_parse(slice_of_string(request->document), request->arena, &rules, err) ||
        !read_minimum(request, &rules.transition_minimum, err))
        return false;
    struct slice text = lifecycle_rules_encode(request->arena, &rules);
    if (text.len > LIFECYCLE_STORED_BYTES_MAX)
        return error_explain(err, ERR_INVALID_REQUEST,
                             "The rules, without their markup, take more than %zu KiB.",
                             LIFECYCLE_STORED_BYTES_MAX / KIB);
    if (!bucket_put_document(request->objects, &request->bucket, DOCUMENT_LIFECYCLE, text, err))
        return false;
    reply_header(request->exchange, MINIMUM_HEADER, minimum_names[rules.transition_minimum]);
    return reply_status(request, 200);
}

bool handle_delete_lifecycle(struct request *request, struct error *err) {
    return lifecycle_delete_rules(request->objects, &request->bucket, err) &&
           reply_status(request, 204);
}
