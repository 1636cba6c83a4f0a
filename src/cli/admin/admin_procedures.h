/* admin_procedures.h: how `talus admin` carries out each kind of command. */
#pragma once

#include "src/cli/admin/admin_request.h"

/* Sends the request, and reports its answer. */
admin_procedure admin_send_once;
/* The same, and the status says whether the answer names damage. */
admin_procedure admin_find_damage;
admin_procedure admin_await_removal;
admin_procedure admin_await_scrub;
admin_procedure admin_backup;
