#include "s3api/iam/self_service.h"

#include "s3api/core/service.h"
#include "s3api/xml/xml_write.h"
#include "src/iam/sessions/last_use.h"

static bool is_offered(const struct call *call) {
    return call->request->service->is_for_console && !call->request->caller.principal.session &&
           !parameter(&call->parameters, "UserName").ptr;
}

bool self_service_open_user(struct call *call, struct entity *out, struct error *err) {
    if (call_open_user_or_self(call, out, err))
        return true;
    call->is_self_service = err->code == ERR_ACCESS_DENIED && is_offered(call);
    return call->is_self_service && call_open_user_or_self(call, out, err);
}

/* The caller's key is read again, since it may have been ended after the call was authenticated. */
bool self_service_check_creation(struct call *call, const struct user *user, struct error *err) {
    if (!call->is_self_service)
        return true;
    struct slice access_key = call->request->caller.access_key;
    struct key_record key;
    enum key_origin origin;
    if (!user_read_key(call->decision, access_key, &key, err) ||
        !own_key_find_origin(call->decision->snapshot, user->name, access_key, &origin, err))
        return false;
    if (!slice_equal(key.user, user->name) || key.is_disabled || key.terms.is_disabled)
        return error_code(err, ERR_BAD_ACCESS_KEY);
    if (origin == KEY_OWN_EARLIER || slice_equal(access_key, user->record.old_access_key))
        return error_explain(err, ERR_ACCESS_DENIED,
                             "This key is being replaced, and cannot make another. Sign in with "
                             "your new keys.");
    return true;
}

bool self_service_check_deletion(struct call *call, const struct user *user,
                                 struct slice access_key, const struct key_terms *terms,
                                 struct error *err) {
    if (!call->is_self_service)
        return true;
    if (slice_equal(access_key, user->record.access_key) ||
        slice_equal(access_key, user->record.old_access_key))
        return error_explain(err, ERR_ACCESS_DENIED, "Only the operator can end a main key.");
    /* A script that adds the key again would otherwise bring it back enabled. */
    return !terms->is_disabled ||
           error_explain(err, ERR_ACCESS_DENIED, "Only the operator can delete a disabled key.");
}

static const char *kind_of(const struct user *user, struct slice access_key,
                           enum key_origin origin) {
    if (slice_equal(access_key, user->record.access_key))
        return "main";
    if (slice_equal(access_key, user->record.old_access_key))
        return "old";
    return origin == KEY_GIVEN ? "added" : "own";
}

bool self_service_describe_key(struct call *call, const struct user *user, struct slice access_key,
                               const struct key_terms *terms, struct error *err) {
    struct snapshot *snapshot = call->decision->snapshot;
    enum key_origin origin;
    struct last_use use;
    if (!own_key_find_origin(snapshot, user->name, access_key, &origin, err) ||
        !last_use_find(snapshot, LAST_USE_OF_KEY, access_key, &use, err))
        return false;
    xml_text(call->out, "Kind", kind_of(user, access_key, origin));
    xml_bool(call->out, "HasPolicy", terms->has_policy);
    if (terms->expires_ms)
        xml_date(call->out, "Expiration", terms->expires_ms);
    if (use.at_ms)
        xml_date(call->out, "LastUsedDate", use.at_ms);
    return true;
}
