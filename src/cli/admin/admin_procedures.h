/* admin_procedures.h declares the procedures that carry out the commands of `talus admin`. Most
 * commands send one request, while some poll the node or, as a backup does, send many.
 *
 * Threads: A procedure runs on the main thread. */
#pragma once

#include "src/cli/admin/admin_request.h"

/* Sends the request, and reports its answer. */
admin_procedure admin_send_once;
/* Prints the status as a page, unless JSON is wanted. */
admin_procedure admin_show_status;
/* Asks for the damage report, and sets the exit status to EXIT_DAMAGE if it names any damage. */
admin_procedure admin_find_damage;
admin_procedure admin_await_removal;
admin_procedure admin_add_drive_and_advise;
admin_procedure admin_await_drive_removal;
admin_procedure admin_await_scrub;
admin_procedure admin_await_repack;
/* These two set the exit status to EXIT_FAILURE unless everything has come. */
admin_procedure admin_await_import;
admin_procedure admin_write_import_report;
admin_procedure admin_backup;
/* Prints the entries itself. */
admin_procedure admin_search_audit;
/* Sets the exit status to EXIT_FAILURE unless all has come. */
admin_procedure admin_import_iam;
