/* public_block.c holds the handlers that get, put and delete a bucket's public access block. */
#include "s3api/core/body.h"
#include "s3api/core/handlers.h"
#include "s3api/xml/xml_write.h"
#include "src/object/bucket_settings.h"

#define ROOT "PublicAccessBlockConfiguration"

static const struct {
    const char *name;
    enum public_block bit;
} switches[] = {
    {"BlockPublicAcls", BLOCK_PUBLIC_ACLS},
    {"IgnorePublicAcls", IGNORE_PUBLIC_ACLS},
    {"BlockPublicPolicy", BLOCK_PUBLIC_POLICY},
    {"RestrictPublicBuckets", RESTRICT_PUBLIC_BUCKETS},
};

bool handle_get_public_block(struct request *request, struct error *err) {
    unsigned block = request->bucket.record.public_block;
    if (!block)
        return error_code(err, ERR_NO_PUBLIC_BLOCK);
    GString *out = reply_xml(request, ROOT);
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++)
        xml_bool(out, switches[i].name, block & switches[i].bit);
    xml_close(out, ROOT);
    return true;
}

static bool set_block(struct decision *decision G_GNUC_UNUSED, struct bucket *bucket, void *context,
                      struct error *err G_GNUC_UNUSED) {
    bucket->record.public_block = *(const unsigned *)context;
    return true;
}

bool handle_put_public_block(struct request *request, struct error *err) {
    const struct xml_node *root;
    if (!body_parse(request, ROOT, &root, err) ||
        !xml_require_shape(
            root, "BlockPublicAcls IgnorePublicAcls BlockPublicPolicy RestrictPublicBuckets", err))
        return false;
    unsigned block = PUBLIC_BLOCK_IS_SET;
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++) {
        struct slice value = xml_value(root, switches[i].name);
        if (slice_is_any_case(value, "true"))
            block |= switches[i].bit;
        else if (value.ptr && !slice_is_any_case(value, "false"))
            return error_explain(err, ERR_MALFORMED_XML, "<%s> is true or false.",
                                 switches[i].name);
    }
    return bucket_edit(request->objects, &request->bucket, set_block, &block, err) &&
           reply_status(request, 200);
}

bool handle_delete_public_block(struct request *request, struct error *err) {
    unsigned block = 0;
    return bucket_edit(request->objects, &request->bucket, set_block, &block, err) &&
           reply_status(request, 204);
}
