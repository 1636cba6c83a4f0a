#include "src/apps/message/event_json.h"

#include <inttypes.h>
#include <jansson.h>

#include "keys/records/event_record.h"
#include "keys/schema/feed.h"
#include "src/base/date.h"
#include "src/base/text.h"
#include "src/object/crypto/etag_seal.h"

/* The principal that AWS reports for what a lifecycle rule does. */
#define SERVICE_PRINCIPAL "s3.amazonaws.com"

static json_t *text_or(struct slice text, const char *fallback) {
    return text.len ? json_stringn(text.ptr, text.len) : json_string(fallback);
}

static json_t *describe_object(const struct event *event, uint64_t position, struct arena *arena) {
    const struct listed *listed = &event->object;
    json_t *object = json_pack("{ss}", "key", event_escape_key(arena, event->key).ptr);
    bool is_removal = event->cause.kind >= EVENT_DELETE && event->cause.kind <= EVENT_EXPIRY_MARKER;
    if (listed->exists && !is_removal) {
        const char *md5 = hex_encode(arena, slice_at(listed->md5, MD5_DIGEST_LENGTH));
        json_object_set_new(object, "size", json_integer((json_int_t)listed->size));
        if (!listed->is_sealed)
            json_object_set_new(object, "eTag",
                                listed->md5_parts ? json_sprintf("%s-%u", md5, listed->md5_parts)
                                                  : json_string(md5));
    }
    if (event->version_id.len)
        json_object_set_new(object, "versionId", text_or(event->version_id, ""));
    json_object_set_new(object, "sequencer", json_sprintf("%016" PRIX64, position));
    return object;
}

static json_t *describe_s3(const struct event *event, uint64_t position, struct arena *arena) {
    json_t *bucket = json_pack("{so s{so} so}", "name", text_or(event->bucket, ""), "ownerIdentity",
                               "principalId", text_or(event->bucket_owner, ""), "arn",
                               json_sprintf("arn:aws:s3:::%.*s", SLICE_ARGS(event->bucket)));
    return json_pack("{ss so so so}", "s3SchemaVersion", "1.0", "configurationId",
                     text_or(event->rule_id, ""), "bucket", bucket, "object",
                     describe_object(event, position, arena));
}

static json_t *describe(const struct event *event, uint64_t position, struct arena *arena) {
    const struct cause *cause = &event->cause;
    bool is_expiry = cause->kind == EVENT_EXPIRY || cause->kind == EVENT_EXPIRY_MARKER;
    json_t *record = json_pack(
        "{ss ss so ss ss}", "eventVersion", cause->kind >= EVENT_EXPIRY ? "2.3" : "2.1",
        "eventSource", "aws:s3", "awsRegion", text_or(event->location, "us-east-1"), "eventTime",
        date_iso(feed_position_ms(position)).text, "eventName", event_names[cause->kind]);
    json_object_set_new(
        record, "userIdentity",
        json_pack("{so}", "principalId",
                  text_or(cause->user, is_expiry ? SERVICE_PRINCIPAL : "Anonymous")));
    json_object_set_new(record, "requestParameters",
                        json_pack("{so}", "sourceIPAddress",
                                  text_or(cause->address, is_expiry ? SERVICE_PRINCIPAL : "")));
    json_object_set_new(
        record, "responseElements",
        json_pack("{so ss}", "x-amz-request-id", text_or(cause->request_id, ""), "x-amz-id-2", ""));
    json_object_set_new(record, "s3", describe_s3(event, position, arena));
    return record;
}

static void try_to_unseal(struct vault *vault, struct listed *listed) {
    struct checksum md5 = listed_md5(listed);
    struct error ignored;
    listed->is_sealed = !etag_unseal(vault, &md5, &ignored);
    memcpy(listed->md5, md5.bytes, sizeof listed->md5);
}

bool event_json(struct slice stored, uint64_t position, struct vault *vault, struct arena *arena,
                struct slice *out, struct error *err) {
    struct event event;
    if (!event_decode(stored, &event, err))
        return false;
    try_to_unseal(vault, &event.object);
    AUTO_ARENA scratch = {0};
    json_auto_t *document = json_pack("{s[o]}", "Records", describe(&event, position, &scratch));
    g_autofree char *text = json_dumps(document, JSON_COMPACT);
    *out = arena_copy(arena, slice_of(text));
    return text || error_set(err, ERR_CORRUPT, "an event holds something other than text");
}
