/* survey.h reads what every bucket holds, and every quota, for reports.
 *
 * Invariants: The buckets take two scans and no lookups, however many there are.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/quota.h"

struct surveyed_bucket {
    struct slice name;
    struct slice owner; /* The id. */
    struct counters usage;
    struct quota quota; /* Has the used bytes even without a limit. */
};

struct surveyed_user {
    struct slice id;
    struct quota quota;
    uint64_t buckets; /* How many it owns, which are those that its quota counts. */
};

struct quota_survey {
    struct arena arena;
    GArray *buckets; /* Of struct surveyed_bucket: all buckets, in order of name. */
    GArray *users;   /* Of struct surveyed_user: those with a quota, in order of id. */
};

/* Call quota_survey_release afterwards, even if this fails. */
MUST_USE bool quota_survey_take(struct snapshot *snapshot, struct quota_survey *out,
                                struct error *err);
/* Accepts a survey that is zeroed. */
void quota_survey_release(struct quota_survey *survey);
#define AUTO_QUOTA_SURVEY AUTO(quota_survey_release) struct quota_survey

/* Returns NULL if the user has no quota. */
struct surveyed_user *quota_survey_find_user(const struct quota_survey *survey, struct slice id);
