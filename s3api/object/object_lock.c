#include "s3api/object/object_lock.h"

#include "s3api/auth/authorize.h"
#include "s3api/core/body.h"
#include "s3api/core/handlers.h"
#include "s3api/xml/xml_write.h"
#include "src/object/bucket_settings.h"
#include "src/object/version/object_lock.h"

enum {
    RETENTION_YEARS_MAX = 100,
    RETENTION_DAYS_MAX = 365 * RETENTION_YEARS_MAX,
};

static const char *const mode_names[] = {"", "GOVERNANCE", "COMPLIANCE", NULL};
static const char *const hold_names[] = {"", "OFF", "ON", NULL};

static bool require_bucket_lock(const struct request *request, struct error *err) {
    return request->bucket.record.has_lock ||
           error_explain(err, ERR_INVALID_REQUEST, "Bucket is missing Object Lock Configuration.");
}

static bool read_until(struct request *request, struct slice text, uint64_t *out,
                       struct error *err) {
    if (!date_parse_iso(text, out))
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "The retain-until date is not like 2030-01-02T03:04:05Z.");
    return *out > objects_now_ms(request->objects) ||
           error_explain(err, ERR_INVALID_ARGUMENT, "The retain-until date must be in the future.");
}

static bool read_choice(struct slice value, const char *header, const char *const *names,
                        unsigned *out, struct error *err) {
    *out = 0;
    for (unsigned i = 1; names[i]; i++)
        if (slice_is_any_case(value, names[i]))
            *out = i;
    return *out || !value.ptr ||
           error_explain(err, ERR_INVALID_ARGUMENT, "%s is %s or %s.", header, names[1], names[2]);
}

static bool read_header_choice(const struct request *request, const char *header,
                               const char *const *names, unsigned *out, struct error *err) {
    return read_choice(request_header(request, header), header, names, out, err);
}

bool object_lock_parse(struct slice mode_text, struct slice until, struct slice hold_text,
                       struct lock *out, struct error *err) {
    unsigned mode;
    unsigned hold;
    if (!read_choice(mode_text.len ? mode_text : NO_SLICE, "A retention's mode", mode_names, &mode,
                     err) ||
        !read_choice(hold_text.len ? hold_text : NO_SLICE, "A legal hold", hold_names, &hold, err))
        return false;
    *out = (struct lock){.mode = mode, .hold = hold};
    return !mode || date_parse_iso(until, &out->until_ms) ||
           error_explain(err, ERR_INVALID_ARGUMENT, "The retention has no valid date.");
}

bool object_lock_read_headers(struct request *request, struct lock *out, struct error *err) {
    unsigned mode;
    unsigned hold;
    struct slice until = request_header(request, "x-amz-object-lock-retain-until-date");
    if (!read_header_choice(request, "x-amz-object-lock-mode", mode_names, &mode, err) ||
        !read_header_choice(request, "x-amz-object-lock-legal-hold", hold_names, &hold, err))
        return false;
    if (!mode != !until.ptr)
        return error_explain(
            err, ERR_INVALID_ARGUMENT,
            "x-amz-object-lock-mode and x-amz-object-lock-retain-until-date go together.");
    /* Some clients send a legal hold of OFF with every write, even to a bucket without object
     * lock. */
    if (hold == HOLD_OFF && !request->bucket.record.has_lock)
        hold = HOLD_UNSET;
    *out = (struct lock){.mode = mode, .hold = hold};
    return ((!mode && !hold) || require_bucket_lock(request, err)) &&
           (!mode || read_until(request, until, &out->until_ms, err));
}

void object_lock_reply_retention(struct request *request, const struct lock *lock) {
    reply_header(request->exchange, "x-amz-object-lock-mode", mode_names[lock->mode]);
    reply_header(request->exchange, "x-amz-object-lock-retain-until-date",
                 date_iso(lock->until_ms).text);
}

void object_lock_reply_hold(struct request *request, const struct lock *lock) {
    reply_header(request->exchange, "x-amz-object-lock-legal-hold", hold_names[lock->hold]);
}

bool object_lock_is_bypassed(struct request *request, const struct object_name *name) {
    struct error ignored;
    return slice_is_any_case(request_header(request, "x-amz-bypass-governance-retention"),
                             "true") &&
           authorize_named(request, ACTION_BYPASS_GOVERNANCE, name, &ignored);
}

bool handle_get_bucket_lock(struct request *request, struct error *err) {
    const struct default_retention *retention = &request->bucket.record.retention;
    if (!request->bucket.record.has_lock)
        return error_code(err, ERR_NO_BUCKET_LOCK);
    GString *out = reply_xml(request, "ObjectLockConfiguration");
    xml_text(out, "ObjectLockEnabled", "Enabled");
    if (retention->mode) {
        xml_open(out, "Rule");
        xml_open(out, "DefaultRetention");
        xml_text(out, "Mode", mode_names[retention->mode]);
        xml_number(out, retention->days ? "Days" : "Years", retention->days + retention->years);
        xml_close(out, "DefaultRetention");
        xml_close(out, "Rule");
    }
    xml_close(out, "ObjectLockConfiguration");
    return true;
}

