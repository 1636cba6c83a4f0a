/* rules_xml.h reads and writes <ReplicationConfiguration>, in both versions of its schema.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/remote/replication_rules.h"

/* Leaves the remote's serial and the destinations' ids at 0. A rule's id may be empty. */
MUST_USE bool replication_xml_read(struct slice text, struct arena *arena,
                                   struct replication_rules *out, struct error *err);
/* Writes the children of the root element. */
void replication_xml_write(GString *out, const struct replication_rules *rules);
