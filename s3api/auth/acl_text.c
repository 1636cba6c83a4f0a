#include "s3api/auth/acl_text.h"

#include "s3api/core/body.h"
#include "s3api/xml/xml_write.h"
#include "src/iam/users/user.h"

enum {
    /* Longer than any user's name or address. */
    GRANTEE_BYTES_MAX = 1024
};

static const char *const canned_names[] = {"",
                                           "private",
                                           "public-read",
                                           "public-read-write",
                                           "authenticated-read",
                                           "bucket-owner-read",
                                           "bucket-owner-full-control",
                                           NULL};
static const char *const permission_names[] = {"",          "READ",         "WRITE", "READ_ACP",
                                               "WRITE_ACP", "FULL_CONTROL", NULL};
static const char *const permission_headers[] = {"",
                                                 "x-amz-grant-read",
                                                 "x-amz-grant-write",
                                                 "x-amz-grant-read-acp",
                                                 "x-amz-grant-write-acp",
                                                 "x-amz-grant-full-control",
                                                 NULL};
static const char *const group_uris[] = {
    [GRANTEE_EVERYONE] = "http://acs.amazonaws.com/groups/global/AllUsers",
    [GRANTEE_ANY_USER] = "http://acs.amazonaws.com/groups/global/AuthenticatedUsers",
};

static void add(struct acl *acl, enum grantee grantee, enum permission permission,
                struct slice user) {
    acl->entries[acl->count++] = (struct acl_entry){grantee, permission, user};
}

static bool find_group(struct slice uri, enum grantee *out, struct error *err) {
    *out = slice_is(uri, group_uris[GRANTEE_EVERYONE]) ? GRANTEE_EVERYONE : GRANTEE_ANY_USER;
    return slice_is(uri, group_uris[*out]) ||
           error_explain(err, ERR_INVALID_ARGUMENT, "Talus does not have the group '%.*s'.",
                         SLICE_ARGS(uri));
}

/* `kind` is id, emailAddress or uri, in any case. */
static bool add_named(struct request *request, struct slice kind, struct slice name,
                      enum permission permission, struct acl *out, struct error *err) {
    struct snapshot *snapshot = request->view.snapshot;
    if (out->count == ACL_ENTRIES_MAX)
        return error_explain(err, ERR_MALFORMED_ACL, "An ACL has at most %d grants.",
                             ACL_ENTRIES_MAX);
    if (!name.len || name.len > GRANTEE_BYTES_MAX)
        return error_explain(err, ERR_INVALID_ARGUMENT, "A grantee has 1 to %d bytes.",
                             GRANTEE_BYTES_MAX);
    struct acl_entry *entry = &out->entries[out->count++];
    *entry = (struct acl_entry){.permission = permission};
    if (slice_is_any_case(kind, "uri"))
        return find_group(name, &entry->grantee, err);
    if (slice_is_any_case(kind, "emailAddress"))
        return user_find_email(snapshot, name, request->arena, &entry->user, err) &&
               (entry->user.ptr || error_code(err, ERR_UNKNOWN_EMAIL));
    if (!slice_is_any_case(kind, "id"))
        return error_explain(err, ERR_INVALID_ARGUMENT, "A grantee is id=, emailAddress= or uri=.");
    return user_find_id(snapshot, name, request->arena, &entry->user, err) &&
           (entry->user.ptr || error_explain(err, ERR_INVALID_ARGUMENT,
                                             "No user has the id '%.*s'.", SLICE_ARGS(name)));
}

static struct slice unquoted(struct slice text) {
    text = slice_trim(text);
    bool is_quoted = text.len >= 2 && text.ptr[0] == '"' && text.ptr[text.len - 1] == '"';
    return is_quoted ? slice_at(text.ptr + 1, text.len - 2) : text;
}

static bool read_grant_header(struct request *request, enum permission permission, struct acl *out,
                              struct error *err) {
    struct slice list = request_header(request, permission_headers[permission]);
    while (list.len) {
        struct slice name = slice_split(&list, ',');
        struct slice kind = slice_trim(slice_split(&name, '='));
        if (!add_named(request, kind, unquoted(name.ptr ? name : kind), permission, out, err))
            return false;
    }
    return true;
}

static bool read_canned(struct slice name, enum canned_acl *out, struct error *err) {
    *out = CANNED_NONE;
    for (unsigned i = 1; canned_names[i]; i++)
        if (slice_is(name, canned_names[i]))
            *out = i;
    return *out || !name.ptr ||
           error_explain(err, ERR_INVALID_ARGUMENT, "Talus does not have the canned ACL '%.*s'.",
                         SLICE_ARGS(name));
}

bool acl_text_read_headers(struct request *request, struct stated_acl *out, struct error *err) {
    out->owner = NO_SLICE;
    out->listed.count = 0;
    if (!read_canned(request_header(request, "x-amz-acl"), &out->canned, err))
        return false;
    for (unsigned permission = 1; permission_headers[permission]; permission++)
        if (!read_grant_header(request, permission, &out->listed, err))
            return false;
    out->is_given = out->canned || out->listed.count;
    return !out->canned || !out->listed.count ||
           error_explain(err, ERR_INVALID_REQUEST,
                         "x-amz-acl and x-amz-grant-* exclude each other.");
}

