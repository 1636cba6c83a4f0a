/* lifecycle_xml.h converts a bucket's lifecycle rules from and to a <LifecycleConfiguration>
 * document.
 *
 * Invariants: No element is ever ignored, because a rule that lost its filter would delete
 * everything.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/lifecycle_rules.h"
#include "s3api/xml/xml_read.h"

enum {
    /* The stored rules are kept small, because every read and write of an object in the bucket
     * reads them. */
    LIFECYCLE_STORED_BYTES_MAX = 512 * KIB
};

/* Gives each rule without an id a random one. */
MUST_USE bool lifecycle_xml_parse(struct slice text, struct arena *arena,
                                  struct lifecycle_rules *out, struct error *err);
/* Reads one <Rule> into a zeroed *out. */
MUST_USE bool lifecycle_xml_read_rule(const struct xml_node *rule, struct arena *arena,
                                      struct lifecycle_rule *out, struct error *err);
/* Writes a <Rule> element for each rule. */
void lifecycle_xml_write(GString *out, const struct lifecycle_rules *rules);
