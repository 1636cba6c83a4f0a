/* credential_report.h lists the ways into a restored store, since some of them may have been closed
 * after the backup was taken. It lists no secret.
 *
 * Threads: Any thread may call it. */
#pragma once

#include <jansson.h>

#include "raft/cluster.h"

/* Adds the users, their added keys, the roles, the OpenID providers and the channels. */
MUST_USE bool credential_report_add(struct cluster *cluster, json_t *report, struct error *err);
