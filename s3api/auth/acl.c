#include "s3api/auth/acl.h"

#include "s3api/auth/acl_text.h"
#include "s3api/auth/authorize.h"
#include "s3api/auth/ownership.h"
#include "s3api/auth/target.h"
#include "s3api/core/routes.h"
#include "s3api/core/service.h"
#include "src/iam/access/access.h"
#include "src/object/bucket_settings.h"

static struct slice encode(struct arena *arena, const struct stated_acl *stated, struct slice owner,
                           struct slice bucket_owner, struct slice headers) {
    struct acl acl;
    acl_text_resolve(stated, owner, bucket_owner, &acl);
    acl.headers = headers;
    return acl_encode(arena, &acl, owner);
}

bool acl_require_not_blocked(const struct bucket_record *bucket, struct slice acl,
                             struct error *err) {
    return !(bucket->public_block & BLOCK_PUBLIC_ACLS) || !acl_is_public(acl) ||
           error_explain(err, ERR_ACCESS_DENIED,
                         "The ACL is public, and the bucket has BlockPublicAcls.");
}

/* Returns the caller's id if the caller is to own the new object, or an absent slice if the
 * bucket's owner is. */
static struct slice writer_as_owner(const struct request *request, enum canned_acl canned) {
    const struct bucket_record *bucket = &request->bucket.record;
    struct slice user = request->caller.principal.id;
    bool hands_over =
        !access_trusts_writer(bucket, user) ||
        (bucket->ownership == OWNERSHIP_PREFERRED && canned == CANNED_BUCKET_OWNER_FULL_CONTROL);
    bool acts_for_owner = slice_equal(user, bucket->owner) || slice_is(user, ROOT_USER) ||
                          authorizer_has_grant(request) ||
                          request->caller.principal.traits.is_confined ||
                          request->caller.principal.traits.is_member;
    return hands_over || acts_for_owner ? NO_SLICE : user;
}

/* Whether the ACL gives full control to the bucket's owner. A bucket with ACLs disabled still
 * accepts such an ACL. */
static bool gives_all_to_owner(const struct stated_acl *stated, struct slice owner) {
    const struct acl_entry *first = stated->listed.entries;
    return stated->canned == CANNED_BUCKET_OWNER_FULL_CONTROL ||
           (stated->listed.count == 1 && first->permission == PERMISSION_FULL_CONTROL &&
            slice_equal(first->user, owner));
}

static struct slice headers_to_keep(const struct request *request) {
    if (request->route->handle != handle_create_upload)
        return NO_SLICE;
    GString *list = g_string_new(NULL);
    for (size_t i = 0; i < request->http->headers->len; i++) {
        const struct field *header = field_at(request->http->headers, i);
        if (header->value.len && (slice_is(header->name, "x-amz-acl") ||
                                  slice_starts_with(header->name, SLICE("x-amz-grant-"))))
            pair_list_add(list, header->name, header->value);
    }
    return arena_take(request->arena, list);
}

bool acl_read_for_object(struct request *request, struct attributes *out, struct error *err) {
    const struct bucket_record *bucket = &request->bucket.record;
    struct stated_acl stated;
    if (!acl_text_read_headers(request, &stated, err))
        return false;
    out->owner = writer_as_owner(request, stated.canned);
    out->acl = NO_SLICE;
    if (!stated.is_given)
        return true;
    if (bucket->ownership == OWNERSHIP_ENFORCED && !gives_all_to_owner(&stated, bucket->owner))
        return error_code(err, ERR_ACLS_DISABLED);
    out->acl = encode(request->arena, &stated, acl_owner_of(bucket, out), bucket->owner,
                      headers_to_keep(request));
    /* These ACLs give access to nobody but the owners of the object and of the bucket. */
    bool is_private = stated.canned == CANNED_PRIVATE ||
                      stated.canned == CANNED_BUCKET_OWNER_READ ||
                      gives_all_to_owner(&stated, bucket->owner);
    if (is_private || (acl_require_not_blocked(bucket, out->acl, err) &&
                       authorize_acl(request, out->acl, NULL, err)))
        return true;
    /* MinIO ignores ACLs, so many of its clients send one by habit. Their objects stay private. */
    out->acl = NO_SLICE;
    return request->caller.principal.traits.is_confined;
}

