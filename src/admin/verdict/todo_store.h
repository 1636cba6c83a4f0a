/* todo_store.h decides what must be done about the store as a whole, and about the jobs that it
 * runs: its data, keys, quotas, collection, webhooks, replication and imports.
 *
 * Threads: These functions are pure, so any thread may call them. */
#pragma once

#include "src/admin/verdict/todo.h"
#include "src/object/quota/survey.h"

/* Goes by the other fields of the status, any of which may be absent. */
void todo_add_from_status(json_t *todo, const json_t *status);
void todo_add_quotas(json_t *todo, const struct quota_survey *survey);
/* `lag_seconds` is the age of the oldest message that the webhook has not taken. */
void todo_add_webhook(json_t *todo, struct slice channel, uint64_t lag_seconds);

/* What the status has no field for. */
struct store_view {
    bool is_read_only;
    bool has_unreadable_data;
    bool doubts_clock;
    const char *doubtful_file; /* Why collection keeps an extent's file, or NULL. */
    uint64_t now_ms;
    uint64_t certificate_ends_ms; /* 0 without TLS. */
};
void todo_add_store(json_t *todo, const struct store_view *view);
