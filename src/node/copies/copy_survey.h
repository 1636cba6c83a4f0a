/* copy_survey.h finds out what the drives of a stopped node know of its log: whose drives they are,
 * how far the log had got, and which copies of the metadata they have.
 *
 * Invariants: A survey writes nothing. A drive that is away or cannot be read is left out, and is
 * no evidence of anything.
 *
 * Threads: One thread at a time may use a survey. */
#pragma once

#include "src/drive/drive_set.h"
#include "src/node/copies/copy_log.h"
#include "src/node/folder/data_folder.h"

struct found_copy {
    struct drive *drive;
    struct error problem; /* If its cause is set, the rest is not. */
    struct data_folder owner;
    struct log_tail tail;
};

/* A zeroed survey is closed. */
struct copy_survey {
    struct drive_list list; /* The newest. Zeroed if the folders are no drives. */
    size_t drive_count;
    struct drive *drives[DRIVE_SLOTS]; /* Those that are there. */
    int lock_fds[DRIVE_SLOTS];
    bool has_witness;
    struct log_position reached; /* The log has certainly got this far. */
    const char *reached_on;      /* The path of the drive that shows it. */
    size_t copy_count;
    struct found_copy copies[DRIVE_SLOTS]; /* The latest first. */
};

/* Looks at the drives that the data folder lists and those that are given, and keeps them locked.
 * `node_id` is 0 if the folder has none: it is then that of the drives' list. */
MUST_USE bool copy_survey_open(const char *folder, uint64_t node_id,
                               const struct drive_paths *given, struct copy_survey **out,
                               struct error *err);
/* Accepts NULL. */
void copy_survey_close(struct copy_survey *survey);
typedef struct copy_survey copy_survey_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(copy_survey_t, copy_survey_close)

/* Reads all of a copy. */
MUST_USE bool copy_survey_verify(const struct found_copy *copy, struct error *err);