/* The grantee's type, whether an attribute or an element, is ignored, since the grantee's children
 * imply it. */
static bool read_grant(struct request *request, const struct xml_node *grant, struct acl *out,
                       struct error *err) {
    const struct xml_node *grantee = xml_find(grant->first_child, "Grantee");
    unsigned permission = PERMISSION_NONE;
    if (!xml_require_shape(grant, "Grantee! Permission!", err) ||
        !xml_require_shape(grantee, "ID DisplayName EmailAddress URI Type type", err) ||
        !xml_read_choice(grant, "Permission", permission_names, &permission, err))
        return false;
    const char *kind = xml_value(grantee, "ID").len ? "ID" : "EmailAddress";
    bool is_group = xml_value(grantee, "URI").len > 0;
    if (is_group == (xml_value(grantee, kind).len > 0))
        return error_explain(err, ERR_MALFORMED_ACL,
                             "<Grantee> has one of <ID>, <EmailAddress> and <URI>.");
    kind = is_group ? "URI" : kind;
    return add_named(request, slice_of(kind), xml_value(grantee, kind), permission, out, err);
}

static bool read_document(struct request *request, struct stated_acl *out, struct error *err) {
    const struct xml_node *root;
    if (!body_parse(request, "AccessControlPolicy", &root, err) ||
        !xml_require_shape(root, "Owner AccessControlList!", err))
        return false;
    const struct xml_node *owner = xml_find(root->first_child, "Owner");
    const struct xml_node *list = xml_find(root->first_child, "AccessControlList");
    if ((owner && !xml_require_shape(owner, "ID DisplayName", err)) ||
        !xml_require_shape(list, "Grant*", err))
        return false;
    out->is_given = true;
    out->owner = owner ? xml_value(owner, "ID") : NO_SLICE;
    xml_for_each(grant, list, "Grant") {
        if (!read_grant(request, grant, &out->listed, err))
            return false;
    }
    return true;
}

bool acl_text_read_either(struct request *request, struct stated_acl *out, struct error *err) {
    if (!acl_text_read_headers(request, out, err))
        return false;
    if (!slice_trim(slice_of_string(request->document)).len)
        return out->is_given || error_code(err, ERR_MISSING_ACL);
    if (out->is_given)
        return error_explain(err, ERR_UNEXPECTED_CONTENT,
                             "An ACL is in the headers or in the body, not in both.");
    if (read_document(request, out, err))
        return true;
    if (err->code == ERR_MALFORMED_XML)
        err->code = ERR_MALFORMED_ACL;
    return false;
}

void acl_text_resolve(const struct stated_acl *stated, struct slice owner,
                      struct slice bucket_owner, struct acl *out) {
    enum canned_acl canned = stated->canned;
    out->headers = NO_SLICE;
    out->count = stated->listed.count;
    memcpy(out->entries, stated->listed.entries, out->count * sizeof *out->entries);
    if (stated->is_given && !canned)
        return;
    add(out, GRANTEE_USER, PERMISSION_FULL_CONTROL, owner);
    if (canned == CANNED_PUBLIC_READ || canned == CANNED_PUBLIC_READ_WRITE)
        add(out, GRANTEE_EVERYONE, PERMISSION_READ, NO_SLICE);
    if (canned == CANNED_PUBLIC_READ_WRITE)
        add(out, GRANTEE_EVERYONE, PERMISSION_WRITE, NO_SLICE);
    if (canned == CANNED_AUTHENTICATED_READ)
        add(out, GRANTEE_ANY_USER, PERMISSION_READ, NO_SLICE);
    if (canned == CANNED_BUCKET_OWNER_READ && !slice_equal(owner, bucket_owner))
        add(out, GRANTEE_USER, PERMISSION_READ, bucket_owner);
    if (canned == CANNED_BUCKET_OWNER_FULL_CONTROL && !slice_equal(owner, bucket_owner))
        add(out, GRANTEE_USER, PERMISSION_FULL_CONTROL, bucket_owner);
}

static void write_grant(GString *out, const struct acl_entry *entry) {
    bool is_user = entry->grantee == GRANTEE_USER;
    xml_open(out, "Grant");
    g_string_append_printf(
        out, "<Grantee xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\" xsi:type=\"%s\">",
        is_user ? "CanonicalUser" : "Group");
    if (is_user) {
        xml_slice(out, "ID", user_id_name(entry->user));
        xml_slice(out, "DisplayName", user_id_name(entry->user));
    } else {
        xml_text(out, "URI", group_uris[entry->grantee]);
    }
    xml_close(out, "Grantee");
    xml_text(out, "Permission", permission_names[entry->permission]);
    xml_close(out, "Grant");
}

void acl_text_reply(struct request *request, struct slice stored, struct slice owner) {
    struct acl acl;
    acl_decode(stored, owner, &acl);
    GString *out = reply_xml(request, "AccessControlPolicy");
    xml_user(out, "Owner", owner);
    xml_open(out, "AccessControlList");
    for (size_t i = 0; i < acl.count; i++)
        write_grant(out, &acl.entries[i]);
    xml_close(out, "AccessControlList");
    xml_close(out, "AccessControlPolicy");
}
