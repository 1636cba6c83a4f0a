/* lifecycle_xml.h converts a bucket's lifecycle rules from and to a <LifecycleConfiguration>
 * document.
 *
 * Invariants: No element is ever ignored, because a rule that lost its filter would delete
 * everything.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/lifecycle_rules.h"

/* Gives each rule without an id a random one. */
MUST_USE bool lifecycle_xml_parse(struct slice text, struct arena *arena,
                                  struct lifecycle_rules *out, struct error *err);
/* Writes a <Rule> element for each rule. */
void lifecycle_xml_write(GString *out, const struct lifecycle_rules *rules);
