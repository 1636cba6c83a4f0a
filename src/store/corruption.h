/* corruption.h: what this process knows of damage to its node's metadata, index and Raft log.
 * Whoever meets damage reports it here, and the node's owner decides what to do about it.
 * Invariants: A finding is in the data folder's `damage` file before the handler hears of it, so a
 *             rebuild goes on after a crash.
 *             Without corruption_watch, as in fsck, a report does nothing.
 * Threads:    Any, under any lock. The handler must take none that a reader may hold. */
#pragma once

#include <stdint.h>

#include "src/base/error.h"

enum store_kind {
    STORE_METADATA,
    STORE_INDEX,
    STORE_LOG,
    STORE_KINDS
};

extern const char *const store_kind_names[STORE_KINDS];
/* Their names in the data folder. */
extern const char *const store_kind_folders[STORE_KINDS];
/* By the last name in the path. STORE_KINDS if that is none of them. */
enum store_kind store_kind_at(const char *path);

enum finding_state {
    FINDING_NONE,
    FINDING_DAMAGED,    /* The store is as it was found. */
    FINDING_REPLACING,  /* The peers have given what it takes, and the store is being set aside. */
    FINDING_REBUILDING, /* A new store is in its place, and the node is not ready yet. */
    FINDING_REBUILT,
    FINDING_STATES
};

extern const char *const finding_state_names[FINDING_STATES];

enum {
    FINDING_TEXT_SIZE = 512
};

struct finding {
    enum finding_state state;
    uint64_t found_ms;
    uint64_t attempts; /* How often it was found since the node was last ready. */
    uint64_t node_id;  /* The node's, when it was found. */
    char cause[FINDING_TEXT_SIZE];
    /* For the log: the id that the node takes instead, and the address of who admitted that. */
    uint64_t successor_id;
    char sponsor[FINDING_TEXT_SIZE];
    char advice[FINDING_TEXT_SIZE]; /* What happens next, or what to run. It is not stored. */
};

static inline bool finding_is_open(const struct finding *finding) {
    return finding->state != FINDING_NONE && finding->state != FINDING_REBUILT;
}

/* Hears of each new finding, and fills in its advice. Returns whether the node is about to stop and
 * rebuild the store, which it cannot unless the finding `is_stored`. */
typedef bool corruption_handler(enum store_kind kind, struct finding *finding, bool is_stored);

/* Loads the folder's findings. Call once, before any store is opened. */
void corruption_watch(const char *folder, uint64_t node_id, corruption_handler *handler);
void corruption_set_node_id(uint64_t node_id);
/* Returns whether the node is about to stop and rebuild a store. It ignores STORE_KINDS. */
bool corruption_report(enum store_kind kind, const char *cause);
bool corruption_is_rebuild_due(void);

struct finding corruption_finding(enum store_kind kind);
/* Durably. Only the node's owner changes a finding. */
MUST_USE bool corruption_update(enum store_kind kind, const struct finding *finding,
                                struct error *err);
/* Logs the advice, unless it is as it was. */
void corruption_advise(enum store_kind kind, const char *format, ...) PRINTF(2, 3);

/* Whether this text ends as strerror does for a bad sector, or for a file system's own checksum. */
bool corruption_is_disk_error(const char *cause);
