/* key_history.h defines the rows that record the store's master keys. A key's number is its place
 * in the history, and the last key is the current one.
 *
 * Invariants: A key is never removed or renumbered, and is wrapped only under a later one. So the
 * current key opens all earlier ones, unless one was lost. Decoded slices borrow from the value.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "raft/transact.h"

/* The check value of the one master key of a store that has no history yet. */
#define MASTER_CHECK_KEY SLICE("!cluster|master-key")
/* The history, which replaces that row. It needs format level 2. */
#define KEY_HISTORY_KEY SLICE("!cluster|master-keys")

enum {
    /* A number is stored in one byte. */
    MASTER_KEYS_MAX = 256
};

struct key_entry {
    struct slice check;   /* Tells this key from any other: see cipher.h. */
    uint64_t id;          /* See vault.h. It is 0 if no node has shown the key. */
    uint64_t since_ms;    /* When it replaced the one before. 0 for the first. */
    uint64_t wrapper;     /* The number of the key that opens `wrapped`. */
    struct slice wrapped; /* A box with the key. Empty for the current key, and one given up. */
};

struct key_history {
    /* Whether the history has its own row. From then on, secrets are sealed. */
    bool is_stored;
    uint64_t versionstamp;     /* Of whichever row it was read from. */
    size_t count;              /* 0 until a master key has been used. */
    struct key_entry *entries; /* Has room for one more. */
};

MUST_USE bool key_history_find(struct snapshot *snapshot, struct arena *arena,
                               struct key_history *out, struct error *err);
/* The same, and makes the commit depend on the history. */
MUST_USE bool key_history_read(struct decision *decision, struct key_history *out,
                               struct error *err);
/* Whether the current key does not open this one: it was given up, or only a lost key opens it. */
bool key_history_is_lost(const struct key_history *history, size_t number);
/* A history that is not `is_stored` has one key, and is written as at format level 1. */
void key_history_write(struct decision *decision, const struct key_history *history);
