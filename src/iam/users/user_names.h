/* user_names.h validates a user's name, email address and keys, and generates random keys.
 *
 * Invariants: Except for a secret, no valid text needs quoting in a signature's credential or in an
 * ACL header. No error message repeats the text, which may be a secret that was given in the wrong
 * place.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/base/arena.h"
#include "src/base/error.h"

enum {
    USER_NAME_MAX = 64,
    EMAIL_MAX = 254,
    ACCESS_KEY_MIN = 3,
    ACCESS_KEY_MAX = 128,
    SECRET_KEY_MIN = 8,
    SECRET_KEY_MAX = 128,
    IMPORTED_SECRET_MAX = 1024,
    LABEL_BYTES_MAX = 128,
    DESCRIPTION_BYTES_MAX = 1536,
};

/* Each fails with ERR_INVALID_ARGUMENT, and states the rule. */
MUST_USE bool user_check_name(struct slice name, struct error *err);
MUST_USE bool user_check_email(struct slice email, struct error *err);
MUST_USE bool user_check_access_key(struct slice access_key, struct error *err);
MUST_USE bool user_check_secret(struct slice secret, struct error *err);
/* For the name of a group or of a policy. */
MUST_USE bool user_check_label(struct slice name, struct error *err);
/* These two have AWS's rules, for what is created through IAM. */
MUST_USE bool user_check_iam_name(struct slice name, size_t max, struct error *err);
MUST_USE bool user_check_iam_user_name(struct slice name, struct error *err);
MUST_USE bool user_check_description(struct slice description, struct error *err);
/* An application must keep its keys, so these accept all that a signature and an id can hold. */
MUST_USE bool user_check_imported_name(struct slice name, struct error *err);
MUST_USE bool user_check_imported_pair(struct slice access_key, struct slice secret,
                                       struct error *err);

/* These return 20 and 40 characters, as at AWS, followed by a NUL. */
struct slice user_random_access_key(struct arena *arena);
struct slice user_random_secret(struct arena *arena);
