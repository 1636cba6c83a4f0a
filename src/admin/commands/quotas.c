/* quotas.c serves the commands on the quotas of buckets and users. */
#include <inttypes.h>

#include "src/admin/handlers.h"
#include "src/admin/reports/fields.h"
#include "src/iam/users/user.h"
#include "src/object/quota/settings.h"
#include "src/object/quota/survey.h"

static void add_figures(json_t *row, struct quota quota) {
    set_number(row, "quota_bytes", quota.limit_bytes);
    set_number(row, "used_bytes", quota.used_bytes);
}

static json_t *describe_bucket(const struct surveyed_bucket *bucket) {
    json_t *row = json_pack("{so}", "bucket", json_text(bucket->name));
    add_figures(row, bucket->quota);
    set_number(row, "upload_bytes", bucket->usage.fields[USAGE_PART_BYTES]);
    return row;
}

static json_t *describe_user(const struct surveyed_user *user) {
    json_t *row = json_pack("{so}", "user", json_text(user_id_name(user->id)));
    add_figures(row, user->quota);
    set_number(row, "owned_buckets", user->buckets);
    return row;
}

static bool take_survey(const struct admin_call *call, struct quota_survey *out,
                        struct error *err) {
    g_autoptr(snapshot_t) snapshot = NULL;
    return cluster_read(call->node->objects->cluster, &snapshot, err) &&
           quota_survey_take(snapshot, out, err);
}

bool admin_list_quotas(const struct admin_call *call, struct error *err) {
    AUTO_QUOTA_SURVEY survey = {0};
    if (!take_survey(call, &survey, err))
        return false;
    json_t *buckets = json_array();
    json_t *users = json_array();
    for (size_t i = 0; i < survey.buckets->len; i++) {
        const struct surveyed_bucket *bucket =
            &g_array_index(survey.buckets, struct surveyed_bucket, i);
        if (bucket->quota.limit_bytes)
            json_array_append_new(buckets, describe_bucket(bucket));
    }
    for (size_t i = 0; i < survey.users->len; i++)
        json_array_append_new(users,
                              describe_user(&g_array_index(survey.users, struct surveyed_user, i)));
    return call_reply(call, json_pack("{so so}", "buckets", buckets, "users", users));
}

/* What a command is about. Exactly one of the two names is set. */
struct holder {
    const char *bucket;
    const char *user;
    struct slice user_id;
};

static bool store_for_user(const struct admin_call *call, struct holder *holder,
                           uint64_t limit_bytes, struct error *err) {
    const struct objects *objects = call->node->objects;
    g_autoptr(snapshot_t) snapshot = NULL;
    if (!cluster_read(objects->cluster, &snapshot, err) ||
        !user_find_id(snapshot, slice_of(holder->user), &call->exchange->request.arena,
                      &holder->user_id, err))
        return false;
    if (holder->user_id.ptr && quota_set_for_user(objects, holder->user_id, limit_bytes, err))
        return true;
    bool is_missing = !holder->user_id.ptr || err->code == ERR_BAD_ACCESS_KEY;
    return is_missing && error_explain(err, ERR_NO_SUCH_USER, "No user has this name.");
}

static bool store(const struct admin_call *call, struct holder *holder, uint64_t limit_bytes,
                  struct error *err) {
    if (!holder->bucket == !holder->user)
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "Name either a bucket, or a user with --user.");
    bool is_done = holder->user ? store_for_user(call, holder, limit_bytes, err)
                                : quota_set_for_bucket(call->node->objects,
                                                       slice_of(holder->bucket), limit_bytes, err);
    const char *kind = holder->user ? "user" : "bucket";
    const char *name = holder->user ? holder->user : holder->bucket;
    if (!limit_bytes)
        return call_log(call, is_done, err, "remove the quota of the %s '%s'", kind, name);
    return call_log(call, is_done, err, "set the quota of the %s '%s' to %" PRIu64 " bytes", kind,
                    name, limit_bytes);
}

static json_t *add_summary(json_t *reply, struct quota quota, const char *otherwise) {
    const char *summary = quota.used_bytes > quota.limit_bytes
                              ? "More than the quota is used, so writes that add bytes are refused."
                              : otherwise;
    if (summary)
        json_object_set_new(reply, "summary", json_string(summary));
    return reply;
}

/* Returns NULL if the quota is gone again. */
static json_t *describe_holder(const struct quota_survey *survey, const struct holder *holder) {
    if (holder->user) {
        const struct surveyed_user *user = quota_survey_find_user(survey, holder->user_id);
        if (!user)
            return NULL;
        return add_summary(describe_user(user), user->quota,
                           user->buckets ? "The quota counts only the buckets that the user owns."
                                         : "The user owns no bucket, so the quota limits nothing "
                                           "yet. Set quotas on the buckets that it writes to.");
    }
    for (size_t i = 0; i < survey->buckets->len; i++) {
        const struct surveyed_bucket *bucket =
            &g_array_index(survey->buckets, struct surveyed_bucket, i);
        if (slice_is(bucket->name, holder->bucket) && bucket->quota.limit_bytes)
            return add_summary(describe_bucket(bucket), bucket->quota, NULL);
    }
    return NULL;
}

bool admin_set_quota(const struct admin_call *call, struct error *err) {
    struct holder holder = {0};
    json_int_t size = 0;
    AUTO_QUOTA_SURVEY survey = {0};
    if (!call_unpack(call, err, "{s?s s?s s?I}", "bucket", &holder.bucket, "user", &holder.user,
                     "size_bytes", &size))
        return false;
    if (size < (json_int_t)KIB)
        return error_explain(err, ERR_INVALID_ARGUMENT, "A quota needs a --size of at least 1KiB.");
    if (!store(call, &holder, (uint64_t)size, err) || !take_survey(call, &survey, err))
        return false;
    json_t *reply = describe_holder(&survey, &holder);
    return reply ? call_reply(call, reply)
                 : error_explain(err, ERR_PRECONDITION, "The quota was removed again meanwhile.");
}

bool admin_remove_quota(const struct admin_call *call, struct error *err) {
    struct holder holder = {0};
    return call_unpack(call, err, "{s?s s?s}", "bucket", &holder.bucket, "user", &holder.user) &&
           store(call, &holder, 0, err) &&
           call_reply(call, json_pack("{ss* ss* sn}", "bucket", holder.bucket, "user", holder.user,
                                      "quota_bytes"));
}
