/* lifecycle_rules.h defines a bucket's lifecycle rules and their stored form.
 *
 * Invariants: Decoded slices borrow from the encoded text. The numbers of the enums are stored on
 * disk. Rules keep the form in which they were written, so a client reads back what it put.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/attributes.h"

enum {
    LIFECYCLE_RULES_MAX = 1000,
    LIFECYCLE_DAYS_MAX = INT32_MAX,
    LIFECYCLE_KEPT_VERSIONS_MAX = 100,
};

enum filter_form {
    FILTER_BARE_PREFIX = 0, /* The older form: a prefix in the rule itself. */
    FILTER_SINGLE = 1,      /* One condition, or none. */
    FILTER_AND = 2,
};

struct size_bound {
    bool is_set;
    uint64_t bytes; /* The bound is exclusive. */
};

/* A filter matches only if all of its conditions hold. */
struct lifecycle_filter {
    enum filter_form form;
    struct slice prefix; /* Absent if none was written, which acts as an empty prefix. */
    struct slice tags;   /* A pair list. */
    struct size_bound above;
    struct size_bound below;
};

enum expiration_form {
    EXPIRATION_NONE = 0,
    EXPIRATION_DAYS = 1,
    EXPIRATION_DATE = 2,
    EXPIRATION_MARKERS = 3,    /* ExpiredObjectDeleteMarker is true. */
    EXPIRATION_NO_MARKERS = 4, /* ExpiredObjectDeleteMarker is false, which does nothing. */
};

/* A number is 0 if the rule does not have it. */
struct lifecycle_rule {
    struct slice id;
    struct lifecycle_filter filter;
    bool is_enabled;
    enum expiration_form expiration;
    uint64_t days;
    uint64_t date_ms;
    uint64_t noncurrent_days;
    uint64_t kept_versions; /* NewerNoncurrentVersions */
    uint64_t upload_days;
};

/* This setting affects only transitions, which no rule here has. It is stored because clients
 * compare it with what they have put. */
enum transition_minimum {
    MINIMUM_128K = 0,
    MINIMUM_BY_CLASS = 1,
};

struct lifecycle_rules {
    const struct lifecycle_rule *rules;
    size_t count;
    enum transition_minimum transition_minimum;
};

struct slice lifecycle_rules_encode(struct arena *arena, const struct lifecycle_rules *rules);
/* An absent text decodes as no rules. */
MUST_USE bool lifecycle_rules_decode(struct slice text, struct arena *arena,
                                     struct lifecycle_rules *out, struct error *err);
