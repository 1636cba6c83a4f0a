/* protocol.h lists the numbers that nodes exchange: the kinds of frame, and the gauges. The body of
 * each frame is described by the code that writes it.
 *
 * Invariants: Anything that an older node would misread is sent only at a format level that the
 * older node cannot read, so it has been refused by then.
 *
 * Threads: This header holds only constants. */
#pragma once

#include <inttypes.h>

/* How the id of a node or a cluster is printed. */
#define ID_FORMAT "%016" PRIx64

enum frame_kind {
    FRAME_HELLO = 0,
    /* A call is answered by any number of FRAME_PIECE, and then by FRAME_DONE or FRAME_FAILED. */
    FRAME_PIECE = 1,
    FRAME_DONE = 2,
    FRAME_FAILED = 3,

    CALL_PING = 4,
    CALL_JOIN = 5,
    CALL_STATE = 6,
    CALL_PROBE = 7,
    CALL_ANCHOR = 8,
    CALL_FETCH = 9,
    CALL_OLDEST_READ = 10,
    CALL_RUNS_ATTEMPT = 11,
    CALL_SCRUB = 12,
    CALL_NEEDED_CHUNKS = 13,
    CALL_LIST_READS = 14,
    CALL_PROGRESS = 15, /* The only call allowed before a node takes part in the cluster. */
    CALL_ANCHOR_SHARD = 16,
    CALL_READ_SHARD = 17,
    CALL_CHECK_SHARD = 18,
    CALL_FIND_SHARDS = 19,
    CALL_REPACK = 20,
    CALL_LIST_DRIVES = 21,

    /* A notice gets no answer, and may be lost. */
    FIRST_NOTICE = 32,
    NOTICE_RAFT = FIRST_NOTICE,
    NOTICE_PROPOSE = 33,
    NOTICE_COMMIT = 34,
    NOTICE_ASK_TERM = 35,
    NOTICE_TERM = 36,
    FRAME_KINDS
};

/* The numbers that a node reports in its answer to a ping. A gauge that the node's build does not
 * know reads as 0. */
enum gauge {
    GAUGE_RUN = 0, /* A random number, drawn anew at each start. */
    GAUGE_ROSTER_VERSION = 1,
    GAUGE_APPLIED_INDEX = 2,
    GAUGE_IS_STOPPING = 3,
    GAUGE_IS_FULL = 4,
    GAUGE_FREE_BYTES = 5,
    GAUGE_CHUNKS = 6,
    GAUGE_STORED_BYTES = 7,
    GAUGE_DEGRADED_WRITES = 8,
    GAUGE_UNDER_REPLICATED = 9,
    GAUGE_UNRECOVERABLE = 10,
    GAUGE_REPAIR_PENDING = 11,
    /* The versionstamp of the last roster under which the node had fetched every chunk that it owns
     * or, if it is draining, had handed all its chunks over. */
    GAUGE_SETTLED_VERSION = 12,
    GAUGE_IS_STALLED = 13,   /* A sync of its disk is hanging. */
    GAUGE_ROOT_KEYS = 14,    /* A few bits of the hash of its root keys. */
    GAUGE_IS_COPYING = 15,   /* From the start of a copy of the state until it has caught up. */
    GAUGE_CLIENT_STEPS = 16, /* Requests and pieces of their bodies, since the start. */
    GAUGE_IS_NEARLY_FULL = 17,
    GAUGE_FORMAT_NEWEST = 18,      /* The highest format level that its build reads. */
    GAUGE_FORMAT_HELD = 19,        /* It runs with --hold-format. */
    GAUGE_FORMAT_MARKED = 20,      /* The level that its folder is marked with. */
    GAUGE_FOLDER_FINGERPRINT = 21, /* It differs for a copy of its data folder. */
    /* The last entry that it hesitated to apply: see raft/state/divergence.h. */
    GAUGE_DOUBTED_INDEX = 22,
    GAUGE_STARTS = 23, /* How often it has started as a member. */
    /* Masks of its drives, by slot: those that are out of service, those of them that cannot be
     * read either, and those that are full. */
    GAUGE_DRIVES_DOWN = 24,
    GAUGE_DRIVES_UNREADABLE = 25,
    GAUGE_DRIVES_FULL = 26,
    GAUGE_SHARD_EVENTS = 27, /* Rises when it has found a shard damaged, or has placed one. */
    /* How many of its drives hold each chunk in its packs at least, plus 1; 0 if it has none. */
    GAUGE_PACK_COPIES = 28,
    /* How many copies its drives hold of its log and metadata, besides the data folder's. */
    GAUGE_METADATA_COPIES = 29,
    GAUGE_ASKS_FOR_LAYOUT = 30, /* It was started with --drive, --zone or --parity. */
    GAUGE_AWAITED_CHUNKS = 31,  /* In packs, and lacking on an owner that is up. */
    /* These three are shortfall.h's. */
    GAUGE_MISSED_INDEX = 32,   /* An owner that is up may lack a chunk of this entry or before. */
    GAUGE_REPAIRED_INDEX = 33, /* It has all that it owns of the entries up to this one. */
    GAUGE_WEAK_EXTENT = 34,    /* When it last left an extent weak, and what that survives. */
    /* The ids of TALUS_MASTER_KEY and TALUS_OLD_MASTER_KEY. */
    GAUGE_MASTER_KEY = 35,
    GAUGE_OLD_MASTER_KEY = 36,
    GAUGE_PURGED_SEALS = 37, /* How many sealed rows' former values it has purged. */
    /* The ids of TALUS_CLUSTER_SECRET and TALUS_OLD_CLUSTER_SECRET. */
    GAUGE_CLUSTER_SECRET = 38,
    GAUGE_OLD_CLUSTER_SECRET = 39,
    GAUGES
};

/* What a gauge for a key's id holds in place of one. */
enum {
    GAUGED_UNTOLD = 0, /* By an older release, or by a node that has not been reached. */
    GAUGED_NONE = 1,
};
