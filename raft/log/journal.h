/* journal.h: what Raft must not forget: the term, the vote and the log. It is a sequence of
 * records, in segments that each begin by saying all but the entries again.
 * Invariants: A change is visible at once, and durable after the next journal_write.
 *             Entries up to the base are gone: the state on disk holds them.
 * Threads:    One at a time, under a lock of the caller's. */
#pragma once

#include "raft/log/entry_index.h"

struct journal;

struct journal_state {
    uint64_t term;
    uint64_t vote;
    uint64_t
        copied_index; /* How far a state that was copied from a peer may be ahead of the log. */
};

/* The entry that last changed the Raft group. Zeroed if there is none. */
struct group_entry {
    uint64_t index;
    GBytes *bytes;
};

struct journal_base {
    uint64_t index;
    uint64_t term;
    struct group_entry group;
};

/* Opening an existing one changes nothing on disk. Call journal_resume before the first write. */
MUST_USE bool journal_open(const char *folder, uint64_t node_id, bool create, struct journal **out,
                           struct error *err);
MUST_USE bool journal_resume(struct journal *journal, struct error *err);
/* What is not written is dropped. Accepts NULL. */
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
/* 0 if it is unknown. The base's is known. */
uint64_t journal_term_at(const struct journal *journal, uint64_t index);
/* The last at or before `index`. The caller unrefs its bytes. */
struct group_entry journal_group_at(const struct journal *journal, uint64_t index);

void journal_set_state(struct journal *journal, struct journal_state state);
/* Replaces the entries from `index` on. */
void journal_append(struct journal *journal, uint64_t index, const struct raft_entry *entry);
/* Moves the base up to an entry that is stored. */
void journal_trim(struct journal *journal, uint64_t index);
/* Drops every entry. */
void journal_reset(struct journal *journal, const struct journal_base *base);

bool journal_has_changes(const struct journal *journal);
/* Unlocks `released`, the caller's lock, while it waits for the disk. One thread at most may pass
 * a lock; the others pass NULL. */
void journal_write(struct journal *journal, GMutex *released);
