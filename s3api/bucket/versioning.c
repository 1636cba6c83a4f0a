/* versioning.c holds the handlers that get and put a bucket's versioning state. */
#include "s3api/core/body.h"
#include "s3api/core/handlers.h"
#include "s3api/xml/xml_write.h"
#include "src/object/bucket_settings.h"

static const char *const status_names[] = {"", "Enabled", "Suspended", NULL};

bool handle_get_versioning(struct request *request, struct error *err G_GNUC_UNUSED) {
    GString *out = reply_xml(request, "VersioningConfiguration");
    if (request->bucket.record.versioning)
        xml_text(out, "Status", status_names[request->bucket.record.versioning]);
    xml_close(out, "VersioningConfiguration");
    return true;
}

static bool set_versioning(struct decision *decision G_GNUC_UNUSED, struct bucket *bucket,
                           void *context, struct error *err) {
    bucket->record.versioning = *(const unsigned *)context;
    if (bucket->record.documents & 1U << DOCUMENT_REPLICATION &&
        bucket->record.versioning != VERSIONING_ENABLED)
        return error_explain(err, ERR_BUCKET_STATE,
                             "A bucket with replication rules cannot suspend versioning.");
    return !bucket->record.has_lock || bucket->record.versioning == VERSIONING_ENABLED ||
           error_explain(err, ERR_BUCKET_STATE,
                         "A bucket with object lock cannot suspend versioning.");
}

bool handle_put_versioning(struct request *request, struct error *err) {
    static const char *const mfa_names[] = {"Disabled", "Enabled", NULL};
    const struct xml_node *root;
    unsigned status = VERSIONING_NEVER;
    unsigned wants_mfa = false;
    if (!body_parse(request, "VersioningConfiguration", &root, err) ||
        !xml_require_shape(root, "Status MfaDelete MFADelete", err) ||
        !xml_read_choice(root, "Status", status_names, &status, err) ||
        !xml_read_choice(root, "MfaDelete", mfa_names, &wants_mfa, err) ||
        !xml_read_choice(root, "MFADelete", mfa_names, &wants_mfa, err))
        return false;
    if (wants_mfa)
        return error_explain(err, ERR_NOT_IMPLEMENTED, "Talus does not support MFA delete.");
    if (!status)
        return error_explain(err, ERR_BAD_VERSIONING, "<Status> is Enabled or Suspended.");
    return bucket_edit(request->objects, &request->bucket, set_versioning, &status, err) &&
           reply_status(request, 200);
}
