/* minio_export.h reads the zip that `mc admin cluster iam export` writes.
 *
 * Invariants: An export that lacks a file or has an entry of the wrong shape is refused whole,
 * since what is missing could be a Deny. No error quotes its contents, which hold secrets.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include <jansson.h>

#include "src/base/error.h"
#include "src/base/slice.h"

enum {
    EXPORT_FILE_BYTES_MAX = 64 * 1024 * 1024, /* For the zip, and for each file in it. */
};

#define EXPORT_POLICIES "policies.json"
#define EXPORT_USERS "users.json"
#define EXPORT_GROUPS "groups.json"
#define EXPORT_ACCOUNTS "svcaccts.json"
#define EXPORT_USER_MAPPINGS "user_mappings.json"
#define EXPORT_GROUP_MAPPINGS "group_mappings.json"
#define EXPORT_SESSION_MAPPINGS "stsuser_mappings.json"

/* Sets *out to an object with a member for each of those files. Another file that is not empty is
 * there as null. The caller frees *out, even after a failure. */
MUST_USE bool minio_export_unzip(struct slice zip, json_t **out, struct error *err);
/* Checks that such an object has all that minio_import reads. */
MUST_USE bool minio_export_check(json_t *files, struct error *err);