bool object_lock_read_rule(const struct xml_node *rule, struct default_retention *out,
                           struct error *err) {
    unsigned mode = LOCK_NONE;
    if (!xml_require_shape(rule, "DefaultRetention!", err) ||
        !xml_require_shape(rule->first_child, "Mode! Days Years", err) ||
        !xml_read_choice(rule->first_child, "Mode", mode_names, &mode, err))
        return false;
    out->mode = mode;
    struct slice days = xml_value(rule->first_child, "Days");
    struct slice years = xml_value(rule->first_child, "Years");
    if (!days.ptr == !years.ptr)
        return error_explain(err, ERR_MALFORMED_XML,
                             "<DefaultRetention> has either <Days> or <Years>.");
    uint64_t *period = days.ptr ? &out->days : &out->years;
    return (slice_to_number(days.ptr ? days : years, 10, period) && *period > 0 &&
            out->days <= RETENTION_DAYS_MAX && out->years <= RETENTION_YEARS_MAX) ||
           error_code(err, ERR_INVALID_RETENTION);
}

static bool set_bucket_lock(struct decision *decision G_GNUC_UNUSED, struct bucket *bucket,
                            void *context, struct error *err) {
    bucket->record.has_lock = true;
    bucket->record.retention = *(const struct default_retention *)context;
    return bucket->record.versioning == VERSIONING_ENABLED ||
           error_explain(err, ERR_BUCKET_STATE,
                         "Object lock needs versioning to be enabled first.");
}

bool handle_put_bucket_lock(struct request *request, struct error *err) {
    const struct xml_node *root;
    unsigned enabled;
    if (!body_parse(request, "ObjectLockConfiguration", &root, err) ||
        !xml_require_shape(root, "ObjectLockEnabled! Rule", err) ||
        !xml_read_choice(root, "ObjectLockEnabled", (const char *[]){"Enabled", NULL}, &enabled,
                         err))
        return false;
    const struct xml_node *rule = xml_find(root->first_child, "Rule");
    struct default_retention retention = {0};
    return (!rule || object_lock_read_rule(rule, &retention, err)) &&
           bucket_edit(request->objects, &request->bucket, set_bucket_lock, &retention, err) &&
           reply_status(request, 200);
}

bool handle_get_retention(struct request *request, struct error *err) {
    const struct lock *lock = &request->head.manifest.attributes.lock;
    if (!require_bucket_lock(request, err))
        return false;
    if (!lock->mode)
        return error_code(err, ERR_NO_OBJECT_LOCK);
    GString *out = reply_xml(request, "Retention");
    xml_text(out, "Mode", mode_names[lock->mode]);
    xml_text(out, "RetainUntilDate", date_iso(lock->until_ms).text);
    xml_close(out, "Retention");
    return true;
}

static bool set_retention(struct decision *decision G_GNUC_UNUSED,
                          const struct bucket *bucket G_GNUC_UNUSED, const struct manifest *version,
                          struct attributes *attributes, void *context, struct error *err) {
    struct request *request = context;
    struct slice key = request->name.key;
    attributes->lock.mode = request->attributes.lock.mode;
    attributes->lock.until_ms = request->attributes.lock.until_ms;
    return authorize(request, ACTION_PUT_RETENTION, key, &version->attributes, err) &&
           lock_require_change(&version->attributes.lock, &attributes->lock,
                               objects_now_ms(request->objects),
                               object_lock_is_bypassed(request, &request->name), err);
}

/* An empty <Retention> removes the version's retention. */
bool handle_put_retention(struct request *request, struct error *err) {
    const struct xml_node *root;
    unsigned mode = LOCK_NONE;
    struct lock *lock = &request->attributes.lock;
    if (!require_bucket_lock(request, err) || !body_parse(request, "Retention", &root, err) ||
        !xml_require_shape(root, root->first_child ? "Mode! RetainUntilDate!" : "", err) ||
        !xml_read_choice(root, "Mode", mode_names, &mode, err) ||
        (mode && !read_until(request, xml_value(root, "RetainUntilDate"), &lock->until_ms, err)))
        return false;
    lock->mode = mode;
    struct version_id id;
    return object_amend(request->objects, request->name, NO_CAUSE, set_retention, request, &id,
                        err) &&
           reply_status(request, 200);
}

bool handle_get_legal_hold(struct request *request, struct error *err) {
    enum legal_hold hold = request->head.manifest.attributes.lock.hold;
    if (!require_bucket_lock(request, err))
        return false;
    if (!hold)
        return error_code(err, ERR_NO_OBJECT_LOCK);
    GString *out = reply_xml(request, "LegalHold");
    xml_text(out, "Status", hold_names[hold]);
    xml_close(out, "LegalHold");
    return true;
}

static bool set_hold(struct decision *decision G_GNUC_UNUSED,
                     const struct bucket *bucket G_GNUC_UNUSED, const struct manifest *version,
                     struct attributes *attributes, void *context, struct error *err) {
    struct request *request = context;
    attributes->lock.hold = request->attributes.lock.hold;
    return authorize(request, ACTION_PUT_LEGAL_HOLD, request->name.key, &version->attributes, err);
}

bool handle_put_legal_hold(struct request *request, struct error *err) {
    const struct xml_node *root;
    unsigned hold = HOLD_UNSET;
    if (!require_bucket_lock(request, err) || !body_parse(request, "LegalHold", &root, err) ||
        !xml_require_shape(root, "Status!", err) ||
        !xml_read_choice(root, "Status", hold_names, &hold, err))
        return false;
    request->attributes.lock.hold = hold;
    struct version_id id;
    return object_amend(request->objects, request->name, NO_CAUSE, set_hold, request, &id, err) &&
           reply_status(request, 200);
}
