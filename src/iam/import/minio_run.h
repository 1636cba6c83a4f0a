/* minio_run.h is the state of one run of minio_import, and the steps that its parts share.
 *
 * Threads: A run belongs to one thread. */
#pragma once

#include "keys/records/user_record.h"
#include "src/iam/import/minio_import.h"

enum entry_kind {
    ENTRY_POLICY,
    ENTRY_GROUP,
    ENTRY_USER,
    ENTRY_KEY,
    ENTRY_KINDS,
};

struct minio_run {
    json_t *files;
    const struct import_target *target;
    json_t *report;
    json_t *stored[ENTRY_KINDS]; /* Each has a member for every name that has come. */
    json_t *used_policies;       /* The same for the policies that a user or a group has. */
    json_t *memberships;         /* By user: the names of its groups. */
    struct error *err;
};

void minio_run_open(struct minio_run *run);
void minio_run_close(struct minio_run *run);

/* Returns an entry of one of the export's files, or NULL. */
json_t *import_find(const struct minio_run *run, const char *file, const char *name);
/* Returns NULL unless the member is a string. */
const char *import_text(const json_t *object, const char *member);
bool import_has_come(const struct minio_run *run, enum entry_kind kind, const char *name);

/* Hands the entry over, takes ownership of it, and counts the outcome. Fails only if the run must
 * end. */
MUST_USE bool import_store(struct minio_run *run, enum entry_kind kind, const char *name,
                           json_t *entry);
/* Reports an entry that does not come. Returns true, as the run goes on. */
bool import_refuse(struct minio_run *run, enum entry_kind kind, const char *name,
                   const char *format, ...) PRINTF(4, 5);
/* Adds a row to the report's list "not_imported", "narrowed" or "notes". */
void import_remark(struct minio_run *run, const char *list, const char *kind, const char *name,
                   const char *sentence);

/* Returns the policy as a JSON string whose lists are sorted. MinIO writes them in a new order each
 * time, and a second import must find the same text. */
json_t *import_policy_text(const json_t *document);
/* Reports what Talus reads otherwise than MinIO in a policy that has come. */
void import_review_policy(struct minio_run *run, const char *name, const json_t *document,
                          enum policy_dialect dialect);

/* In minio_accounts.c. The users must have been handed over. */
MUST_USE bool import_service_accounts(struct minio_run *run);
