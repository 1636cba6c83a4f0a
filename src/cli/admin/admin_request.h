/* admin_request.h: turns the words and flags of `talus admin` into a request.
 * Invariants: A flag that the command does not take is refused. Keys go only into the body. */
#pragma once

#include "src/backup/catalog.h"
#include "src/cli/admin/admin_client.h"
#include "src/cli/options/options.h"

struct admin_request;

/* It may change the exit status from success. The caller frees *report, after a failure too. */
typedef bool admin_procedure(struct admin_link *link, const struct admin_request *request,
                             json_t **report, int *status, struct error *err);

struct backup_request {
    const char *folder;
    struct retention_policy retention;
    bool verifies;
};

struct admin_request {
    admin_procedure *carry_out;
    const char *method;
    const char *path;
    const char *name; /* What follows the path, or NULL. */
    bool force;
    json_t *body; /* Or NULL. */
    struct backup_request backup;
};

/* A line for each command. The caller frees it. */
char *admin_request_help(void);
/* It may read standard input. After a failure too, end with admin_request_release. */
MUST_USE bool admin_request_read(struct options *options, struct admin_request *out,
                                 struct error *err);
void admin_request_release(struct admin_request *request);
/* Escaped, with its query. The caller frees it. */
char *admin_request_path(const struct admin_request *request);
