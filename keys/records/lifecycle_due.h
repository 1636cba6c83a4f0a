/* lifecycle_due.h computes when a bucket's lifecycle rules remove a version or a multipart upload.
 *
 * Invariants: Of the enabled rules that match, the one that is due first decides. A period given in
 * days ends at a midnight UTC, and never before that many whole days have passed.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/lifecycle_rules.h"

#define DUE_NEVER UINT64_MAX

enum subject_kind {
    SUBJECT_CURRENT,    /* The latest version, unless it is a delete marker. */
    SUBJECT_NONCURRENT, /* Any version or delete marker that is not the latest. */
    SUBJECT_MARKER,     /* A delete marker that is all that is left of its key. */
    SUBJECT_UPLOAD,
    SUBJECT_KINDS
};

struct lifecycle_subject {
    enum subject_kind kind;
    struct slice key;
    uint64_t size;
    struct slice tags; /* A pair list. */
    /* When the subject was made or, for a noncurrent version, when its successor was. */
    uint64_t since_ms;
    uint64_t newer_noncurrent;
};

struct lifecycle_due {
    uint64_t at_ms; /* Or DUE_NEVER. */
    struct slice rule_id;
};

struct lifecycle_due lifecycle_due(const struct lifecycle_rules *rules,
                                   const struct lifecycle_subject *subject);

/* Returns the most noncurrent versions that any rule keeps. A caller may stop counting
 * `newer_noncurrent` there, because a higher count changes no answer. */
uint64_t lifecycle_most_kept(const struct lifecycle_rules *rules);

/* Returns, as a new array of struct slice, the key prefixes outside which no subject of these kinds
 * is ever due. They are sorted, and none starts with another. Bit k of `kinds` stands for kind
 * k. */
GArray *lifecycle_prefixes(const struct lifecycle_rules *rules, unsigned kinds);
