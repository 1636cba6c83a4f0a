/* delays.h lists what keeps collection from returning space, on the whole cluster: running reads,
 * uploads and backups, and nodes that are down. The list is a report for the operator.
 *
 * Threads: Any thread may call delays_list. It blocks while it calls the other nodes. */
#pragma once

#include "gc/pass/collector.h"

enum {
    DELAYS_MAX = 100 /* The most listed of one kind, and the most reads for each node. */
};

/* The numbers of the first two kinds are sent between nodes. */
enum delay_kind {
    /* A download that is old, or of a deleted version. It keeps the chunks that it has yet to read.
     */
    DELAY_DOWNLOAD = 0,
    /* A read whose object is unknown. It keeps all that was queued since it began. */
    DELAY_READ = 1,
    /* An upload that is running or was cut short. It keeps what it has stored. */
    DELAY_UPLOAD,
    DELAY_OPEN_UPLOAD, /* A multipart upload that has been open for the orphan grace. */
    DELAY_BACKUP,      /* A backup keeps all that was queued since it began. */
    DELAY_NODE_DOWN,   /* The node keeps its own copies of what is swept meanwhile. */
    DELAY_KINDS
};

extern const char *const delay_names[DELAY_KINDS];

struct delay {
    enum delay_kind kind;
    uint64_t node_id;    /* 0 if it is not known. */
    struct slice bucket; /* `bucket` and `key` are empty unless the delay concerns one object. */
    struct slice key;
    uint64_t since_ms; /* Unix time. */
};

/* Registers the handler that lists this node's reads for its peers. */
void delays_serve(struct collector *collector);
/* Appends struct delay to `out`. Their buckets and keys are allocated in the arena. */
MUST_USE bool delays_list(struct collector *collector, struct arena *arena, GArray *out,
                          struct error *err);
