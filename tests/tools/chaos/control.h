/* control.h: what the torture test tells chaos.so, a library for LD_PRELOAD, to do to one node.
 * The test maps the file CHAOS_FOLDER/control too, and changes it while the node runs.
 * tests/torture/nodes/control.py has the same layout. */
#pragma once

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdint.h>

enum disk_state {
    DISK_HAS_ROOM,
    DISK_FULL,
    DISK_FULL_UNANNOUNCED, /* statvfs still shows room, as when another program has just won it. */
};

/* What is wrong with the disk of one drive. */
enum disk_fault {
    FAULT_NONE,
    FAULT_WRITES, /* Writes, and changes of folders, fail with EIO. */
    FAULT_SYNCS,  /* Syncs do, and cover nothing. */
    FAULT_DEAD,   /* So do reads and opens. */
    FAULT_HANGS,  /* All of these wait until the fault is over. */
    FAULT_FULL,
};

/* What happens to this node's connections with one peer. */
enum link_flag {
    LINK_DEAF_DIALED = 1,   /* Nothing arrives on those that this node opened. */
    LINK_DEAF_ACCEPTED = 2, /* Nothing arrives on those that the peer opened. */
    LINK_RESETS = 4,        /* Such connections break, instead of falling silent. */
};

struct control {
    int64_t clock_offset_s;
    int64_t disk_state;
    int64_t sync_us_max;
    /* The node is killed as it begins this sync, counted from 1 since the field was last 0. */
    int64_t fatal_sync;
    char fatal_thread[16]; /* If it is not empty, only the syncs of threads of this name count. */
    char fatal_suffix[16]; /* The same for the end of the file's name. */
    int64_t stall_ms;
    int64_t stall_one_in;    /* 0 for no stalls. */
    int64_t stalls_requests; /* Else every other thread. */
    int64_t own_address;     /* IPv4, in host order. Its peers are in the same /24. */
    int64_t peer_port;
    int64_t has_cut_links;
    uint8_t links[256]; /* By the last byte of the peer's address. */
    int64_t has_faulty_disks;
    uint8_t disk_faults[1024]; /* By the disk's number: see drives.h. */
};

/* All zeros until the library is set up. */
extern const volatile struct control *control;

uint64_t random_below(uint64_t bound);
int64_t monotonic_ms(void);
/* The library cannot do its job, so no result of the run would mean anything. */
_Noreturn void give_up(const char *what);

#define EXPORT __attribute__((visibility("default")))

/* The function that this library hides. */
#define REAL(name) \
    ({ \
        static void *_Atomic found; \
        if (!found) \
            found = dlsym(RTLD_NEXT, #name); \
        (__typeof__(&(name)))found; \
    })
