/* admin_request.h turns the words and flags of `talus admin` into a request. The table of all admin
 * commands is in admin_commands.c.
 *
 * Invariants: A flag that the command does not take is refused. Keys go only into the body.
 *
 * Threads: A request belongs to one thread. */
#pragma once

#include "src/backup/catalog.h"
#include "src/cli/admin/admin_client.h"
#include "src/cli/admin/status_page.h"
#include "src/cli/options/options.h"

struct admin_request;

/* Carries out a command. *status starts as success, and the procedure may change it. The caller
 * frees *report, even after a failure. A procedure that does its own printing leaves it NULL. */
typedef bool admin_procedure(struct admin_link *link, const struct admin_request *request,
                             json_t **report, int *status, struct error *err);

struct backup_request {
    const char *folder;
    struct retention_policy retention;
    bool verifies;
};

struct admin_request {
    admin_procedure *procedure;
    const char *method;
    const char *path;
    const char *name; /* What follows the path, or NULL. */
    bool force;
    bool as_json;
    json_t *body;            /* Or NULL. */
    const char *report_file; /* Or NULL. */
    struct backup_request backup;
    struct invocation invocation;
};

/* May read a secret from standard input. Call admin_request_release afterwards, even if this
 * fails. */
MUST_USE bool admin_request_read(struct options *options, struct admin_request *out,
                                 struct error *err);
void admin_request_release(struct admin_request *request);
/* Returns the escaped path, with its query. The caller frees it. */
char *admin_request_path(const struct admin_request *request);