bool acl_read_for_bucket(struct request *request, struct bucket_record *out, struct error *err) {
    struct stated_acl stated;
    if (!acl_text_read_headers(request, &stated, err))
        return false;
    out->acl = encode(request->arena, &stated, out->owner, out->owner, NO_SLICE);
    return ownership_read_header(request, out, err);
}

static void reply_acl(struct request *request, struct slice acl, struct slice owner) {
    bool is_in_force = request->bucket.record.ownership != OWNERSHIP_ENFORCED;
    acl_text_reply(request, is_in_force ? acl : NO_SLICE, owner);
}

bool handle_get_bucket_acl(struct request *request, struct error *err G_GNUC_UNUSED) {
    reply_acl(request, request->bucket.record.acl, request->bucket.record.owner);
    return true;
}

bool handle_get_object_acl(struct request *request, struct error *err G_GNUC_UNUSED) {
    const struct bucket_record *bucket = &request->bucket.record;
    const struct manifest *manifest = &request->head.manifest;
    reply_version(request, "x-amz-version-id", bucket->versioning, manifest->version);
    reply_acl(request, manifest->attributes.acl, acl_owner_of(bucket, &manifest->attributes));
    return true;
}

struct acl_change {
    struct request *request;
    struct stated_acl stated;
};

/* Looking up grantees needs a fresh view. The bucket's name may belong to another bucket by now, so
 * the request is authorized again. */
static bool read_change(struct request *request, struct acl_change *out, struct error *err) {
    out->request = request;
    return target_find_bucket(request, err) && target_admit(request, err) &&
           acl_text_read_either(request, &out->stated, err);
}

static bool replace_acl(struct arena *arena, const struct stated_acl *stated,
                        const struct bucket_record *bucket, struct slice owner, struct slice *acl,
                        struct error *err) {
    if (bucket->ownership == OWNERSHIP_ENFORCED)
        return error_code(err, ERR_ACLS_DISABLED);
    if (stated->owner.len && !slice_equal(stated->owner, user_id_name(owner)))
        return error_explain(err, ERR_ACCESS_DENIED, "An ACL cannot change the owner.");
    *acl = encode(arena, stated, owner, bucket->owner, NO_SLICE);
    return acl_require_not_blocked(bucket, *acl, err);
}

static bool set_bucket_acl(struct decision *decision, struct bucket *bucket, void *context,
                           struct error *err) {
    const struct acl_change *change = context;
    struct bucket_record *record = &bucket->record;
    return replace_acl(decision->arena, &change->stated, record, record->owner, &record->acl, err);
}

bool handle_put_bucket_acl(struct request *request, struct error *err) {
    struct acl_change change;
    return read_change(request, &change, err) &&
           bucket_edit(request->objects, &request->bucket, set_bucket_acl, &change, err) &&
           reply_status(request, 200);
}

static bool set_object_acl(struct decision *decision, const struct bucket *bucket,
                           const struct manifest *version, struct attributes *attributes,
                           void *context, struct error *err) {
    const struct acl_change *change = context;
    struct slice owner = acl_owner_of(&bucket->record, attributes);
    /* The key may have a new version by now, with another owner, so the change is authorized
     * again. */
    return replace_acl(decision->arena, &change->stated, &bucket->record, owner, &attributes->acl,
                       err) &&
           authorize_acl(change->request, attributes->acl, &version->attributes, err);
}

bool handle_put_object_acl(struct request *request, struct error *err) {
    struct acl_change change;
    struct version_id id;
    if (!read_change(request, &change, err) ||
        !object_amend(request->objects, request->name, request_cause(request, EVENT_PUT_ACL),
                      set_object_acl, &change, &id, err))
        return false;
    reply_version(request, "x-amz-version-id", request->bucket.record.versioning, id);
    return reply_status(request, 200);
}

bool acl_is_marked_public(const struct request *request, const struct attributes *object) {
    return request->service->is_for_console &&
           access_is_object_public(&request->bucket.record, object);
}
