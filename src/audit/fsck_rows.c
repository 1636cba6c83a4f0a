/* This part of fsck checks that every block of the metadata can be read, and decodes the rows that
 * no other part looks at. */
#include "keys/records/backlog_record.h"
#include "keys/records/bucket_record.h"
#include "keys/records/change_record.h"
#include "keys/records/channel_record.h"
#include "keys/records/hold_record.h"
#include "keys/records/iam/added_key_record.h"
#include "keys/records/iam/role_record.h"
#include "keys/records/kv_record.h"
#include "keys/records/reference_record.h"
#include "keys/records/remote/import_record.h"
#include "keys/records/remote/ledger_record.h"
#include "keys/records/remote/remote_record.h"
#include "keys/records/remote/replication_record.h"
#include "keys/records/trail/trail_record.h"
#include "keys/records/user_record.h"
#include "keys/schema/quota_key.h"
#include "src/audit/fsck.h"
#include "src/base/progress_bar.h"
#include "src/base/text.h"
#include "src/iam/access/policy.h"
#include "src/iam/users/policy_rows.h"
#include "src/iam/users/user_rows.h"
#include "src/object/crypto/key_history.h"
#include "src/object/website.h"

static bool is_channel_tail(struct slice key) {
    AUTO_ARENA arena = {0};
    return scope_parse(&arena, key_scope(FAMILY_MESSAGE, key)).depth == SCOPE_BUCKET;
}

static bool decode_policy(struct slice value, struct error *err) {
    AUTO_ARENA arena = {0};
    struct policy_record record;
    const struct policy *parsed;
    return policy_record_decode(value, &record, err) &&
           policy_record_parse(&record, &arena, &parsed, err);
}

/* The last byte of a document's key is its kind. */
static bool decode_document(struct slice key, struct slice value, struct error *err) {
    if (value_open(value).failed)
        return error_set(err, ERR_CORRUPT, "a bucket's setting is damaged or of a newer format");
    AUTO_ARENA arena = {0};
    struct naming_document document;
    return key.ptr[key.len - 1] != DOCUMENT_WEBSITE ||
           (bucket_document_decode(value, &document, err) &&
            website_decode(document.text, &arena, &(struct website){0}, err));
}

static bool decode_quota(struct slice key, struct slice value, struct error *err) {
    AUTO_ARENA arena = {0};
    if (quota_key_parse(&arena, key, &(struct slice){0}) == QUOTA_INVALID)
        return error_set(err, ERR_CORRUPT, "a quota's key is damaged or of a newer format");
    return number_decode(value, &(uint64_t){0}, err);
}

static bool decode_role(struct slice value, struct error *err) {
    AUTO_ARENA arena = {0};
    struct role_record record;
    const struct policy *parsed;
    return role_record_decode(value, &record, err) &&
           policy_parse_trust(record.trust, &arena, &parsed, err);
}

