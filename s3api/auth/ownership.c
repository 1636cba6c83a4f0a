#include "s3api/auth/ownership.h"

#include "s3api/core/body.h"
#include "s3api/core/handlers.h"
#include "s3api/xml/xml_write.h"
#include "src/iam/access/acl.h"
#include "src/object/bucket_settings.h"

static const char *const names[] = {"", "ObjectWriter", "BucketOwnerPreferred",
                                    "BucketOwnerEnforced", NULL};

static bool apply(struct bucket_record *record, enum ownership ownership, struct error *err) {
    record->ownership = ownership;
    return ownership != OWNERSHIP_ENFORCED || !acl_is_shared(record->acl, record->owner) ||
           error_code(err, ERR_ACL_BARS_OWNERSHIP);
}

bool ownership_read_header(const struct request *request, struct bucket_record *out,
                           struct error *err) {
    struct slice value = request_header(request, "x-amz-object-ownership");
    for (unsigned i = 1; names[i]; i++)
        if (slice_is(value, names[i]))
            return apply(out, i, err);
    return !value.ptr ||
           error_explain(err, ERR_INVALID_ARGUMENT, "x-amz-object-ownership is %s, %s or %s.",
                         names[1], names[2], names[3]);
}

bool handle_get_ownership(struct request *request, struct error *err) {
    enum ownership ownership = request->bucket.record.ownership;
    if (!ownership)
        return error_code(err, ERR_NO_OWNERSHIP);
    GString *out = reply_xml(request, "OwnershipControls");
    xml_open(out, "Rule");
    xml_text(out, "ObjectOwnership", names[ownership]);
    xml_close(out, "Rule");
    xml_close(out, "OwnershipControls");
    return true;
}

static bool set_ownership(struct decision *decision G_GNUC_UNUSED, struct bucket *bucket,
                          void *context, struct error *err) {
    return apply(&bucket->record, *(const unsigned *)context, err);
}

bool handle_put_ownership(struct request *request, struct error *err) {
    const struct xml_node *root;
    unsigned ownership = OWNERSHIP_UNSET;
    return body_parse(request, "OwnershipControls", &root, err) &&
           xml_require_shape(root, "Rule!", err) &&
           xml_require_shape(root->first_child, "ObjectOwnership!", err) &&
           xml_read_choice(root->first_child, "ObjectOwnership", names, &ownership, err) &&
           bucket_edit(request->objects, &request->bucket, set_ownership, &ownership, err) &&
           reply_status(request, 200);
}

bool handle_delete_ownership(struct request *request, struct error *err) {
    unsigned ownership = OWNERSHIP_UNSET;
    return bucket_edit(request->objects, &request->bucket, set_ownership, &ownership, err) &&
           reply_status(request, 204);
}
