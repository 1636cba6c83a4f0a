/* lifecycle_xml_write.c writes lifecycle rules as XML for lifecycle_xml.h, in the same form in
 * which the client put them. */
#include "s3api/bucket/lifecycle_xml.h"
#include "s3api/object/tags.h"
#include "s3api/xml/xml_write.h"

static void write_conditions(GString *out, const struct lifecycle_filter *filter) {
    if (filter->prefix.ptr)
        xml_slice(out, "Prefix", filter->prefix);
    tags_write(out, filter->tags);
    if (filter->above.is_set)
        xml_number(out, "ObjectSizeGreaterThan", filter->above.bytes);
    if (filter->below.is_set)
        xml_number(out, "ObjectSizeLessThan", filter->below.bytes);
}

static void write_filter(GString *out, const struct lifecycle_filter *filter) {
    if (filter->form != FILTER_BARE_PREFIX)
        xml_open(out, "Filter");
    if (filter->form == FILTER_AND)
        xml_open(out, "And");
    write_conditions(out, filter);
    if (filter->form == FILTER_AND)
        xml_close(out, "And");
    if (filter->form != FILTER_BARE_PREFIX)
        xml_close(out, "Filter");
}

static void write_expiration(GString *out, const struct lifecycle_rule *rule) {
    xml_open(out, "Expiration");
    if (rule->expiration == EXPIRATION_DAYS)
        xml_number(out, "Days", rule->days);
    else if (rule->expiration == EXPIRATION_DATE)
        xml_date(out, "Date", rule->date_ms);
    else
        xml_bool(out, "ExpiredObjectDeleteMarker", rule->expiration == EXPIRATION_MARKERS);
    xml_close(out, "Expiration");
}

static void write_rule(GString *out, const struct lifecycle_rule *rule) {
    xml_open(out, "Rule");
    xml_slice(out, "ID", rule->id);
    write_filter(out, &rule->filter);
    xml_text(out, "Status", rule->is_enabled ? "Enabled" : "Disabled");
    if (rule->expiration)
        write_expiration(out, rule);
    if (rule->noncurrent_days) {
        xml_open(out, "NoncurrentVersionExpiration");
        xml_number(out, "NoncurrentDays", rule->noncurrent_days);
        if (rule->kept_versions)
            xml_number(out, "NewerNoncurrentVersions", rule->kept_versions);
        xml_close(out, "NoncurrentVersionExpiration");
    }
    if (rule->upload_days) {
        xml_open(out, "AbortIncompleteMultipartUpload");
        xml_number(out, "DaysAfterInitiation", rule->upload_days);
        xml_close(out, "AbortIncompleteMultipartUpload");
    }
    xml_close(out, "Rule");
}

void lifecycle_xml_write(GString *out, const struct lifecycle_rules *rules) {
    for (size_t i = 0; i < rules->count; i++)
        write_rule(out, &rules->rules[i]);
}
