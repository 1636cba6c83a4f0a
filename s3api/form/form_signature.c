#include "s3api/form/form_signature.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "s3api/auth/authenticate.h"
#include "s3api/core/service.h"
#include "s3api/form/form_fields.h"
#include "src/base/text.h"

#define TOKEN_FIELD "x-amz-security-token"

static const char *const v4_fields[] = {"x-amz-algorithm", "x-amz-credential", "x-amz-signature",
                                        NULL};
static const char *const v2_fields[] = {"awsaccesskeyid", "signature", NULL};

static bool has_any(struct slice fields, const char *const *names) {
    while (*names && !form_field(fields, *names).ptr)
        names++;
    return *names != NULL;
}

static bool require_field(struct slice fields, const char *name, struct error *err) {
    return form_field(fields, name).ptr ||
           error_explain(err, ERR_INVALID_ARGUMENT,
                         "A signed form needs the field '%s', before the file.", name);
}

static bool require_all(struct slice fields, const char *const *names, struct error *err) {
    for (; *names; names++)
        if (!require_field(fields, *names, err))
            return false;
    return require_field(fields, "policy", err);
}

static bool check_scope(struct slice scope, struct slice date, struct error *err) {
    struct slice day = slice_split(&scope, '/');
    slice_split(&scope, '/');
    if (!slice_is(scope, "s3/aws4_request"))
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "x-amz-credential is not KEY/DATE/REGION/s3/aws4_request.");
    return slice_equal(day, slice_split(&date, 'T')) ||
           error_explain(err, ERR_INVALID_ARGUMENT, "The credential's date is not x-amz-date's.");
}

static bool verify_v4(struct request *request, struct slice fields, struct error *err) {
    if (!require_all(fields, v4_fields, err))
        return false;
    if (!slice_is(form_field(fields, "x-amz-algorithm"), SIGV4_ALGORITHM))
        return error_explain(err, ERR_INVALID_ARGUMENT, "x-amz-algorithm is " SIGV4_ALGORITHM ".");
    struct slice date = form_field(fields, "x-amz-date");
    uint64_t signed_at_ms;
    if (!date_parse_basic(date, &signed_at_ms))
        return error_explain(err, ERR_INVALID_ARGUMENT, "x-amz-date is not like 20260102T030405Z.");
    struct slice scope = form_field(fields, "x-amz-credential");
    struct slice access_key = slice_split(&scope, '/');
    struct key_holder holder;
    if (!check_scope(scope, date, err) ||
        !authenticate_find_key(request, access_key, form_field(fields, TOKEN_FIELD), &holder,
                               err) ||
        !sigv4_verify_policy(form_field(fields, "policy"), scope, holder.secret.ptr,
                             form_field(fields, "x-amz-signature"), err))
        return false;
    request->caller = (struct caller){holder.user,  SIGNED_IN_FORM,   false,
                                      signed_at_ms, holder.principal, access_key};
    return true;
}

static bool is_v2_signature(struct slice signature, struct slice policy, struct slice secret) {
    AUTO_ARENA arena = {0};
    uint8_t expected[SHA_DIGEST_LENGTH];
    struct slice given;
    return HMAC(EVP_sha1(), secret.ptr, (int)secret.len, (const uint8_t *)policy.ptr, policy.len,
                expected, NULL) &&
           base64_decode(&arena, signature, &given) && given.len == sizeof expected &&
           CRYPTO_memcmp(given.ptr, expected, sizeof expected) == 0;
}

static bool verify_v2(struct request *request, struct slice fields, struct error *err) {
    if (request->service->refuses_sigv2)
        return error_explain(err, ERR_INVALID_REQUEST,
                             "Signature Version 2 is turned off. Please use " SIGV4_ALGORITHM
                             " (in boto3, signature_version='s3v4').");
    struct key_holder holder;
    struct slice access_key = form_field(fields, "awsaccesskeyid");
    if (!require_all(fields, v2_fields, err) ||
        !authenticate_find_key(request, access_key, form_field(fields, TOKEN_FIELD), &holder, err))
        return false;
    if (!is_v2_signature(slice_trim(form_field(fields, "signature")), form_field(fields, "policy"),
                         holder.secret))
        return error_code(err, ERR_BAD_SIGNATURE);
    request->caller =
        (struct caller){holder.user, SIGNED_IN_FORM, true, 0, holder.principal, access_key};
    return true;
}

bool form_authenticate(struct request *request, struct slice fields, struct error *err) {
    bool is_v4 = has_any(fields, v4_fields);
    bool is_v2 = has_any(fields, v2_fields);
    bool is_request_signed = request->caller.signing != SIGNED_NOT;
    request->caller = (struct caller){0};
    if (form_field(fields, TOKEN_FIELD).len && !is_v4 && !is_v2)
        return error_explain(err, ERR_INVALID_TOKEN,
                             "The form has a session token, but no signature.");
    if (is_v4 && is_v2)
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "The form has fields of two versions of signature.");
    if (!is_v4 && !is_v2)
        return !form_field(fields, "policy").ptr ||
               error_explain(err, ERR_INVALID_ARGUMENT,
                             "The form has a policy, but no signature before the file.");
    if (is_request_signed)
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "A signed form cannot have an Authorization header or a signed URL.");
    bool is_genuine = is_v4 ? verify_v4(request, fields, err) : verify_v2(request, fields, err);
    authenticate_note_use(request, SERVICE_S3);
    return is_genuine;
}
