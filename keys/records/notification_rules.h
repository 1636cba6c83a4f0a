/* notification_rules.h defines a bucket's rules for sending events to channels, and matches events
 * against them.
 *
 * Invariants: Decoded slices borrow from the encoded bytes.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/event_record.h"

enum {
    NOTIFICATION_RULES_MAX = 100
};

struct notification_rule {
    struct slice id;
    struct slice arn;
    struct slice event_names; /* As they were given, with a space after each. */
    event_set events;
    struct slice filters; /* A pair list, whose names are "prefix" and "suffix" in any case. */
};

void notification_rule_put(GString *out, const struct notification_rule *rule);
/* Returns false at the end of the rules, and also on damage, which fails the cursor. */
bool notification_rule_next(struct cursor *cursor, struct notification_rule *out);
MUST_USE bool notification_rules_end(const struct cursor *cursor, struct error *err);

/* Returns the channel's name, which is the last field of the ARN. */
struct slice notification_rule_channel(const struct notification_rule *rule);
/* A filter may spell a key plainly, or escaped as event_escape_key does, which AWS demands. */
bool notification_rule_matches(const struct notification_rule *rule, enum event_kind kind,
                               struct slice key);
