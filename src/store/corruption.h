/* corruption.h records damage to this node's metadata, index and Raft log. Code that meets damage
 * reports it here as a finding, and the handler in src/node/rebuild.c decides what to do about it.
 *
 * Invariants: A finding is written to the data folder's `damage` file before the handler is called,
 * so a rebuild goes on after a crash. In a process that has not called corruption_watch, such as
 * fsck, a report does nothing.
 *
 * Threads: Any thread may report, under any lock. The handler must therefore take no lock that a
 * reader may hold. */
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
/* The name of each store's folder within the data folder. */
extern const char *const store_kind_folders[STORE_KINDS];
/* Tells the kind of store from the last component of its path. Returns STORE_KINDS if that is not
 * in store_kind_folders. */
enum store_kind store_kind_at(const char *path);

enum finding_state {
    FINDING_NONE,
    FINDING_DAMAGED, /* The store is as it was found. */
    /* The peers have given what a rebuild needs, and the store is being quarantined. */
    FINDING_REPLACING,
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
    uint64_t attempts; /* How often damage was found since the node was last ready. */
    uint64_t node_id;  /* The node's id when the damage was found. */
    char cause[FINDING_TEXT_SIZE];
    /* Only for a damaged Raft log: the new id that the node takes, and the address of the member
     * that admitted the new id. */
    uint64_t successor_id;
    char sponsor[FINDING_TEXT_SIZE];
    char advice[FINDING_TEXT_SIZE]; /* What happens next, or what to run. It is not stored. */
};

static inline bool finding_is_open(const struct finding *finding) {
    return finding->state != FINDING_NONE && finding->state != FINDING_REBUILT;
}

/* Is called for each new finding, and fills in its advice. Returns whether the node is about to
 * stop and rebuild the store. The node cannot do so unless `is_stored`, which says that the finding
 * has reached the disk. */
typedef bool corruption_handler(enum store_kind kind, struct finding *finding, bool is_stored);

/* Loads the folder's findings. Call once, before any store is opened. */
void corruption_watch(const char *folder, uint64_t node_id, corruption_handler *handler);
void corruption_set_node_id(uint64_t node_id);
/* Returns whether the node is about to stop and rebuild a store. It ignores STORE_KINDS. */
bool corruption_report(enum store_kind kind, const char *cause);
bool corruption_is_rebuild_due(void);

struct finding corruption_finding(enum store_kind kind);
/* Replaces the finding, durably. Only src/node/rebuild.c changes findings. */
MUST_USE bool corruption_update(enum store_kind kind, const struct finding *finding,
                                struct error *err);
/* Sets the finding's advice, and logs it if it has changed. */
void corruption_advise(enum store_kind kind, const char *format, ...) PRINTF(2, 3);

/* Returns whether `cause` ends with strerror's text for a bad sector, or for a failure of the file
 * system's own checksum. */
bool corruption_is_disk_error(const char *cause);