static bool decode_row(enum family family, struct slice key, struct slice value,
                       struct error *err) {
    bool is_bare = family < FAMILIES && slice_equal(key, family_prefix(family));
    struct feed_mark mark;
    switch (family) {
    case FAMILY_USER:
        return slice_equal(key, user_count_key())
                   ? counters_decode(value, &(struct counters){0}, err)
                   : user_record_decode(value, &(struct user_record){0}, err);
    case FAMILY_ACCESS_KEY:
        return key_record_decode(value, &(struct key_record){0}, err);
    case FAMILY_ADDED_KEY:
        return added_key_record_decode(value, &(enum key_origin){0}, err);
    case FAMILY_GROUP:
        return is_bare ? counters_decode(value, &(struct counters){0}, err)
                       : group_record_decode(value, &(struct group_record){0}, err);
    case FAMILY_POLICY:
        return is_bare ? counters_decode(value, &(struct counters){0}, err)
                       : decode_policy(value, err);
    case FAMILY_ROLE:
        return is_bare ? counters_decode(value, &(struct counters){0}, err)
                       : decode_role(value, err);
    case FAMILY_PROVIDER:
        return is_bare ? counters_decode(value, &(struct counters){0}, err)
                       : provider_record_decode(value, &(struct provider_record){0}, err);
    case FAMILY_EMAIL:
        return email_record_decode(value, &(struct slice){0}, err);
    case FAMILY_QUOTA:
        return decode_quota(key, value, err);
    case FAMILY_GRANT:
        return grant_decode(value, &(enum grant_level){0}, err);
    case FAMILY_CLEANUP:
    case FAMILY_MARKER:
        return marker_decode(value, &(struct marker){0}, err);
    case FAMILY_LAST_USE:
    case FAMILY_GENERATION:
    case FAMILY_USAGE:
    case FAMILY_LOCKS:
    case FAMILY_LINE:
    case FAMILY_FOREIGN_ID:
    case FAMILY_TALLY:
    case FAMILY_FENCE:
    case FAMILY_WASTE:
    case FAMILY_FOLDER:
    case FAMILY_MESSAGE_ID:
        return counters_decode(value, &(struct counters){0}, err);
    case FAMILY_EXTENT:
        return extent_record_decode(value, &(struct extent_record){0}, err);
    case FAMILY_STACK:
        return stack_record_decode(value, &(struct stack_record){0}, err);
    case FAMILY_SKETCH:
        return sketch_row_decode(value, &(struct sha256){0}, err);
    case FAMILY_BACKLOG:
        return backlog_decode(value, &(struct backlog_record){0}, err);
    case FAMILY_CHANGE:
        return is_bare ? feed_mark_decode(value, &mark, err)
                       : change_record_decode(value, &(struct change_record){0}, err);
    case FAMILY_OFFSET:
        return is_bare ? feed_mark_decode(value, &mark, err)
                       : offset_decode(value, &(struct offset){0}, err);
    case FAMILY_CHANNEL:
        return channel_record_decode(value, &(struct channel_record){0}, err);
    case FAMILY_MESSAGE:
        return is_channel_tail(key)
                   ? feed_mark_decode(value, &mark, err)
                   : message_record_decode(value, &(struct message_record){0}, err);
    case FAMILY_KV_ENTRY:
        return kv_record_decode(value, &(struct kv_record){0}, err);
    case FAMILY_KV_DELAYED:
        return message_record_decode(value, &(struct message_record){0}, err);
    case FAMILY_FLOOR:
        return channel_floor_decode(value, &(struct channel_floor){0}, err);
    case FAMILY_DELIVERY:
        return feed_mark_decode(value, &mark, err);
    case FAMILY_IMPORT:
        return import_row_check(key, value, err);
    case FAMILY_IMPORTED:
        return ledger_row_check(key, value, err);
    case FAMILY_REMOTE:
        return remote_record_decode(value, &(struct remote_record){0}, err);
    case FAMILY_REPLICATION:
        return replication_row_check(key, value, err);
    case FAMILY_AUDIT:
        return trail_row_check(key, value, err);
    case FAMILY_DOCUMENT:
        return decode_document(key, value, err);
    default:
        return !slice_equal(key, HOLDS_KEY) || holds_decode(value, 0, &(struct holds){0}, err);
    }
}

void fsck_check_rows(struct fsck *fsck) {
    g_autoptr(scan_t) scan = scan_open(fsck->snapshot, SLICE(""), STORE_KEYS_END);
    scan_skip_damage(scan);
    struct error err;
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        progress_bar_show("Reading the metadata", 0, 0);
        if (decode_row(family_of(key), key, row.value, &err))
            continue;
        g_autoptr(GString) name = g_string_new(NULL);
        uri_append_escaped(name, key, "!|/");
        fsck_problem(fsck, PROBLEM_ROW, "%s: %s", name->str, err.cause);
    }
    AUTO_ARENA arena = {0};
    if (!key_history_find(fsck->snapshot, &arena, &(struct key_history){0}, &err))
        fsck_problem(fsck, PROBLEM_ROW, "%s", err.cause);
    if (!scan_status(scan, &err))
        fsck_problem(fsck, PROBLEM_ROW, "some of the metadata is lost: %s", err.cause);
}
