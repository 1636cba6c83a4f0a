/* unset_settings.c holds the handlers that read the settings of features that Talus lacks. No such
 * setting can be made, so each handler answers as AWS does for a bucket that never had the setting.
 * Terraform and other tools read them all to learn a bucket's state. */
#include "s3api/core/handlers.h"
#include "s3api/xml/xml_write.h"

static bool reply_empty(struct request *request, const char *root) {
    xml_close(reply_xml(request, root), root);
    return true;
}

static bool reply_empty_list(struct request *request, const char *root) {
    GString *out = reply_xml(request, root);
    xml_bool(out, "IsTruncated", false);
    xml_close(out, root);
    return true;
}

/* Nobody but the owner ever pays. */
bool handle_get_request_payment(struct request *request, struct error *err G_GNUC_UNUSED) {
    GString *out = reply_xml(request, "RequestPaymentConfiguration");
    xml_text(out, "Payer", "BucketOwner");
    xml_close(out, "RequestPaymentConfiguration");
    return true;
}

bool handle_get_abac(struct request *request, struct error *err G_GNUC_UNUSED) {
    GString *out = reply_xml(request, "AbacStatus");
    xml_text(out, "Status", "Disabled");
    xml_close(out, "AbacStatus");
    return true;
}

bool handle_get_accelerate(struct request *request, struct error *err G_GNUC_UNUSED) {
    return reply_empty(request, "AccelerateConfiguration");
}

bool handle_get_logging(struct request *request, struct error *err G_GNUC_UNUSED) {
    return reply_empty(request, "BucketLoggingStatus");
}

bool handle_get_metadata_table(struct request *request G_GNUC_UNUSED, struct error *err) {
    return error_code(err, ERR_NO_METADATA_TABLE);
}

bool handle_get_configuration(struct request *request G_GNUC_UNUSED, struct error *err) {
    return error_code(err, ERR_NO_CONFIGURATION);
}

bool handle_list_analytics(struct request *request, struct error *err G_GNUC_UNUSED) {
    return reply_empty_list(request, "ListBucketAnalyticsConfigurationResult");
}

bool handle_list_tierings(struct request *request, struct error *err G_GNUC_UNUSED) {
    return reply_empty_list(request, "ListBucketIntelligentTieringConfigurationsOutput");
}

bool handle_list_inventories(struct request *request, struct error *err G_GNUC_UNUSED) {
    return reply_empty_list(request, "ListInventoryConfigurationsResult");
}

bool handle_list_metrics(struct request *request, struct error *err G_GNUC_UNUSED) {
    return reply_empty_list(request, "ListMetricsConfigurationsResult");
}

bool handle_get_annotation(struct request *request G_GNUC_UNUSED, struct error *err) {
    return error_code(err, ERR_NO_ANNOTATION);
}

bool handle_list_annotations(struct request *request, struct error *err G_GNUC_UNUSED) {
    reply_version(request, "x-amz-object-version-id", request->bucket.record.versioning,
                  request->head.manifest.version);
    GString *out = reply_xml(request, "ListObjectAnnotationsOutput");
    xml_open(out, "Annotations");
    xml_close(out, "Annotations");
    xml_slice(out, "Bucket", request->bucket.name);
    xml_number(out, "AnnotationCount", 0);
    xml_close(out, "ListObjectAnnotationsOutput");
    return true;
}
