/* import_record.h defines the rows of an import from one remote: its job, its totals and the notes
 * of its report.
 *
 * Invariants: The job is the first row in the remote's scope. Decoded slices borrow from the value.
 * The numbers of the enums are stored on disk.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/schema/key.h"
#include "keys/schema/value.h"

enum import_state {
    IMPORT_RUNNING = 0,
    IMPORT_STOPPING = 1,
    IMPORT_STOPPED = 2,
    IMPORT_FINISHED = 3,
};

enum note_kind {
    NOTE_PROBLEM = 0, /* Something has not come. */
    NOTE_REMARK = 1,
    NOTE_KINDS
};

/* What a pass, or a part of one, has found at the source. */
struct import_tally {
    uint64_t versions;
    uint64_t bytes;
    uint64_t gone; /* Versions that the source has deleted, and Talus keeps. */
    uint64_t notes[NOTE_KINDS];
};

/* A pass goes once through all buckets. */
struct import_pass {
    uint64_t number; /* Only rises, also from one run to the next. 0 stands for no pass. */
    uint64_t began_ms;
    struct import_tally tally;
};

/* All that the source lists before this point has been dealt with. */
struct import_checkpoint {
    struct slice bucket;
    uint64_t generation; /* Of that bucket in Talus, or 0 once the pass has left it. */
    bool is_versioned;   /* The source's bucket is, so the markers are those of versions. */
    bool has_failures;
    struct slice marker;
    struct slice version_marker;
    struct slice last_key;
    uint64_t ceiling;      /* The next version of that key goes below this sequence. */
    struct slice position; /* The ledger was compared with the listing up to this key. */
};

/* What the leader publishes each second, for people to read. */
struct import_progress {
    uint64_t versions; /* This and `bytes` are what the present pass has got through. */
    uint64_t bytes;
    uint64_t expected_versions; /* 0 while it is unknown. */
    uint64_t expected_bytes;
    uint64_t pending_keys; /* Keys that the source has reported as changed. */
    bool hears_events;
    struct slice obstacle; /* What the import waits for, or empty. */
};

struct import_record {
    uint64_t remote_serial;
    uint64_t run; /* Rises with each order that starts anew. */
    enum import_state state;
    bool follows;
    bool deletes;
    struct slice buckets; /* Names between commas, or empty for all. */
    uint64_t started_ms;
    uint64_t runner; /* Chosen at random by whoever takes the job, which shuts out the last one. */
    struct import_pass pass;
    struct import_pass whole; /* The run's last pass that reached its end. */
    struct import_checkpoint checkpoint;
    struct import_progress progress;
};

struct slice import_key(struct arena *arena, struct slice remote);
struct slice import_record_encode(struct arena *arena, const struct import_record *record);
MUST_USE bool import_record_decode(struct slice value, struct import_record *out,
                                   struct error *err);

/* The counters of a run's totals. Each change to a version adds to them in its own transaction. */
enum import_total {
    TOTAL_VERSIONS,
    TOTAL_BYTES,
    TOTAL_AMENDED,
    TOTAL_REMOVED,
};

struct slice import_totals_key(struct arena *arena, struct slice remote);

struct import_note {
    struct slice bucket; /* Each of these three is empty if the note is about something wider. */
    struct slice key;
    struct slice version_id;
    struct slice reason;
};

struct slice import_note_key(struct arena *arena, struct slice remote, uint64_t pass,
                             enum note_kind kind, uint64_t index);
struct slice import_note_encode(struct arena *arena, const struct import_note *note);
MUST_USE bool import_note_decode(struct slice value, struct import_note *out, struct error *err);

/* Decodes any row of FAMILY_IMPORT, to see that it can be read. */
MUST_USE bool import_row_check(struct slice key, struct slice value, struct error *err);
