/* keys.c holds the handlers on a user's access keys. A key that IAM creates is an added key, and
 * the others also list, disable and delete the main pair. */
#include "s3api/core/service.h"
#include "s3api/iam/describe.h"
#include "s3api/iam/handlers.h"
#include "s3api/iam/page.h"
#include "s3api/iam/self_service.h"
#include "s3api/xml/xml_write.h"
#include "src/iam/users/added_keys.h"
#include "src/iam/users/user_names.h"

static void describe_key(struct call *call, const struct entity *user, struct slice access_key,
                         const struct key_terms *terms) {
    xml_slice(call->out, "UserName", describe_name(user));
    xml_slice(call->out, "AccessKeyId", access_key);
    xml_text(call->out, "Status", terms->is_disabled ? "Inactive" : "Active");
    xml_date(call->out, "CreateDate",
             terms->created_ms ? terms->created_ms : user->user.created_ms);
}

bool iam_create_key(struct call *call, struct error *err) {
    const struct objects *objects = call->request->objects;
    struct entity found;
    if (!self_service_open_user(call, &found, err))
        return false;
    struct user user = {found.name, found.user};
    struct added_key key = {
        .user = user.name,
        .pair = {user_random_access_key(call->arena), user_random_secret(call->arena)},
        .terms.created_ms = objects->wall_ms(),
    };
    struct key_record existing;
    if (!self_service_check_creation(call, &user, err) ||
        !user_claim_key(call->decision, &user, key.pair.access_key, &existing, err) ||
        !key_store(objects->vault, call->decision, &user, &key, err))
        return false;
    if (call->is_self_service)
        own_key_set_origin(call->decision, user.name, key.pair.access_key, KEY_OWN);
    xml_open(call->out, "AccessKey");
    describe_key(call, &found, key.pair.access_key, &key.terms);
    xml_slice(call->out, "SecretAccessKey", key.pair.secret);
    xml_close(call->out, "AccessKey");
    return true;
}

struct open_key {
    struct user user;
    struct slice access_key;
    struct key_record record;
};

typedef bool user_opener(struct call *call, struct entity *out, struct error *err);

static bool open_key(struct call *call, user_opener *open_user, struct open_key *out,
                     struct error *err) {
    struct entity user;
    if (!parameter_require(&call->parameters, "AccessKeyId", &out->access_key, err) ||
        !open_user(call, &user, err) ||
        !user_read_key(call->decision, out->access_key, &out->record, err))
        return false;
    out->user = (struct user){user.name, user.user};
    return slice_equal(out->record.user, user.name) ||
           error_explain(err, ERR_NO_SUCH_USER, "The user has no such access key.");
}

bool iam_update_key(struct call *call, struct error *err) {
    struct slice status = parameter(&call->parameters, "Status");
    if (!slice_is(status, "Active") && !slice_is(status, "Inactive"))
        return error_explain(err, ERR_VALIDATION, "Status is Active or Inactive.");
    struct open_key key;
    if (!open_key(call, call_open_user_or_self, &key, err))
        return false;
    key.record.terms.is_disabled = slice_is(status, "Inactive");
    user_write(call->decision, &key.user);
    user_write_key(call->decision, &key.user, (struct key_pair){key.access_key, key.record.secret},
                   key.record.terms);
    return true;
}

bool iam_delete_key(struct call *call, struct error *err) {
    struct open_key key;
    if (!open_key(call, self_service_open_user, &key, err) ||
        !self_service_check_deletion(call, &key.user, key.access_key, &key.record.terms, err))
        return false;
    key_withdraw(call->decision, &key.user, key.access_key);
    return true;
}

static bool write_key(struct call *call, struct slice access_key, const void *context,
                      struct error *err) {
    const struct entity *user = context;
    struct key_record record;
    if (!user_read_key(call->decision, access_key, &record, err))
        return false;
    describe_key(call, user, access_key, &record.terms);
    return !call->request->service->is_for_console ||
           self_service_describe_key(call, &(struct user){user->name, user->user}, access_key,
                                     &record.terms, err);
}

bool iam_list_keys(struct call *call, struct error *err) {
    struct entity user;
    GArray *access_keys;
    struct page page;
    return self_service_open_user(call, &user, err) &&
           user_list_keys(call->decision->snapshot, &(struct user){user.name, user.user},
                          call->arena, &access_keys, err) &&
           page_pick(call, access_keys, NULL, NULL, &page, err) &&
           page_write(call, "AccessKeyMetadata", &page, write_key, &user, err);
}

/* A key of another account is refused as an unknown one is. */
static bool open_key_holder(struct call *call, struct slice access_key, struct entity *out,
                            struct error *err) {
    struct key_record record;
    if (!user_read_key(call->decision, access_key, &record, err))
        return false;
    bool is_own = slice_equal(record.user, call->request->caller.user);
    if (!record.user.ptr ||
        !(is_own || slice_equal(account_of_name(record.user), call->account.id)))
        return call_authorize(call, NULL, SLICE("*"), NULL, err) &&
               error_explain(err, ERR_NO_SUCH_USER, "No user has this access key.");
    return entity_read(call->decision, ENTITY_USER, record.user, out, err) &&
           call_authorize_on(call, NULL, out, err);
}

bool iam_get_key_last_used(struct call *call, struct error *err) {
    struct slice access_key;
    struct entity user;
    struct last_use use;
    if (!parameter_require(&call->parameters, "AccessKeyId", &access_key, err) ||
        !open_key_holder(call, access_key, &user, err) ||
        !last_use_find(call->decision->snapshot, LAST_USE_OF_KEY, access_key, &use, err))
        return false;
    xml_slice(call->out, "UserName", describe_name(&user));
    xml_open(call->out, "AccessKeyLastUsed");
    if (use.at_ms)
        xml_date(call->out, "LastUsedDate", use.at_ms);
    xml_text(call->out, "ServiceName", use.at_ms ? aws_service_name(use.service) : "N/A");
    xml_text(call->out, "Region", "N/A");
    xml_close(call->out, "AccessKeyLastUsed");
    return true;
}
