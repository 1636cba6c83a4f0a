/* encryption.c holds the checks of encryption.h, and the handlers that get, put and delete a
 * bucket's default encryption. */
#include "s3api/bucket/encryption.h"

#include "s3api/core/body.h"
#include "s3api/core/handlers.h"
#include "s3api/core/service.h"
#include "s3api/xml/xml_write.h"
#include "src/object/bucket_settings.h"
#include "src/object/crypto/master_key.h"

#define ROOT "ServerSideEncryptionConfiguration"
#define DEFAULT "ApplyServerSideEncryptionByDefault"

bool encryption_check_method(struct slice method, enum error_code malformed, struct error *err) {
    static const char *const lacking[] = {"aws:kms", "aws:kms:dsse", "aws:fsx", "aws:backup"};
    for (size_t i = 0; i < G_N_ELEMENTS(lacking); i++)
        if (slice_is(method, lacking[i]))
            return error_explain(err, ERR_NOT_IMPLEMENTED,
                                 "Talus does not support encryption with %s. Use AES256.",
                                 lacking[i]);
    return slice_is(method, "AES256") ||
           error_explain(err, malformed, "The only method of server-side encryption is AES256.");
}

bool encryption_check_bucket_key(struct slice is_enabled, enum error_code malformed,
                                 struct error *err) {
    if (slice_is_any_case(is_enabled, "true"))
        return error_explain(err, ERR_NOT_IMPLEMENTED,
                             "Talus does not support bucket keys, which are for KMS.");
    return !is_enabled.ptr || slice_is_any_case(is_enabled, "false") ||
           error_explain(err, malformed, "BucketKeyEnabled is true or false.");
}

bool handle_get_encryption(struct request *request, struct error *err) {
    if (!request->bucket.record.encryption)
        return error_code(err, ERR_NO_ENCRYPTION);
    GString *out = reply_xml(request, ROOT);
    xml_open(out, "Rule");
    xml_open(out, DEFAULT);
    xml_text(out, "SSEAlgorithm", "AES256");
    xml_close(out, DEFAULT);
    xml_bool(out, "BucketKeyEnabled", false);
    xml_close(out, "Rule");
    xml_close(out, ROOT);
    return true;
}

static bool check_blocked_types(const struct xml_node *blocked, struct error *err) {
    if (!blocked)
        return true;
    if (!xml_require_shape(blocked, "EncryptionType*", err))
        return false;
    xml_for_each(type, blocked, "EncryptionType") {
        if (slice_is(slice_trim(type->text), "SSE-C"))
            return error_explain(err, ERR_NOT_IMPLEMENTED,
                                 "Talus does not support BlockedEncryptionTypes. A bucket policy "
                                 "can deny SSE-C.");
        if (!slice_is(slice_trim(type->text), "NONE"))
            return error_explain(err, ERR_MALFORMED_XML, "An EncryptionType is NONE or SSE-C.");
    }
    return true;
}

static bool check_default(const struct xml_node *node, struct error *err) {
    if (!node)
        return error_explain(err, ERR_MALFORMED_XML, "A <Rule> needs <" DEFAULT ">.");
    return xml_require_shape(node, "SSEAlgorithm! KMSMasterKeyID", err) &&
           encryption_check_method(xml_value(node, "SSEAlgorithm"), ERR_MALFORMED_XML, err) &&
           (!xml_value(node, "KMSMasterKeyID").len ||
            error_explain(err, ERR_INVALID_ARGUMENT, "AES256 takes no KMSMasterKeyID."));
}

static bool check_rule(const struct xml_node *rule, struct error *err) {
    return xml_require_shape(rule, DEFAULT " BucketKeyEnabled BlockedEncryptionTypes", err) &&
           check_blocked_types(xml_find(rule->first_child, "BlockedEncryptionTypes"), err) &&
           check_default(xml_find(rule->first_child, DEFAULT), err) &&
           encryption_check_bucket_key(xml_value(rule, "BucketKeyEnabled"), ERR_MALFORMED_XML, err);
}

static bool set_default(struct decision *decision G_GNUC_UNUSED, struct bucket *bucket,
                        void *context, struct error *err G_GNUC_UNUSED) {
    bucket->record.encryption = *(const enum encryption_kind *)context;
    return true;
}

static bool store_default(struct request *request, enum encryption_kind kind, struct error *err) {
    /* A trial cipher is created first, because a default that this node could not apply would make
     * every later write fail. */
    struct keyring keys = {.vault = request->objects->vault};
    return cipher_create_checked(request->objects, NULL, &keys, kind, &request->cipher, err) &&
           bucket_edit(request->objects, &request->bucket, set_default, &kind, err);
}

bool handle_put_encryption(struct request *request, struct error *err) {
    const struct xml_node *root;
    return body_parse(request, ROOT, &root, err) && xml_require_shape(root, "Rule!", err) &&
           check_rule(root->first_child, err) && store_default(request, ENCRYPTION_MASTER, err) &&
           reply_status(request, 200);
}

bool handle_delete_encryption(struct request *request, struct error *err) {
    return store_default(request, ENCRYPTION_NONE, err) && reply_status(request, 204);
}
