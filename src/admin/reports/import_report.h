/* import_report.h describes imports, as JSON and as metrics. It reads their rows, so every node
 * gives the same answer.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include <jansson.h>

#include "src/import/job/job.h"

enum {
    IMPORT_NOTES_SHOWN = 50, /* Of each kind, in a report. */
    IMPORT_NOTES_PER_PAGE = 1000,
};

/* Describes one import, with the first notes of each kind. */
MUST_USE bool import_report_one(const struct objects *objects, struct snapshot *snapshot,
                                const struct import_job *job, json_t **out, struct error *err);
/* Returns a list with a row for each import. */
MUST_USE bool import_report_all(const struct objects *objects, struct snapshot *snapshot,
                                json_t **out, struct error *err);
/* Returns a list of up to `limit` notes of the reported pass. */
MUST_USE bool import_report_notes(struct snapshot *snapshot, const struct import_job *job,
                                  enum note_kind kind, uint64_t first, size_t limit, json_t **out,
                                  struct error *err);
/* These two need no quorum. The first adds the field "imports" if there are any. */
MUST_USE bool import_report_add(const struct objects *objects, json_t *status, struct error *err);
MUST_USE bool import_report_metrics(const struct objects *objects, GString *out, struct error *err);
