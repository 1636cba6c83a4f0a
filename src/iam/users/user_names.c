#include "src/iam/users/user_names.h"

#include "keys/records/bucket_record.h"
#include "src/base/random.h"
#include "src/base/text.h"
#include "src/iam/access/account.h"
#include "src/iam/users/builtin_policies.h"

#define ALPHANUMERIC G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS
#define NAME_CHARACTERS ALPHANUMERIC "-_.@"
#define IMPORTED_NAME_SIGNS "-_.@+:~!$%&'()^|"
#define IMPORTED_NAME_CHARACTERS ALPHANUMERIC IMPORTED_NAME_SIGNS
#define EMAIL_CHARACTERS ALPHANUMERIC "-_.+'%"

enum {
    RANDOM_ACCESS_KEY_BYTES = 10,
    RANDOM_SECRET_BYTES = 20,
};

static bool is_made_of(struct slice text, const char *characters, size_t min, size_t max) {
    if (text.len < min || text.len > max)
        return false;
    for (size_t i = 0; i < text.len; i++)
        if (!text.ptr[i] || !strchr(characters, text.ptr[i]))
            return false;
    return true;
}

/* "anonymous" is the canonical id of a caller that does not sign its request. */
static bool is_reserved(struct slice name) {
    return slice_is_any_case(name, ROOT_USER) || slice_is_any_case(name, "anonymous") ||
           account_is_id(name) || !slice_is(account_of_name(name), ROOT_ACCOUNT);
}

bool user_check_name(struct slice name, struct error *err) {
    if (!is_made_of(name, NAME_CHARACTERS, 1, USER_NAME_MAX) || !g_ascii_isalnum(name.ptr[0]))
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "A user's name is 1 to %d letters, digits or any of - _ . @, and "
                             "starts with a letter or a digit.",
                             USER_NAME_MAX);
    return !is_reserved(name) || error_explain(err, ERR_INVALID_ARGUMENT, "This name is reserved.");
}

bool user_check_email(struct slice email, struct error *err) {
    struct slice domain = email;
    struct slice mailbox = slice_split(&domain, '@');
    if (email.len > EMAIL_MAX || !is_made_of(mailbox, EMAIL_CHARACTERS, 1, EMAIL_MAX) ||
        !is_made_of(domain, EMAIL_CHARACTERS, 1, EMAIL_MAX))
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "An email address is like name@example.com: at most %d letters, "
                             "digits or any of - _ . + ' %%, around one @.",
                             EMAIL_MAX);
    return true;
}

bool user_check_access_key(struct slice access_key, struct error *err) {
    return is_made_of(access_key, NAME_CHARACTERS, ACCESS_KEY_MIN, ACCESS_KEY_MAX) ||
           error_explain(err, ERR_INVALID_ARGUMENT,
                         "An access key is %d to %d letters, digits or any of - _ . @.",
                         ACCESS_KEY_MIN, ACCESS_KEY_MAX);
}

bool user_check_secret(struct slice secret, struct error *err) {
    bool is_valid = secret.len >= SECRET_KEY_MIN && secret.len <= SECRET_KEY_MAX;
    for (size_t i = 0; is_valid && i < secret.len; i++)
        is_valid = g_ascii_isgraph(secret.ptr[i]);
    return is_valid ||
           error_explain(err, ERR_INVALID_ARGUMENT,
                         "A secret key is %d to %d printable ASCII characters, without spaces.",
                         SECRET_KEY_MIN, SECRET_KEY_MAX);
}

static bool is_text(struct slice text, size_t min, size_t max) {
    for (size_t i = 0; i < text.len; i++)
        if (g_ascii_iscntrl(text.ptr[i]))
            return false;
    return text.len >= min && text.len <= max && slice_is_utf8(text);
}

bool user_check_label(struct slice name, struct error *err) {
    if (policy_is_builtin(name) || !slice_is(account_of_name(name), ROOT_ACCOUNT))
        return error_explain(err, ERR_INVALID_ARGUMENT, "This name is reserved.");
    return is_text(name, 1, LABEL_BYTES_MAX) ||
           error_explain(err, ERR_INVALID_ARGUMENT,
                         "The name of a group or a policy is 1 to %d bytes of text on one line.",
                         LABEL_BYTES_MAX);
}

bool user_check_iam_name(struct slice name, size_t max, struct error *err) {
    return is_made_of(name, ALPHANUMERIC "+=,.@_-", 1, max) ||
           error_explain(err, ERR_INVALID_ARGUMENT,
                         "A name is 1 to %zu letters, digits or any of + = , . @ _ -.", max);
}

bool user_check_iam_user_name(struct slice name, struct error *err) {
    return user_check_iam_name(name, USER_NAME_MAX, err) &&
           (!is_reserved(name) ||
            error_explain(err, ERR_INVALID_ARGUMENT, "This name is reserved."));
}

bool user_check_description(struct slice description, struct error *err) {
    return description.len <= DESCRIPTION_BYTES_MAX ||
           error_explain(err, ERR_INVALID_ARGUMENT, "A description has at most %d bytes.",
                         DESCRIPTION_BYTES_MAX);
}

bool user_check_imported_name(struct slice name, struct error *err) {
    if (!is_made_of(name, IMPORTED_NAME_CHARACTERS, 1, ACCESS_KEY_MAX))
        return error_explain(
            err, ERR_INVALID_ARGUMENT,
            "An imported user's name is 1 to %d ASCII letters, digits or any of %s", ACCESS_KEY_MAX,
            IMPORTED_NAME_SIGNS);
    return !is_reserved(name) || error_explain(err, ERR_INVALID_ARGUMENT, "This name is reserved.");
}

bool user_check_imported_pair(struct slice access_key, struct slice secret, struct error *err) {
    if (!is_made_of(access_key, IMPORTED_NAME_CHARACTERS "#*?", ACCESS_KEY_MIN, ACCESS_KEY_MAX))
        return error_explain(
            err, ERR_INVALID_ARGUMENT,
            "An imported access key is %d to %d ASCII letters, digits or any of %s", ACCESS_KEY_MIN,
            ACCESS_KEY_MAX, IMPORTED_NAME_SIGNS "#*?");
    return (secret.len >= SECRET_KEY_MIN && secret.len <= IMPORTED_SECRET_MAX) ||
           error_explain(err, ERR_INVALID_ARGUMENT, "An imported secret key has %d to %d bytes.",
                         SECRET_KEY_MIN, IMPORTED_SECRET_MAX);
}

static const char *random_hex(struct arena *arena, size_t len) {
    void *bytes = arena_alloc(arena, len);
    random_fill(bytes, len);
    return hex_encode(arena, slice_at(bytes, len));
}

struct slice user_random_access_key(struct arena *arena) {
    g_autofree char *upper = g_ascii_strup(random_hex(arena, RANDOM_ACCESS_KEY_BYTES), -1);
    return arena_copy(arena, slice_of(upper));
}

struct slice user_random_secret(struct arena *arena) {
    return slice_of(random_hex(arena, RANDOM_SECRET_BYTES));
}
