/* journal.h stores what Raft must not forget: the term, the vote and the log. On disk it is a
 * sequence of records in segment files. Each segment begins by repeating everything but the
 * entries, so that older segments can be deleted.
 *
 * Invariants: A change is visible at once, and durable after the next journal_write. The entries up
 * to the base are gone from the log, and the state on disk has applied them.
 *
 * Threads: One thread at a time may use a journal, under a lock that the caller holds. */
#pragma once

#include "raft/log/entry_index.h"

struct journal;

struct journal_state {
    uint64_t term;
    uint64_t vote;
    /* The last entry applied by a state that was copied from a peer. It may be ahead of the log. */
    uint64_t copied_index;
};

/* The entry that last changed the Raft group. Zeroed if there is none. */
struct group_entry {
    uint64_t index;
    GBytes *bytes;
};

/* The last entry that was dropped from the log, and the Raft group as of that entry. */
struct journal_base {
    uint64_t index;
    uint64_t term;
    struct group_entry group;
};

/* Opening an existing journal changes nothing on disk. Call journal_resume before the first
 * write. */
MUST_USE bool journal_open(const char *folder, uint64_t node_id, bool create, struct journal **out,
                           struct error *err);
MUST_USE bool journal_resume(struct journal *journal, struct error *err);
/* Drops any changes that have not been written. Accepts NULL. */
void journal_close(struct journal *journal);

struct journal_state journal_state(const struct journal *journal);
const struct journal_base *journal_base(const struct journal *journal);
uint64_t journal_last_index(const struct journal *journal);
/* The last entry that the state may have applied, from this log or by a copy from a peer. */
uint64_t journal_reach(const struct journal *journal);
/* The entries up to here are durable. */
uint64_t journal_stored_index(const struct journal *journal);
/* NULL unless the index is above the base, and at most the last. */
const struct log_slot *journal_slot(const struct journal *journal, uint64_t index);
/* Returns 0 unless the index is that of the base or of an entry in the log. */
uint64_t journal_term_at(const struct journal *journal, uint64_t index);
/* Returns the last change of the group at or before `index`. The caller unrefs its bytes. */
struct group_entry journal_group_at(const struct journal *journal, uint64_t index);

void journal_set_state(struct journal *journal, struct journal_state state);
/* Replaces the entries from `index` on. */
void journal_append(struct journal *journal, uint64_t index, const struct raft_entry *entry);
/* Moves the base up to `index`, which must be durable already. */
void journal_trim(struct journal *journal, uint64_t index);
/* Drops every entry, and starts the log again after `base`. */
void journal_reset(struct journal *journal, const struct journal_base *base);

/* Makes the next write start a new segment, unless the newest has never held an entry. Returns the
 * number of the segment that this write will use. The segments before it are removed once the
 * entries that the log has now are trimmed. */
uint64_t journal_seal(struct journal *journal);
bool journal_has_segment_before(const struct journal *journal, uint64_t number);

/* Durably records that a state copied from a peer reaches up to this entry. */
void journal_note_copied_index(struct journal *journal, uint64_t index);

bool journal_has_changes(const struct journal *journal);
/* Writes and syncs all pending changes. If `released` is not NULL it is the caller's lock, and is
 * unlocked during the wait for the disk. At most one thread may pass a lock; all other threads pass
 * NULL. */
void journal_write(struct journal *journal, GMutex *released);

/* The journal's files, as they are after some frame. */
struct journal_span {
    uint64_t first_segment;
    uint64_t last_segment;
    uint64_t frames; /* In the last segment, at least 1. */
    uint64_t size;   /* Of those frames. */
};

struct journal_frame {
    struct slice bytes;       /* They end the last segment. */
    struct journal_span span; /* Once the frame is written. */
    bool has_reset;           /* The log no longer follows from any earlier state. */
};

/* Lets another module keep copies of the files. One thread calls `begin` before it writes a frame,
 * and `end` after it has synced it. The frame counts as stored once `end` has returned. Neither may
 * use the journal, or take its caller's lock. */
struct journal_tap {
    void (*begin)(void *context, const struct journal_frame *frame);
    void (*end)(void *context, const struct journal_frame *frame);
    void *context;
};
/* No write may be running. Returns what is written so far. */
struct journal_span journal_set_tap(struct journal *journal, struct journal_tap tap);
