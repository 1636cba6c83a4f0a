/* delays.h: names what keeps space from coming back, on the whole cluster.
 * Threads: Any. It calls every other node. */
#pragma once

#include "gc/pass/collector.h"

enum {
    DELAYS_MAX = 100 /* Of one kind, and of reads for each node. */
};

/* The first two are sent between nodes. */
enum delay_kind {
    DELAY_DOWNLOAD =
        0,             /* Of a version that is gone. It keeps the chunks that it has yet to read. */
    DELAY_READ = 1,    /* Of nobody knows what. It keeps all that was queued since it began. */
    DELAY_UPLOAD,      /* It runs or was cut short, and keeps what it has stored. */
    DELAY_OPEN_UPLOAD, /* A multipart upload that has been open for the orphan grace. */
    DELAY_BACKUP,      /* It keeps all that was queued since it began. */
    DELAY_NODE_DOWN,   /* It keeps its own copies of what is swept meanwhile. */
    DELAY_KINDS
};

extern const char *const delay_names[DELAY_KINDS];

struct delay {
    enum delay_kind kind;
    uint64_t node_id;    /* 0 if it is not known. */
    struct slice bucket; /* These two are empty unless it is about one object. */
    struct slice key;
    uint64_t since_ms; /* Unix time. */
};

/* Registers the handler that names this node's reads. */
void delays_serve(struct collector *collector);
/* Appends struct delay to `out`. The names are in the arena. */
MUST_USE bool delays_list(struct collector *collector, struct arena *arena, GArray *out,
                          struct error *err);
