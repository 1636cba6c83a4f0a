/* lifecycle_xml.h: lifecycle rules as a <LifecycleConfiguration>.
 * Invariants: No element is ever ignored: a rule that lost its filter would delete everything. */
#pragma once

#include "keys/records/lifecycle_rules.h"

/* Gives each rule without an id a random one. */
MUST_USE bool lifecycle_xml_parse(struct slice text, struct arena *arena,
                                  struct lifecycle_rules *out, struct error *err);
/* A <Rule> for each. */
void lifecycle_xml_write(GString *out, const struct lifecycle_rules *rules);
