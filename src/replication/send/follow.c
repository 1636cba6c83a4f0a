#include "src/replication/send/follow.h"

#include "s3api/xml/xml_write.h"
#include "src/base/date.h"
#include "src/object/version/object_lock.h"
#include "src/replication/send/to_talus.h"

struct follower {
    struct delivery *delivery;
    struct slice version_id; /* Of the copy. Empty if the destination has no versions. */
    bool is_gone;
};

static bool send_to_copy(struct follower *follower, struct outgoing *outgoing,
                         const char *subresource, struct error *err) {
    outgoing_query(outgoing, subresource, SLICE(""));
    if (follower->version_id.len)
        outgoing_query(outgoing, "versionId", follower->version_id);
    if (outgoing_send(outgoing, &follower->delivery->sender->link, err))
        return true;
    follower->is_gone = outgoing_failed_with(outgoing, "NoSuchVersion") ||
                        outgoing_failed_with(outgoing, "NoSuchKey");
    return false;
}

static bool send_tags(struct follower *follower, struct error *err) {
    const struct delivery *delivery = follower->delivery;
    struct head later = {0};
    if (!follower->version_id.len &&
        !settlement_find_successor(delivery->view->snapshot, delivery->name,
                                   &delivery->source->rules, delivery->destination, delivery->arena,
                                   &later, err))
        return false;
    /* Without versions, a later one has replaced the copy. */
    if (later.versionstamp != VERSIONSTAMP_ABSENT)
        return true;

    GString *xml = g_string_new(NULL);
    xml_begin(xml, "Tagging");
    xml_open(xml, "TagSet");
    for (struct slice list = delivery->version->manifest.attributes.tags, name, value;
         pair_list_next(&list, &name, &value);) {
        xml_open(xml, "Tag");
        xml_slice(xml, "Key", name);
        xml_slice(xml, "Value", value);
        xml_close(xml, "Tag");
    }
    xml_close(xml, "TagSet");
    xml_close(xml, "Tagging");
    bool is_talus = delivery->probe->is_talus;
    AUTO_OUTGOING put = {.request = delivery_request(delivery, is_talus ? "POST" : "PUT")};
    outgoing_document(&put, xml);
    if (is_talus)
        to_talus_add_identity(delivery, &put);
    /* Some servers keep no tags at all. */
    return send_to_copy(follower, &put, is_talus ? "talus-tags" : "tagging", err) ||
           (!is_talus && outgoing_failed_with(&put, "NotImplemented"));
}

static bool send_hold(struct follower *follower, struct error *err) {
    GString *xml = g_string_new(NULL);
    xml_begin(xml, "LegalHold");
    xml_text(xml, "Status", "ON");
    xml_close(xml, "LegalHold");
    AUTO_OUTGOING put = {.request = delivery_request(follower->delivery, "PUT")};
    outgoing_document(&put, xml);
    return send_to_copy(follower, &put, "legal-hold", err);
}

static bool read_retention(struct follower *follower, struct lock *out, struct error *err) {
    AUTO_OUTGOING get = {.request = delivery_request(follower->delivery, "GET")};
    const struct xml_node *root;
    if (!send_to_copy(follower, &get, "retention", err))
        return outgoing_failed_with(&get, "NoSuchObjectLockConfiguration");
    if (!outgoing_parse(&get, "Retention", &root, err))
        return false;
    struct slice mode = xml_value(root, "Mode");
    if (!mode.len)
        return true;
    out->mode = slice_is(mode, "GOVERNANCE") ? LOCK_GOVERNANCE : LOCK_COMPLIANCE;
    return date_parse_iso(xml_value(root, "RetainUntilDate"), &out->until_ms) ||
           outgoing_refuse_answer("RetainUntilDate", err);
}

static bool send_retention(struct follower *follower, const struct lock *wanted,
                           struct error *err) {
    uint64_t now_ms = objects_now_ms(follower->delivery->name->objects);
    struct lock copy = {0};
    if (!read_retention(follower, &copy, err))
        return false;
    if (lock_covers(&copy, wanted, now_ms))
        return true;
    if (!lock_covers(wanted, &copy, now_ms))
        return error_explain(err, ERR_BUCKET_STATE,
                             "Its retention would weaken the copy's, which is %s until %s.",
                             delivery_lock_mode_name(copy.mode), date_iso(copy.until_ms).text);
    GString *xml = g_string_new(NULL);
    xml_begin(xml, "Retention");
    xml_text(xml, "Mode", delivery_lock_mode_name(wanted->mode));
    xml_date(xml, "RetainUntilDate", wanted->until_ms);
    xml_close(xml, "Retention");
    AUTO_OUTGOING put = {.request = delivery_request(follower->delivery, "PUT")};
    outgoing_document(&put, xml);
    /* S3 asks for this even to make the mode stricter. */
    if (copy.mode && copy.mode != wanted->mode && copy.until_ms > now_ms)
        outgoing_header(&put, "x-amz-bypass-governance-retention", SLICE("true"));
    return send_to_copy(follower, &put, "retention", err);
}

static bool send_lock(struct follower *follower, struct error *err) {
    struct lock lock = delivery_lock(follower->delivery);
    if (!follower->version_id.len && (lock.mode || lock.hold == HOLD_ON))
        return error_explain(err, ERR_BUCKET_STATE,
                             "The copy is stored, but the destination cannot lock it.");
    return (lock.hold != HOLD_ON || send_hold(follower, err)) &&
           (!lock.mode || send_retention(follower, &lock, err));
}

bool follow_changes(struct delivery *delivery, bool *is_gone, struct error *err) {
    const struct manifest *manifest = &delivery->version->manifest;
    struct receipt *receipt = &delivery->receipt;
    struct receipt wanted = receipt_for(receipt->destination, &manifest->attributes);
    struct version_text own_id = version_id_text(manifest->version);
    struct follower follower = {delivery, receipt->remote_id, false};
    if (!receipt->remote_id.len && delivery->probe->is_talus)
        follower.version_id = slice_of(own_id.text);

    /* Each is tried even if the other fails, so that a tag cannot keep a lock away. */
    bool has_tags = receipt->tags_digest == wanted.tags_digest || send_tags(&follower, err);
    struct error lock_failure;
    bool has_lock =
        receipt->lock_digest == wanted.lock_digest || send_lock(&follower, &lock_failure);
    if (has_tags)
        receipt->tags_digest = wanted.tags_digest;
    if (has_lock)
        receipt->lock_digest = wanted.lock_digest;
    else
        *err = lock_failure;
    *is_gone = follower.is_gone;
    return has_tags && has_lock;
}
