#include "src/replication/send/delivery.h"

#include "keys/records/labels.h"
#include "src/base/date.h"
#include "src/base/text.h"
#include "src/base/thread/pace.h"
#include "src/replication/send/follow.h"
#include "src/replication/send/to_plain.h"
#include "src/replication/send/to_talus.h"

const struct destination *delivery_destination(const struct delivery *delivery) {
    return &delivery->source->rules.destinations[delivery->destination];
}

struct remote_request delivery_request(const struct delivery *delivery, const char *method) {
    return (struct remote_request){method, delivery_destination(delivery)->bucket,
                                   .key = delivery->name->key};
}

struct lock delivery_lock(const struct delivery *delivery) {
    struct lock lock = delivery->version->manifest.attributes.lock;
    bool has_ended = lock.until_ms <= objects_now_ms(delivery->name->objects);
    return has_ended ? (struct lock){.hold = lock.hold} : lock;
}

const char *delivery_lock_mode_name(enum lock_mode mode) {
    return mode == LOCK_COMPLIANCE ? "COMPLIANCE" : "GOVERNANCE";
}

void delivery_count(const struct delivery *delivery, size_t bytes) {
    *delivery->sender->sent_bytes += bytes;
    pace_rest();
}

static void add_tags(struct outgoing *outgoing, struct slice tags) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (struct slice name, value; pair_list_next(&tags, &name, &value);) {
        if (text->len)
            g_string_append_c(text, '&');
        uri_append_escaped(text, name, NULL);
        g_string_append_c(text, '=');
        uri_append_escaped(text, value, NULL);
    }
    if (text->len)
        outgoing_header(outgoing, "x-amz-tagging", slice_of_string(text));
}

/* To Talus a storage class is only a label. Another server may refuse it, or charge for it, so it
 * gets a class only from the rule. */
static void add_storage_class(const struct delivery *delivery, struct outgoing *outgoing) {
    const struct manifest *manifest = &delivery->version->manifest;
    struct slice name = replication_rule_for(&delivery->source->rules, delivery->destination,
                                             delivery->name->key, manifest)
                            ->storage_class;
    if (!name.len && delivery->probe->is_talus)
        name = pair_list_find(manifest->attributes.headers, SLICE(LABEL_STORAGE_CLASS));
    if (name.len)
        outgoing_header(outgoing, LABEL_STORAGE_CLASS, name);
}

void delivery_add_attributes(const struct delivery *delivery, struct outgoing *outgoing) {
    const struct attributes *attributes = &delivery->version->manifest.attributes;
    for (struct slice list = attributes->headers, name, value;
         pair_list_next(&list, &name, &value);)
        if (!slice_is(name, LABEL_STORAGE_CLASS))
            outgoing_header(outgoing, arena_copy(&outgoing->arena, name).ptr, value);
    add_storage_class(delivery, outgoing);
    add_tags(outgoing, attributes->tags);
    struct lock lock = delivery_lock(delivery);
    if (lock.mode) {
        outgoing_header(outgoing, "x-amz-object-lock-mode",
                        slice_of(delivery_lock_mode_name(lock.mode)));
        outgoing_header(outgoing, "x-amz-object-lock-retain-until-date",
                        slice_of(date_iso(lock.until_ms).text));
    }
    if (lock.hold == HOLD_ON)
        outgoing_header(outgoing, "x-amz-object-lock-legal-hold", SLICE("ON"));
    if (attributes->encryption.kind)
        outgoing_header(outgoing, "x-amz-server-side-encryption", SLICE("AES256"));
}

static bool send_version(struct delivery *delivery, struct error *err) {
    const struct encryption *encryption = &delivery->version->manifest.attributes.encryption;
    if (encryption->kind == ENCRYPTION_CUSTOMER)
        return error_explain(err, ERR_NOT_IMPLEMENTED,
                             "It cannot be replicated, since only its owner has its key (SSE-C).");
    AUTO_KEYRING keys = {.vault = delivery->name->objects->vault};
    AUTO_CIPHER cipher = {0};
    if (!cipher_unlock(&keys, encryption, &cipher, err))
        return false;
    g_autoptr(reader_t) reader = head_is_marker(delivery->version)
                                     ? NULL
                                     : reader_new(delivery->view, delivery->version, &cipher);
    delivery->reader = reader;
    bool is_sent =
        delivery->probe->is_talus ? to_talus_send(delivery, err) : to_plain_send(delivery, err);
    delivery->reader = NULL;
    return is_sent;
}

bool delivery_run(struct delivery *delivery, struct error *err) {
    struct receipt old =
        receipts_find(delivery->version->manifest.receipts, delivery_destination(delivery)->id);
    bool is_gone = false;
    if (old.destination && old.lock_digest != RECEIPT_OVERTAKEN) {
        delivery->receipt = old;
        if (follow_changes(delivery, &is_gone, err))
            return true;
        if (!is_gone)
            return false;
    }
    delivery->receipt = (struct receipt){0};
    return send_version(delivery, err) && follow_changes(delivery, &is_gone, err);
}
